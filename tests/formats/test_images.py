import io
import sys
from itertools import pairwise

import pytest
from PIL import Image, ImageChops, ImageOps

from pagemill.errors import DocumentError
from pagemill.formats.image import reader as images
from pagemill.formats.image import view
from pagemill.formats.image.reader import ImageReader, encode_for_model
from pagemill.formats.reader import ReadOptions
from tests.samples import deck_of_pictures, encoded, picture


def opened(data):
    return Image.open(io.BytesIO(data))


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP"])
def test_an_image_is_known_by_its_bytes(read, format):
    assert read(picture(format=format), "download").blocks[0].text == "fake 400x100"


def test_each_frame_of_a_tiff_is_a_page(read):
    first, second = opened(picture()), opened(picture(size=(300, 90)))
    document = read(encoded(first, "TIFF", save_all=True, append_images=[second]), "fax.tif")
    assert [(block.boxes[0].page, block.text) for block in document.blocks] == [
        (1, "fake 400x100"),
        (2, "fake 300x90"),
    ]


def test_a_photo_is_turned_as_its_exif_says(read):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(opened(picture()), "JPEG", exif=exif)
    assert read(data, "photo.JPG").blocks[0].text == "fake 100x400"


def sent(data, max_side=1000):
    options = ReadOptions("auto", 72, max_side)
    page = ImageReader(io.BytesIO(data), options).read_part(1, options)
    return page.page, [opened(ocr_region.image) for ocr_region in page.ocr_regions]


def speckled(size):
    return Image.merge("RGB", [Image.effect_noise(size, 60) for _ in "RGB"])


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_long_image_is_cut_as_it_is_shown(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(speckled((30, 250)), format, exif=exif)
    upright = ImageOps.exif_transpose(opened(data))
    page, strips = sent(data, max_side=100)
    tall, whole, done = upright.height > upright.width, Image.new("RGB", upright.size), 0
    for strip in strips:
        whole.paste(strip, (0, done) if tall else (done, 0))
        done += strip.size[tall]
    assert len(strips) > 2 and whole.tobytes() == upright.tobytes()
    assert (page.height > page.width) == tall


def test_shrinking_band_by_band_leaves_no_seams(monkeypatch):
    monkeypatch.setattr(view, "BAND_PIXELS", 9000)
    image = speckled((370, 310))
    image.paste("grey", (0, 0, 370, 90))  # so that the first bands have no colour
    _, (small,) = sent(encoded(image), max_side=100)
    expected = image.resize((100, 84), Image.Resampling.LANCZOS)
    assert max(high for _, high in ImageChops.difference(small, expected).getextrema()) <= 1


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_large_webp_comes_out_like_a_small_one(monkeypatch, mode):
    image = Image.new(mode, (60, 40))
    image.paste("red", (0, 0, 30, 40))
    data = encoded(image, "WEBP", lossless=True)
    _, (usual,) = sent(data)
    monkeypatch.setattr(images, "LARGE_WEBP", 0)
    assert [each.tobytes() for each in sent(data)[1]] == [usual.tobytes()]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize("in_deck", [False, True])
def test_a_huge_picture_needs_little_more_memory_than_its_pixels(read, in_deck):
    image = Image.new("RGBA", (8000, 8000))  # 256 MB
    image.paste("navy", (900, 900, 3000, 2000))
    data = encoded(image, compress_level=1)
    data = deck_of_pictures(data) if in_deck else data
    document = read(data, "a.pptx" if in_deck else "a.png", limits={"reader_memory_mb": 480})
    assert (document.status, document.blocks[-1].text) == ("ok", "fake 1000x1000")


def test_a_blank_image_goes_to_no_model(read):
    document = read(encoded(Image.new("RGB", (50, 50), "white")), "blank.png")
    assert (document.status, document.regions) == ("ok", ())


@pytest.mark.parametrize(
    ("mode", "ground", "ink", "expected"),
    [
        ("RGBA", (0, 0, 0, 0), (0, 0, 0, 255), (0, 255)),
        ("RGBA", (0, 0, 0, 0), (255, 255, 255, 255), (255, 0)),
        ("I;16", 60000, 5000, (21, 255)),
    ],
    ids=["dark on transparent", "light on transparent", "16 bits"],
)
def test_ink_stays_visible(mode, ground, ink, expected):
    image = Image.new(mode, (20, 20), ground)
    image.putpixel((0, 0), ink)
    result = opened(encode_for_model(image, ReadOptions("auto", 72, 100))).convert("L")
    assert (result.getpixel((0, 0)), result.getpixel((5, 5))) == expected


def test_light_words_beside_a_dark_mark_stay_visible():
    image = Image.new("RGBA", (20, 20))
    image.paste("white", (0, 0, 20, 5))
    image.putpixel((0, 19), (0, 0, 0, 255))
    result = opened(encode_for_model(image, ReadOptions("auto", 72, 100))).convert("L")
    assert [result.getpixel((0, y)) for y in (0, 10, 19)] == [255, 140, 0]


def test_a_fax_is_stretched_to_its_true_shape(read):
    document = read(encoded(opened(picture()), "TIFF", dpi=(200, 100)), "fax.tif")
    assert (document.blocks[0].text, document.pages[0].height) == ("fake 400x200", 72)


@pytest.mark.parametrize("sideways", [False, True])
def test_a_very_long_image_is_cut_between_its_lines_and_not_shrunk(read, sideways):
    image = Image.new("L", (300, 2500), 255)
    for top in range(0, 2500, 100):
        image.paste(Image.effect_noise((300, 80), 80), (0, top))
    document = read(encoded(image.transpose(Image.Transpose.TRANSPOSE) if sideways else image))
    ends = [round(2500 * region.box[3 - sideways]) for region in document.regions]
    assert [end % 100 > 80 for end in ends] == [True, True, False]
    lengths = [end - start for start, end in pairwise([0, *ends])]
    sizes = [f"fake {length}x300" if sideways else f"fake 300x{length}" for length in lengths]
    assert [block.text for block in document.blocks] == sizes


def test_an_image_over_the_pixel_limit_is_refused(read):
    data = encoded(Image.new("1", (1100, 1000)))
    with pytest.raises(DocumentError, match=r"a\.png: .* more than 1 megapixels \(limits"):
        read(data, "a.png", limits={"megapixels": 1})
    assert read(data, "a.png", limits={"megapixels": 2}).status == "ok"


def test_a_later_page_over_the_pixel_limit_costs_only_itself(read):
    large = [Image.new("1", (1100, 1000))]
    data = encoded(opened(picture()), "TIFF", save_all=True, append_images=large)
    document = read(data, "a.tif", limits={"megapixels": 1})
    assert (document.status, document.blocks[0].text) == ("partial", "fake 400x100")
    assert "page 2 has more than 1 megapixels" in document.failure.message
