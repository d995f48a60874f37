import io
from itertools import pairwise

import pytest
from PIL import Image

from pagemill.errors import DocumentError
from pagemill.readers.content import ReadOptions
from pagemill.readers.images import encode_for_model
from tests.samples import encoded, picture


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
