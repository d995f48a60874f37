"""Flawed replies of HPD-Parsing, from a fake server to the document."""

import asyncio
import re

import pytest

from pagemill.config import build_config
from pagemill.document import WHOLE_PAGE, Block, Box, Kind, Page, PageBox, Reason, Region
from pagemill.formats.reader import OcrRegion, PartContent
from pagemill.inference.registry import find_model, load_engine
from pagemill.inference.retry import RetryingEngine
from pagemill.stages.assemble import to_document
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange, PartRange
from pagemill.stages.report import DocumentDone
from tests.fake_server import Says, fake_server
from tests.inference.vlm.models.replies import HPD, layout
from tests.samples import picture, source

FIRST = "<BLOCK>text [100, 100, 900, 200]<CHILD>First."
LAST = "<BLOCK>text [100, 700, 900, 800]<CHILD>Last."
BOX = "[100, 300, 900, 500]"
PLACE = Box(0.1, 0.3, 0.9, 0.5)
EMPTY = f"<BLOCK>text {BOX}<CHILD>"
LOOP = "and so on " * 200


def around(middle, finish="stop"):
    return Says(FIRST + middle + LAST, finish)


def read(*replies, layer=()):
    """One scanned page, whose text layer holds `layer`."""
    ocr_region = OcrRegion(Region(1, WHOLE_PAGE, Reason.SCAN), 0, picture(), layer)
    part = ParsedRange(
        PartRange(source(), 1, 1),
        "reader",
        (PartContent(Page(1, 600, 800), ocr_regions=(ocr_region,)),),
    )

    async def recognize(engine):
        model = find_model("hpd-parsing")
        return await RegionPool(
            RetryingEngine(engine, model.attempts), "hpd-parsing", model, 1
        ).recognize(part)

    with fake_server(replies) as server:
        engine = load_engine(build_config({"model": "hpd-parsing", "endpoint": server.url}))
        return to_document([asyncio.run(recognize(engine))])


def texts(document):
    return [block.text for block in document.blocks]


@pytest.mark.parametrize(
    ("middle", "box", "record"),
    [
        (f"<BLOCK>poem {BOX}<CHILD>Kept.", PLACE, "is of no known type ('poem')"),
        (f"<BLOCK>side note {BOX}<CHILD>Kept.", PLACE, "is of no known type ('side note')"),
        ("<BLOCK>text [900, 500, 100, 300]<CHILD>Kept.", PLACE, "[900, 500, 100, 300] corrected"),
        ("<BLOCK>text [-5, 300, 1300, 500]<CHILD>Kept.", (0, 0.3, 1, 0.5), "corrected"),
        ("<BLOCK>text [100 300 900 500<CHILD>Kept.", PLACE, "corrected"),
        ("<BLOCK>text [1100, 300, 1300, 500]<CHILD>Kept.", WHOLE_PAGE, "has no usable box"),
        ("<BLOCK>text [1, 2, 3, four]<CHILD>Kept.", WHOLE_PAGE, "no usable box [1, 2, 3, four]"),
        ("<BLOCK>text<CHILD>Kept.", WHOLE_PAGE, "has no usable box []"),
        ("<BLOCK>Kept.", WHOLE_PAGE, "has no type and no box"),
        (f"text {BOX}<CHILD>Kept.", PLACE, "has no <BLOCK>"),
        (f"<BLOCKtext {BOX}<CHILD>Kept.", PLACE, "has no <BLOCK>"),
        (f"<BLOCK><BLOCK>text {BOX}<CHILD>Kept.", PLACE, "is only a <BLOCK>"),
        (f"<BLOCK>text {BOX}Kept.", PLACE, "has a mark missing or out of place"),
        (f"<BLOCK>text {BOX}<CHILD><CHILD>Kept.<FORK>", PLACE, "out of place"),
        (f"<BLOCK>text {BOX}<CHILD>Kept." * 2, PLACE, "block 3 comes twice"),
    ],
)
def test_a_flaw_that_loses_no_text_is_repaired_recorded_and_not_retried(middle, box, record):
    document = read(around(middle))
    assert (document.status, texts(document)) == ("ok", ["First.", "Kept.", "Last."])
    assert (document.blocks[1].kind, document.blocks[1].boxes[0].box) == ("paragraph", box)
    (region,) = document.regions
    assert (region.outcome, region.attempts) == ("read", 1)
    assert region.error.startswith("mended: block ") and record in region.error
    assert DocumentDone.of(document, 0).regions == {"mended": 1}


def test_a_reply_with_no_flaw_has_no_record():
    document = read(Says(HPD))
    assert (document.regions[0].error, DocumentDone.of(document, 0).regions) == (None, {"read": 1})


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("Before. " + FIRST + LAST, ["Before.", "First.", "Last."]),
        (FIRST + "<CHILD>More." + LAST, ["First.", "More.", "Last."]),
        (FIRST + LAST + "<BLOCK>And more.", ["First.", "Last.", "And more."]),
        (LAST + FIRST, ["Last.", "First."]),
    ],
)
def test_stray_text_and_an_odd_order_are_kept_as_they_came(reply, kept):
    document = read(Says(reply))
    assert (document.status, texts(document)) == ("ok", kept)
    assert document.regions[0].error.startswith("mended: ")


@pytest.mark.parametrize(
    ("table", "status"),
    [
        ("<table><tr><td colspan=2>a</td></tr><tr><td>b</td><td>x<y</td></tr>", "ok"),
        ('<table><tr><td colspan="2">a<tr><td>b<td>x<y</table>', "ok"),
        ("<tr><td colspan=2>a</td></tr><tr>b<td rowspan=two>x<y</td></td></tr></table>", "ok"),
        ("<table><tr><td colspan=2>a</td></tr><tr><td>b</td><td>x<y", "partial"),
        ("<table><tr><td colspan=2>a</td></tr><tr><td>b</td><td>x<y</td><t", "partial"),
    ],
)
def test_a_broken_table_keeps_its_cells_and_is_partial_if_it_ends_inside_a_row(table, status):
    document = read(around(f"<BLOCK>table {BOX}<CHILD>{table}"))
    assert layout(document.blocks[1]) == [(0, 0, "a", 1, 2), (1, 0, "b", 1, 1), (1, 1, "x<y", 1, 1)]
    assert (document.status, len(document.blocks)) == (status, 3)


@pytest.mark.parametrize(
    ("latex", "status"), [("P = k v^{3}", "ok"), ("P = k v^{3", "partial"), ("P =", "partial")]
)
def test_an_unclosed_formula_is_kept_and_is_partial_if_it_is_unfinished(latex, status):
    document = read(around(f"<BLOCK>equation {BOX}<CHILD>\\[ {latex}"))
    assert (document.status, texts(document)) == (status, ["First.", latex, "Last."])
    assert document.blocks[1].kind == "formula"


def test_markup_that_cannot_be_rebuilt_keeps_its_words():
    document = read(around(f"{EMPTY}{'- ' * 20}Kept."))
    assert (document.status, len(document.blocks)) == ("ok", 3)
    assert texts(document)[1].endswith("Kept.")


@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        (EMPTY, "malformed: block 2 has no text"),
        (f"<BLOCK>table {BOX}<FORK>", "malformed: block 2 has no text"),
        (EMPTY + LOOP, "loop: block 2 repeats itself"),
    ],
)
def test_a_block_that_stays_lost_costs_only_itself_and_makes_the_document_partial(middle, cause):
    document = read(around(middle))
    assert (document.status, texts(document)) == ("partial", ["First.", "Last."])
    assert document.failure.message.startswith(f"page 1 not wholly read: {cause}")
    assert (document.regions[0].outcome, document.regions[0].attempts) == ("failed", 3)
    assert DocumentDone.of(document, 0).model_failures == {cause.partition(":")[0]: 1}


@pytest.mark.parametrize("finish", ["stop", "length"])
def test_the_text_around_a_loop_in_one_block_is_kept(finish):
    document = read(around(f"{EMPTY}It begins well, {LOOP}and ends well.", finish))
    first, middle, last = texts(document)
    assert (document.status, first, last) == ("partial", "First.", "Last.")
    assert re.fullmatch(r"It begins well, (and so on ){1,2}and ends well\.", middle)


def test_a_layout_that_loops_is_partial_though_no_block_lost_text():
    lines = "".join(
        f"<BLOCK>text [1, {y}, 900, {y + 9}]<CHILD>Line {y}." for y in range(10, 99, 10)
    )
    document = read(Says(lines + LAST * 7))
    assert (document.status, len(document.blocks)) == ("partial", 10)
    assert document.regions[0].error.startswith("loop: the reply repeats itself")


@pytest.mark.parametrize(
    ("end", "finish", "reason"),
    [
        ("<BLOCK>text [1, 2", "stop", "truncated"),
        ("<BLOCK>", "stop", "truncated"),
        (EMPTY + LOOP, "length", "loop"),
        (FIRST * 30, "stop", "loop"),
        (FIRST * 30 + "<BLOCK>te", "length", "loop"),
    ],
)
def test_a_flawed_end_keeps_the_blocks_before_it_and_the_text_layer_elsewhere(end, finish, reason):
    layer = tuple(
        Block(Kind.PARAGRAPH, text, (PageBox(1, box),))
        for text, box in (("Read.", Box(0.1, 0.1, 0.9, 0.2)), ("Unread.", Box(0.1, 0.7, 0.9, 0.8)))
    )
    document = read(Says(FIRST + end, finish), layer=layer)
    assert (document.status, texts(document)) == ("partial", ["First.", "Unread."])
    assert document.regions[0].error.startswith(f"{reason}: ")


def test_a_loss_is_asked_for_again_and_a_whole_reply_ends_it():
    document = read(around(EMPTY), around(EMPTY + "Found."))
    assert (document.status, texts(document)) == ("ok", ["First.", "Found.", "Last."])
    assert (document.regions[0].attempts, document.regions[0].error) == (2, None)


def test_the_best_attempt_is_kept_with_its_own_cause():
    other = "<BLOCK>text [100, 550, 900, 600]<CHILD>"
    document = read(around(EMPTY + other), around(EMPTY + other + "Found."), Says(LOOP, "length"))
    assert texts(document) == ["First.", "Found.", "Last."]
    assert document.regions[0].error == "malformed: block 2 has no text"


def test_a_later_reply_that_only_leaves_text_out_does_not_pass_for_whole():
    document = read(around(EMPTY), Says(FIRST))
    assert (document.status, texts(document)) == ("partial", ["First.", "Last."])


@pytest.mark.parametrize("left", ["", "<table><tr><td>Lay"])
def test_the_text_layer_stands_in_for_a_damaged_block_alone(left):
    layer = tuple(
        Block(Kind.PARAGRAPH, text, (PageBox(1, box),))
        for text, box in (("Layer above.", Box(0.1, 0.1, 0.9, 0.2)), ("Layer under it.", PLACE))
    )
    document = read(around(EMPTY + left), layer=layer)
    assert (document.status, texts(document)) == ("partial", ["First.", "Layer under it.", "Last."])


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Says("I cannot read this."), "malformed"),
        (Says(FIRST + "<BLOCK>?!<BLOCK>]]"), "malformed"),
        (Says(FIRST + EMPTY + "<BLOCK>title [1, 2, 3, 4]"), "malformed"),
        (Says(LOOP, "length"), "loop"),
        (Says(FIRST + LAST, "length"), "truncated"),
        (Says("<BLOCK>text [1, 2"), "truncated"),
    ],
)
def test_a_reply_that_is_cut_off_or_mostly_unusable_gives_no_text(reply, reason):
    document = read(reply)
    assert (document.status, document.blocks) == ("partial", ())
    assert document.regions[0].error.startswith(f"{reason}: ")
