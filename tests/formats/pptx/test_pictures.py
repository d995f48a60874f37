import base64
import gzip
import io
import socket
import struct

import pytest
from PIL import Image

from pagemill.config import Limits
from pagemill.formats.ooxml.package import Package
from tests import decks
from tests.decks import add, attach, dib, emf, fill, graphic, pages, pic, sent, shape, texts, wmf
from tests.samples import encoded, new_slide, picture

WORDS = Image.open(io.BytesIO(picture()))


def visibility(data, name="a.png", **options):
    deck, slide = new_slide()
    add(slide, pic(attach(slide, f"media/{name}", data), **options))
    return deck


def test_pictures_in_backgrounds_groups_fills_cells_and_objects_are_all_read():
    deck, slide = new_slide()
    a, b, c, d, e, f = (attach(slide, f"{n}.png", picture(size=(400 + n, 99))) for n in range(6))
    slide.element.cSld.insert(0, decks.xml(f"<p:bg><p:bgPr>{fill(a)}</p:bgPr></p:bg>"))
    add(
        slide,
        decks.group(pic(b)),
        shape("on top", fill=fill(c)),
        graphic(f"<a:tbl><a:tr><a:tc><a:tcPr>{fill(d)}</a:tcPr></a:tc></a:tr></a:tbl>"),
        graphic(f"<p:oleObj>{pic(e)}</p:oleObj>"),
        decks.alternate("<p:contentPart/>", pic(f)),
        shape(fill=fill(a, "<a:tile/>")),
    )
    assert sorted(image.width for image in sent(pages(deck)[0])) == list(range(400, 406))


def test_an_old_embedded_object_is_read_from_its_preview():
    deck, slide = new_slide()
    vml = '<xml><x:shape id="s1"><x:imagedata x:relid="rId1"/></x:shape></xml>'
    attach(slide.part.related_part(attach(slide, "v.vml", vml, "vmlDrawing")), "a.png", picture())
    add(slide, graphic('<p:oleObj spid="s1"/>'))
    assert [image.size for image in sent(pages(deck)[0])] == [(400, 100)]


@pytest.mark.parametrize(
    ("turn", "stored"),
    [
        ('rot="5400000"', Image.Transpose.ROTATE_90),
        ('rot="10800000"', Image.Transpose.ROTATE_180),
        ('rot="-5400000"', Image.Transpose.ROTATE_270),
        ('flipH="1"', Image.Transpose.FLIP_LEFT_RIGHT),
    ],
)
def test_a_picture_is_read_the_way_up_that_it_is_shown(turn, stored):
    (image,) = sent(pages(visibility(encoded(WORDS.transpose(stored)), turn=turn))[0])
    assert image.convert("L").tobytes() == WORDS.convert("L").tobytes()


@pytest.mark.parametrize(
    "crop", ['<a:srcRect r="50000" t="-9000"/>', '<a:stretch><a:fillRect r="-100000"/></a:stretch>']
)
def test_what_is_cropped_off_is_neither_read_nor_kept(crop):
    (page,) = pages(visibility(picture(), inner=crop), images=True)
    assert sent(page)[0].size == Image.open(io.BytesIO(page.files[0].data)).size == (200, 100)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("A quay&#10;&#10;Description automatically generated", ["A quay"]),
        ("A quay&#10;&#10;Description generated with high confidence", ["A quay"]),
        ("C:\\Users\\a\\quay", []),
        ("IMG_1.JPG", []),
        ("data:image/png;base64,iVBORw0KGgo", []),
    ],
)
def test_alt_text_is_kept_unless_a_program_made_it_up(given, kept):
    assert texts(pages(visibility(picture(), properties=f'descr="{given}"'))[0])[1:] == kept


def test_a_picture_goes_as_it_is_if_it_fits_the_model_and_is_otherwise_shrunk():
    assert pages(visibility(picture()))[0].ocr_regions[0].image == picture()
    (page,) = pages(
        visibility(picture(size=(4400, 1100), format="JPEG"), inner='<a:srcRect r="50%"/>')
    )
    assert [(image.format, image.size) for image in sent(page)] == [("PNG", (1000, 500))]


def test_icons_and_blanks_are_skipped():
    tiny = visibility(encoded(WORDS.resize((48, 48))))
    for deck in (tiny, visibility(picture(), box=(9, 200, 30, 30))):
        (page,) = pages(deck, images=True)
        assert (len(page.blocks), page.ocr_regions, page.files) == (1, (), ())
    assert pages(visibility(picture("")))[0].ocr_regions == ()


def test_media_is_unpacked_once_and_with_ocr_off_never(monkeypatch):
    deck, _ = new_slide()
    for _ in range(3):
        deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(io.BytesIO(picture()), 0, 0)
    names, read = [], Package.read
    monkeypatch.setattr(Package, "read", lambda *given: names.append(given[1]) or read(*given))
    ocr_regions = [ocr_region for page in pages(deck, "off") for ocr_region in page.ocr_regions]
    assert [(ocr_region.region.outcome, ocr_region.image) for ocr_region in ocr_regions] == [
        ("skipped", None)
    ] * 3
    assert not any("media" in name for name in names)
    assert [len(sent(page)) for page in pages(deck)] == [0, 1, 1, 1]
    assert sum("media" in name for name in names) == 1


def test_a_linked_picture_is_recorded_and_never_fetched():
    deck, slide = new_slide()
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.png"
        link = slide.part.relate_to(url, f"{decks.OFFICE}/relationships/image", True)
        add(slide, pic(link).replace("r:embed", "r:link"))
        (ocr_region,) = pages(deck, images=True)[0].ocr_regions
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (ocr_region.image, ocr_region.region.outcome) == (None, "skipped")
    assert "link" in ocr_region.region.error


UNDECODABLE = {
    "no type that can be read": b"not a picture",
    "truncated": picture()[:600],
    "limits.megapixels": encoded(Image.new("1", (2000, 1000))),
    "WMF drawing holds no text": wmf(),
    "cut short": emf((81, bytes(99)))[:-60],
}


@pytest.mark.parametrize("reason", UNDECODABLE)
def test_a_picture_that_cannot_be_decoded_keeps_its_place_and_the_reason(reason):
    (page,) = pages(visibility(UNDECODABLE[reason]), limits=Limits(megapixels=1))
    (ocr_region,) = page.ocr_regions
    assert (page.blocks[ocr_region.index - 1].kind, ocr_region.region.outcome) == (
        "figure",
        "undecodable",
    )
    assert reason in ocr_region.region.error


def wmf_text(data, x, y):
    steps = struct.pack(f"<{len(data)}h", *[10] * len(data))
    return 0x0A32, struct.pack("<2h2H", y, x, len(data), 0) + data + bytes(len(data) % 2) + steps


def emf_text(text, x, y):
    head = bytes(28) + struct.pack("<2i3I16xI", x, y, len(text), 76 + 4 * len(text), 0, 76)
    return 84, head + struct.pack("<i", 10) * len(text) + text.encode("utf-16-le")


def emf_bitmap(image, y):
    data = dib(image)
    places = struct.pack("<6i4I", 0, y, 0, 0, *image.size, 80, 40, 120, len(data) - 40)
    return 81, bytes(16) + places + bytes(8) + struct.pack("<2i", *image.size) + data


def emf_plus(type, flags, data):
    return 70, struct.pack(
        "<I4s2H2I", 16 + len(data), b"EMF+", type, flags, 12 + len(data), 0
    ) + data


KOREAN_FONT = (0x02FB, bytes(13) + bytes([129]) + bytes(4) + b"Gulim\0"), (0x012D, bytes(2))
RUNS = [("Ti", 0, 0), ("de", 20, 0), ("table", 60, 0), ("table", 62, 2), ("만조", 0, 30)]
SVG = """<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY e "expanded">]>
<svg xmlns="http://www.w3.org/2000/svg"><style>a{}</style><text>Ti<tspan>de</tspan>
 table</text><text>만조</text><text>&e;</text></svg>""".encode()
VECTORS = {
    "a.wmf": wmf(*KOREAN_FONT, *(wmf_text(text.encode("cp949"), x, y) for text, x, y in RUNS)),
    "a.emf": emf(*(emf_text(*run) for run in RUNS)),
    "plus.emf": emf(
        emf_plus(0x401C, 0, struct.pack("<8xI16x", 13) + "Tide table\n만조 ".encode("utf-16-le"))
    ),
    "a.svg": SVG,
    "a.svgz": gzip.compress(SVG),
}


@pytest.mark.parametrize("name", VECTORS)
def test_a_vector_picture_gives_its_own_text_with_no_model(name):
    (page,) = pages(visibility(VECTORS[name], name), "off")
    assert (texts(page), page.ocr_regions) == (["Slide", "Tide table\n만조"], ())


STRIPS = [(WORDS.crop((0, y, 400, y + 50)), y) for y in (0, 50)]
WRAPPED = {
    "a.wmf": wmf((0x0F43, bytes(14) + struct.pack("<4h", 100, 400, 0, 0) + dib(WORDS))),
    "a.emf": emf(*(emf_bitmap(*strip) for strip in STRIPS)),
    "plus.emf": emf(emf_plus(0x4008, 0x500, struct.pack("<4xI16xI", 1, 1) + picture())),
    "a.svg": b'<svg><image href="data:image/png;base64,%s"/></svg>' % base64.b64encode(picture()),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_a_bitmap_inside_a_vector_picture_is_read(name):
    (image,) = sent(pages(visibility(WRAPPED[name], name))[0])
    assert image.convert("L").tobytes() == WORDS.convert("L").tobytes()


@pytest.mark.parametrize(
    ("svg", "text", "ocr_regions"), [(SVG, "Tide table\n만조", 0), (b"<svg/>", "Slide", 1)]
)
def test_an_svg_with_no_text_is_read_from_its_raster_twin(svg, text, ocr_regions):
    deck, slide = new_slide()
    twin = f'<a:extLst><x:svgBlip r:embed="{attach(slide, "a.svg", svg)}"/></a:extLst>'
    add(slide, pic(attach(slide, "a.png", picture()), blip=twin))
    (page,) = pages(deck)
    assert (texts(page)[-1], len(sent(page))) == (text, ocr_regions)
