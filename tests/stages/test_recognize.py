import asyncio

from pagemill.document import WHOLE_PAGE, Block, Box, Kind, Page, PageBox, Reason, Region
from pagemill.formats.reader import OcrRegion, PartContent
from pagemill.inference.engine import Call, Result
from pagemill.inference.segmentation.pool import Segment, Segmentation
from pagemill.inference.vlm.adapter import Task
from pagemill.stages.records import ParsedRange, PartRange
from pagemill.stages.report import RangeDone, RunStats
from tests.fakes import pool, reply, singly
from tests.samples import block, source

FALLBACK = (block(Kind.PARAGRAPH, "fallback"),)


def part(*images):
    """A page for each image."""
    pages = [
        PartContent(
            Page(n, 1, 1),
            ocr_regions=(OcrRegion(Region(n, WHOLE_PAGE, Reason.SCAN), 0, i, FALLBACK),),
        )
        for n, i in enumerate(images, 1)
    ]
    return ParsedRange(PartRange(source(), 1, len(pages)), "reader", tuple(pages))


def recognize(ask, *parts, window=4):
    async def run():
        regions = pool(singly(ask), window)
        return await asyncio.wait_for(asyncio.gather(*map(regions.recognize, parts)), 30)

    return [
        ocr_region
        for done in asyncio.run(run())
        for page in done.parts
        for ocr_region in page.ocr_regions
    ]


def test_regions_of_different_pages_and_documents_fill_one_window():
    together = asyncio.Barrier(4)  # passes only if four are in flight at once
    in_flight = []

    async def ask(image):
        in_flight.append(image)
        assert len(in_flight) <= 4
        await together.wait()
        in_flight.remove(image)
        return Result(tuple(reply(image.decode())))

    ocr_regions = recognize(ask, part(b"a", b"b", b"c"), part(b"d", b"e", b"f"), part(b"g", b"h"))
    assert "".join(ocr_region.blocks[0].text for ocr_region in ocr_regions) == "abcdefgh"
    assert all(ocr_region.image is None for ocr_region in ocr_regions)


def test_a_repeated_image_is_asked_once_and_placed_on_each_page():
    asked = []

    async def ask(image):
        asked.append(image)
        return Result(tuple(reply("logo")))

    ocr_regions = recognize(ask, part(b"a", b"a"), part(b"a"))
    assert asked == [b"a"]
    assert [ocr_region.blocks[0].boxes[0].page for ocr_region in ocr_regions] == [1, 2, 1]


def test_a_bad_reply_is_retried_and_then_falls_back():
    replies = {
        b"flaky": [Result(error="once"), Result(tuple(reply("read")))],
        b"broken": [Result(error="once"), Result(error="twice")],
    }

    async def ask(image):
        return replies[image].pop(0)

    ocr_regions = recognize(ask, part(b"flaky", b"broken"))
    assert [
        (h.blocks[0].text, h.region.outcome, h.region.attempts, h.region.error) for h in ocr_regions
    ] == [
        ("read", "read", 2, None),
        ("fallback", "failed", 2, "error: twice"),
    ]


def filled(pool, *ocr_regions):
    """A page for each OCR region."""
    pages = tuple(
        PartContent(Page(ocr_region.region.page, 1, 1), ocr_regions=(ocr_region,))
        for ocr_region in ocr_regions
    )
    done = asyncio.run(pool.recognize(ParsedRange(PartRange(source()), "reader", pages)))
    return [page.ocr_regions[0] for page in done.parts]


def ocr_region(page, reason=Reason.SCAN, image=None, blocks=()):
    return OcrRegion(Region(page, WHOLE_PAGE, reason), 0, image or str(page).encode(), blocks)


def test_the_same_image_is_asked_again_for_another_task():
    async def ask(task, images):
        return [Result(tuple(reply(task.value)))]

    reasons = [Reason.TABLE, Reason.FORMULA, Reason.GARBLED]
    ocr_regions = filled(pool(ask, 4), *(ocr_region(1, reason, b"same") for reason in reasons))
    assert [ocr_region.blocks[0].text for ocr_region in ocr_regions] == ["table", "formula", "page"]


def test_pages_share_a_request_by_their_numbers_and_come_back_apart():
    asked = []

    async def ask(task, images):
        asked.append(b" ".join(images))
        return [Result(tuple(reply(image.decode()))) for image in images]

    given = [
        ocr_region(3),
        ocr_region(4),
        ocr_region(5),
        ocr_region(6, Reason.TABLE),
        ocr_region(8),
        ocr_region(9),
    ]
    ocr_regions = filled(pool(ask, 4, pages=4), *given)
    assert sorted(asked) == [b"3 4", b"5 8", b"6", b"9"]
    assert all(
        str(ocr_region.blocks[0].boxes[0].page) == ocr_region.blocks[0].text
        for ocr_region in ocr_regions
    )


def test_a_segment_that_fails_falls_back_to_the_text_layer_under_it_alone():
    top, bottom = Box(0, 0, 1, 0.5), Box(0, 0.5, 1, 1)

    class FakeSegmenters:
        async def segment(self, image):
            return Segmentation(
                (Segment(top, Task.TABLE, b"top"), Segment(bottom, Task.TEXT, b"bottom"))
            )

    async def ask(task, images):
        if task is Task.TABLE:
            return [Result(error="it repeats", faults=("loop",))]
        return [Result(tuple(reply("read below")))]

    layer = tuple(
        Block(Kind.PARAGRAPH, text, (PageBox(2, box),))
        for text, box in (("layer above", top), ("layer below", bottom))
    )
    (done,) = filled(pool(ask, 4, FakeSegmenters(), attempts=3), ocr_region(2, blocks=layer))
    assert [(block.text, block.origin, block.boxes[0]) for block in done.blocks] == [
        ("layer above", "text", PageBox(2, top)),
        ("read below", "fake", PageBox(2, Box(0, 0.5, 0.5, 0.75))),
    ]
    region = done.region
    assert (region.outcome, region.attempts, region.error) == ("failed", 3, "loop: it repeats")


def test_busy_is_the_share_of_slot_time_in_use():
    stats = RunStats()
    calls = (Call("a", 2, 0, 10), Call("a", 2, 0, 5), Call("b", 2, 5, 10))
    stats.range_done(RangeDone("doc", 1, "reader", calls))
    report = stats.report(0)
    assert (report.replicas, report.replicas_busy) == (2, round(20 / 30, 3))
