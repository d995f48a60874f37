import asyncio

from pagemill.document import WHOLE_PAGE, Kind, Page, Reason, Region
from pagemill.readers.content import Hole, PageContent
from pagemill.steps.parts import Call, Part, Range
from pagemill.steps.recognizing import Answer, RegionPool
from pagemill.steps.report import RangeDone, Tally
from tests.fakes import reply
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
        pool = RegionPool(ask, "fake", window)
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
        ("fallback", "failed", 2, "twice"),
    ]


def test_busy_is_the_share_of_slot_time_in_use():
    tally = Tally()
    calls = (Call("a", 2, 0, 10), Call("a", 2, 0, 5), Call("b", 2, 5, 10))
    tally.range_done(RangeDone("doc", 1, "reader", calls))
    report = tally.report(0)
    assert (report.replicas, report.replicas_busy) == (2, round(20 / 30, 3))
