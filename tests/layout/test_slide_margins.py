import pytest

from pagemill.document import PartKind
from pagemill.stages.assemble import to_document
from pagemill.stages.records import ParsedRange, PartRange
from tests.decks import add, pages, shape
from tests.samples import new_slide, source

TOP, MIDDLE, BOTTOM = 5, 250, 510


def kinds(texts, top):
    """Of a text box on each slide. None stands for a slide without it."""
    deck, _ = new_slide()
    for text in texts:
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        add(slide, *[shape(text, box=(30, top, 300, 20))] if text else [])
    slides = PartRange(source(), 1, len(texts) + 1, part_kind=PartKind.SLIDE)
    document = to_document([ParsedRange(slides, "reader", tuple(pages(deck)))])
    return [block.kind for block in document.blocks if block.text in texts]


@pytest.mark.parametrize(
    ("texts", "top", "kind"),
    [
        (["Acme, 12 March"] * 3, BOTTOM, "page_footer"),
        (["Acme"] * 3, TOP, "page_header"),
        (["1 / 3", "2 / 3", "3 / 3"], TOP, "page_number"),
        (["Acme 2026, 2", "Acme 2026, 3", "Acme 2026, 4"], BOTTOM, "page_footer"),
        (["Step 1", "Step 2", "Step 3"], TOP, "paragraph"),
        (["Source: 2019", "Source: 2024", "Source: 2021"], BOTTOM, "paragraph"),
        (["Acme"] * 3, MIDDLE, "paragraph"),
        (["Acme"] * 2, BOTTOM, "paragraph"),
        (["Finance"] * 3 + [None] * 4, TOP, "paragraph"),
    ],
)
def test_only_what_repeats_in_a_margin_of_most_slides_leaves_the_body(texts, top, kind):
    assert kinds(texts, top) == [kind for text in texts if text]
