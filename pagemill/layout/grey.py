"""Makes a picture grey, without losing text that differs from its ground only in colour."""

from functools import reduce

from PIL import Image, ImageChops

ROWS = 200  # that are sampled
EDGE, FAINT = 60, 20  # differences in level, across two pixels
MOSTLY = 0.5  # of the edges


def to_grey(picture: Image.Image) -> Image.Image:
    """Returns the brightness or, if that would lose most edges, the channel that shows most."""
    if picture.mode != "RGB" or picture.width < 3:
        return picture.convert("L")
    sample = picture.resize((picture.width, min(picture.height, ROWS)), Image.Resampling.NEAREST)
    shown = [own.point(lambda step: step >= EDGE) for own in _steps(sample).split()]
    faint = _steps(sample.convert("L")).point(lambda step: step < FAINT)
    edges = reduce(ImageChops.lighter, shown)
    if _count(ImageChops.darker(edges, faint)) <= MOSTLY * _count(edges):
        return picture.convert("L")
    return picture.getchannel(max(range(3), key=lambda band: _count(shown[band])))


def _steps(image: Image.Image) -> Image.Image:
    width, height = image.size
    left, right = image.crop((0, 0, width - 2, height)), image.crop((2, 0, width, height))
    return ImageChops.difference(left, right)


def _count(mask: Image.Image) -> int:
    return mask.histogram()[1]
