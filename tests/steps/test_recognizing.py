import asyncio

from pagemill.document import WHOLE_PAGE, Block, Box, Kind, Page, PageBox, Reason, Region
from pagemill.models.dialects.dialect import Task
from pagemill.readers.content import Hole, PageContent
from pagemill.steps.asking import Answer
from pagemill.steps.cutting.pieces import Cut, Piece
from pagemill.steps.parts import Call, Part, Range
from pagemill.steps.recognizing import RegionPool
from pagemill.steps.report import RangeDone, Tally
from tests.fakes import reply, singly
from tests.samples import block, source

FALLBACK = (block(Kind.PARAGRAPH, "fallback"),)


def part(*images):
    """A page for each image."""
    pages = [
        PageContent(
            Page(n, 1, 1), holes=(Hole(Region(n, WHOLE_PAGE, Reason.SCAN), 0, i, FALLBACK),)
        )
        for n, i in enumerate(images, 1)
    ]
    return Part(Range(source(), 1, len(pages)), "reader", tuple(pages))


def recognize(ask, *parts, window=4):
    async def run():
        pool = RegionPool(singly(ask), "fake", window)
        return await asyncio.wait_for(asyncio.gather(*map(pool.recognize, parts)), 30)

    return [hole for done in asyncio.run(run()) for page in done.pages for hole in page.holes]


def test_regions_of_different_pages_and_documents_fill_one_window():
    together = asyncio.Barrier(4)  # passes only if four are in flight at once
    in_flight = []

    async def ask(image):
        in_flight.append(image)
        assert len(in_flight) <= 4
        await together.wait()
        in_flight.remove(image)
        return Answer(tuple(reply(image.decode())))

    holes = recognize(ask, part(b"a", b"b", b"c"), part(b"d", b"e", b"f"), part(b"g", b"h"))
    assert "".join(hole.blocks[0].text for hole in holes) == "abcdefgh"
    assert all(hole.image is None for hole in holes)


def test_a_repeated_image_is_asked_once_and_placed_on_each_page():
    asked = []

    async def ask(image):
        asked.append(image)
        return Answer(tuple(reply("logo")))

    holes = recognize(ask, part(b"a", b"a"), part(b"a"))
    assert asked == [b"a"]
    assert [hole.blocks[0].boxes[0].page for hole in holes] == [1, 2, 1]


def test_a_bad_reply_is_retried_and_then_falls_back():
    replies = {
        b"flaky": [Answer(error="once"), Answer(tuple(reply("read")))],
        b"broken": [Answer(error="once"), Answer(error="twice")],
    }

    async def ask(image):
        return replies[image].pop(0)

    holes = recognize(ask, part(b"flaky", b"broken"))
    assert [
        (h.blocks[0].text, h.region.outcome, h.region.attempts, h.region.error) for h in holes
    ] == [
        ("read", "read", 2, None),
        ("fallback", "failed", 2, "error: twice"),
    ]


def filled(pool, *holes):
    """A page for each hole."""
    pages = tuple(PageContent(Page(hole.region.page, 1, 1), holes=(hole,)) for hole in holes)
    done = asyncio.run(pool.recognize(Part(Range(source()), "reader", pages)))
    return [page.holes[0] for page in done.pages]


def hole(page, reason=Reason.SCAN, image=None, blocks=()):
    return Hole(Region(page, WHOLE_PAGE, reason), 0, image or str(page).encode(), blocks)


def test_the_same_image_is_asked_again_for_another_task():
    async def ask(task, images):
        return [Answer(tuple(reply(task.value)))]

    reasons = [Reason.TABLE, Reason.FORMULA, Reason.GARBLED]
    holes = filled(RegionPool(ask, "fake", 4), *(hole(1, reason, b"same") for reason in reasons))
    assert [hole.blocks[0].text for hole in holes] == ["table", "formula", "page"]


def test_pages_share_a_request_by_their_numbers_and_come_back_apart():
    asked = []

    async def ask(task, images):
        asked.append(b" ".join(images))
        return [Answer(tuple(reply(image.decode()))) for image in images]

    given = [hole(3), hole(4), hole(5), hole(6, Reason.TABLE), hole(8), hole(9)]
    holes = filled(RegionPool(ask, "fake", 4, pages=4), *given)
    assert sorted(asked) == [b"3 4", b"5 8", b"6", b"9"]
    assert all(str(hole.blocks[0].boxes[0].page) == hole.blocks[0].text for hole in holes)


def test_a_piece_that_fails_falls_back_to_the_text_layer_under_it_alone():
    top, bottom = Box(0, 0, 1, 0.5), Box(0, 0.5, 1, 1)

    class FakeCutters:
        async def cut(self, image):
            return Cut((Piece(top, Task.TABLE, b"top"), Piece(bottom, Task.TEXT, b"bottom")))

    async def ask(task, images):
        if task is Task.TABLE:
            return [Answer(error="it repeats", final=True, faults=("loop",) * 3, attempts=3)]
        return [Answer(tuple(reply("read below")))]

    layer = tuple(
        Block(Kind.PARAGRAPH, text, (PageBox(2, box),))
        for text, box in (("layer above", top), ("layer below", bottom))
    )
    (done,) = filled(RegionPool(ask, "fake", 4, cutters=FakeCutters()), hole(2, blocks=layer))
    assert [(block.text, block.origin, block.boxes[0]) for block in done.blocks] == [
        ("layer above", "text", PageBox(2, top)),
        ("read below", "fake", PageBox(2, Box(0, 0.5, 0.5, 0.75))),
    ]
    region = done.region
    assert (region.outcome, region.attempts, region.error) == ("failed", 3, "loop: it repeats")


def test_busy_is_the_share_of_slot_time_in_use():
    tally = Tally()
    calls = (Call("a", 2, 0, 10), Call("a", 2, 0, 5), Call("b", 2, 5, 10))
    tally.range_done(RangeDone("doc", 1, "reader", calls))
    report = tally.report(0)
    assert (report.replicas, report.replicas_busy) == (2, round(20 / 30, 3))
