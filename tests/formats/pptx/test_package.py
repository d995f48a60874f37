import pytest

from pagemill import DocumentError
from pagemill.config import Limits
from tests.decks import attach, pages, rezipped, texts
from tests.samples import new_slide, saved

DECK = saved(new_slide()[0])
SLIDE = "ppt/slides/slide1.xml"


def changed(part, change):
    return rezipped(DECK, lambda name, old: change(old) if name == part else old)


@pytest.mark.parametrize("limit", [{"parts": 20}, {"unpacked_mb": 1}])
def test_an_absurd_deck_is_refused_by_the_limits_name(limit):
    deck, slide = new_slide()
    attach(slide, "media/big.png", bytes(2 << 20))
    with pytest.raises(DocumentError, match=f"limits.{next(iter(limit))}") as raised:
        pages(deck, limits=Limits(**limit))
    assert raised.value.code == "too_large"


def test_a_part_too_large_to_parse_is_not_unpacked():
    data = changed(SLIDE, lambda old: old + b" " * (17 << 20))
    with pytest.raises(DocumentError, match=f"{SLIDE} unpacks to 17 MB"):
        pages(data, limits=Limits(reader_memory_mb=256))


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "own.txt").write_text("from disk")
    dtd = f'<!DOCTYPE s [<!ENTITY e SYSTEM "{(tmp_path / "own.txt").as_uri()}">]><p:sld '.encode()
    data = changed(SLIDE, lambda old: old.replace(b"<p:sld ", dtd).replace(b">Slide<", b">&e;<"))
    with pytest.raises(DocumentError, match=f"{SLIDE} has a DTD"):
        pages(data)


def test_a_slide_whose_layout_is_gone_keeps_its_text():
    (page,) = pages(changed("ppt/slideLayouts/slideLayout6.xml", lambda _: None))
    assert texts(page) == ["Slide"]
    assert "lacks its part ppt/slideLayouts/slideLayout6.xml" in page.failure.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"schemas.openxmlformats.org/drawingml/2006", b"purl.oclc.org/ooxml/drawingml"),
        (b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"),
        (b'Target="slides/slide1.xml"', b'Target="/PPT/Slides/slide%31.xml"'),
    ],
)
def test_strict_namespaces_and_other_spellings_of_a_name_are_read(old, new):
    (page,) = pages(rezipped(DECK, lambda _, content: content.replace(old, new)))
    assert (texts(page), page.failure) == (["Slide"], None)
    assert page.blocks[0].boxes[0].box.x0 == 0.05
