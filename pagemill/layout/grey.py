"""Makes a picture grey, without losing text that differs from its ground only in colour."""

from functools import reduce

from PIL import Image, ImageChops

ROWS = 200  # that are sampled
EDGE, FAINT = 60, 20  # differences in level, across two pixels
MOSTLY, NEARLY_ALL = 0.5, 0.98  # of the edges


def to_grey(picture: Image.Image) -> Image.Image:
    """Returns the brightness or, if that would lose most edges, a channel that shows them too."""
    grey = picture.convert("L")
    if picture.mode != "RGB" or picture.width < 3:
        return grey
    sample = picture.resize((picture.width, min(picture.height, ROWS)), Image.Resampling.NEAREST)
    width, height = sample.size
    left, right = sample.crop((0, 0, width - 2, height)), sample.crop((2, 0, width, height))
    steps = ImageChops.difference(left, right).split()
    in_grey = ImageChops.difference(left.convert("L"), right.convert("L"))
    edges = _from(EDGE, *steps)
    lost = ImageChops.subtract(edges, _from(FAINT, in_grey))
    # One channel must rise and another fall: pale yellow on white is a fill, and not ink.
    for pair in ((left, right), (right, left)):
        lost = ImageChops.darker(lost, _from(FAINT, *ImageChops.subtract(*pair).split()))
    if _count(lost) <= MOSTLY * _count(edges):
        return grey
    band = max(range(3), key=lambda band: _count(_from(EDGE, steps[band])))
    shown = _from(EDGE, in_grey)
    kept = ImageChops.darker(shown, _from(FAINT, steps[band]))
    return picture.getchannel(band) if _count(kept) >= NEARLY_ALL * _count(shown) else grey


def _from(least: int, *levels: Image.Image) -> Image.Image:
    """A mask with 1 where any of the images reaches this level."""
    return reduce(ImageChops.lighter, levels).point(lambda level: level >= least)


def _count(mask: Image.Image) -> int:
    return mask.histogram()[1]
