"""Recognize: the regions of every page of every document in flight share one pool."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import UNSET, Struct
from msgspec.structs import replace

from pagemill.document import FURNITURE, WHOLE_PAGE, Block, Box, Kind, Outcome, PageBox, Reason
from pagemill.formats.reader import OcrRegion
from pagemill.inference.engine import Call
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.inference.segmentation.segments import Segment
from pagemill.inference.slots import Answer, Ask
from pagemill.inference.vlm.adapter import Flaw, Gap, Task
from pagemill.stages.records import ParsedRange

ATTEMPTS = 2  # for a bad reply of an engine that does not try again by itself
CACHED_IMAGES = 2048  # replies, a few kB each, kept for logos and slides that repeat
PAGE_SHARE = 0.5  # an OCR region that covers more of its page is that page
UNDER_SHARE = 0.5  # of a block's area, inside a piece that it stands in for
FLAWS_NAMED = 10  # in a region's `error`


class _Reading(Struct, frozen=True):
    """What all the attempts at an image, or at its pieces, came to."""

    blocks: tuple[Block, ...]
    error: str | None
    attempts: int
    calls: tuple[Call, ...]
    final: bool
    gaps: tuple[Gap, ...] = ()  # each piece or block that was not wholly read, in order
    mends: str | None = None  # what was corrected with no loss


class RegionPool:
    """Keeps up to `window` requests with the model, whichever pages they come from."""

    def __init__(
        self,
        ask: Ask,
        model: str,
        window: int,
        pages: int = 1,
        segmenters: SegmenterPool | None = None,
    ) -> None:
        self._ask = ask
        self._model = model
        self._pages = pages
        self._segmenters = segmenters
        self._window = asyncio.Semaphore(window)
        self._cut_pages = asyncio.Semaphore(window)  # or all would wait in memory, cut up
        self._cache: OrderedDict[tuple[object, ...], asyncio.Task[list[_Reading]]] = OrderedDict()

    async def recognize(self, part: ParsedRange) -> ParsedRange:
        calls: list[Call] = []
        ocr_regions = [ocr_region for page in part.pages for ocr_region in page.ocr_regions]
        groups = list(self._requests(ocr_regions))
        filled = await asyncio.gather(
            *(self._fill([ocr_regions[index] for index in group], calls) for group in groups)
        )
        for group, done in zip(groups, filled, strict=True):
            for index, ocr_region in zip(group, done, strict=True):
                ocr_regions[index] = ocr_region
        rest = iter(ocr_regions)
        pages = [
            replace(page, ocr_regions=tuple(next(rest) for _ in page.ocr_regions))
            for page in part.pages
        ]
        return replace(part, pages=tuple(pages), calls=tuple(calls))

    def _requests(self, ocr_regions: Sequence[OcrRegion]) -> Iterator[list[int]]:
        """Which regions share a request. It goes by page number, so ranges do not change it."""
        pages: dict[int, int] = {}
        for index, ocr_region in enumerate(ocr_regions):
            if ocr_region.image and _is_page(ocr_region) and ocr_region.region.page not in pages:
                pages[ocr_region.region.page] = index
            elif ocr_region.image:
                yield [index]
        for _, numbers in groupby(pages, lambda number: (number - 1) // self._pages):
            yield [pages[number] for number in numbers]

    async def _fill(self, ocr_regions: list[OcrRegion], calls: list[Call]) -> list[OcrRegion]:
        task, images = (
            Task.of(ocr_regions[0].region.reason),
            [ocr_region.image or b"" for ocr_region in ocr_regions],
        )
        key = (task, *(hashlib.sha256(image).digest() for image in images))
        cached = self._cache.pop(key, None)
        work = self._cache[key] = cached or asyncio.create_task(self._read(task, images))
        if len(self._cache) > CACHED_IMAGES:
            self._cache.popitem(last=False)
        readings = await work
        if not cached:
            calls += [call for reading in readings for call in reading.calls]
        if any(reading.error and not reading.final for reading in readings):
            self._cache.pop(key, None)
        return list(map(self._filled, ocr_regions, readings))

    async def _read(self, task: Task, images: list[bytes]) -> list[_Reading]:
        if self._segmenters and task is Task.PAGE:
            return [await self._by_segments(image, self._segmenters) for image in images]
        return await self._whole(task, images)

    async def _whole(self, task: Task, images: list[bytes]) -> list[_Reading]:
        async with self._window:
            answers = await self._ask(task, images)
            return [await self._settled(task, *pair) for pair in zip(images, answers, strict=True)]

    async def _settled(self, task: Task, image: bytes, first: Answer) -> _Reading:
        answers = [first]
        while answers[-1].error and not answers[-1].final and len(answers) < ATTEMPTS:
            answers += await self._ask(task, [image])
        last = answers[-1]
        flaws = _listed(last.flaws)
        return _Reading(
            last.blocks,
            last.error and f"{last.reason}: {flaws or last.error}",
            sum(answer.attempts for answer in answers),
            tuple(answer.call for answer in answers if answer.call),
            last.final,
            tuple(sorted((f.gap for f in last.flaws if f.gap), key=lambda g: (g.start, g.end))),
            f"mended: {flaws}" if flaws else None,
        )

    async def _by_segments(self, image: bytes, segmenters: SegmenterPool) -> _Reading:
        async with self._cut_pages:
            cut = await segmenters.cut(image)
            if cut.error:
                return _Reading((), f"layout: {cut.error}", 0, (), False)
            segments = cut.segments or [Segment(WHOLE_PAGE, Task.SPOTTING, image)]
            lists = await asyncio.gather(*(self._whole(p.task, [p.image]) for p in segments))
        readings = [reading for (reading,) in lists]
        blocks: list[Block] = []
        gaps = []
        for segment, reading in zip(segments, readings, strict=True):
            start = len(blocks)
            blocks += map(segment.placed, reading.blocks)
            gaps += [Gap(start, len(blocks), segment.box)] if reading.error else []
        return _Reading(
            tuple(blocks),
            next((reading.error for reading in readings if reading.error), None),
            max(reading.attempts for reading in readings),
            tuple(call for reading in readings for call in reading.calls),
            all(reading.final for reading in readings),
            tuple(gaps),
        )

    def _filled(self, ocr_region: OcrRegion, reading: _Reading) -> OcrRegion:
        blocks = [self._placed(block, ocr_region) for block in reading.blocks]
        outcome = Outcome.FAILED if reading.error else Outcome.READ if blocks else Outcome.EMPTY
        unused = list(ocr_region.blocks) if blocks else []
        known = [block.boxes[0].box for block in blocks if block.boxes]
        known += [gap.box.inside(ocr_region.region.box) for gap in reading.gaps if gap.box]
        for gap in reversed(reading.gaps):
            if gap.box:
                under = [b for b in unused if _lies_in(b, gap.box.inside(ocr_region.region.box))]
            else:
                under = [b for b in unused if not _lies_in(b, *set(known))]
            unused = [block for block in unused if block not in under]
            if _characters(under) >= _characters(blocks[gap.start : gap.end]):
                blocks[gap.start : gap.end] = under
        region = replace(
            ocr_region.region,
            outcome=outcome,
            model=self._model,
            attempts=reading.attempts,
            error=reading.error or reading.mends,
        )
        return replace(
            ocr_region, region=region, image=None, blocks=tuple(blocks) or ocr_region.blocks
        )

    def _placed(self, block: Block, ocr_region: OcrRegion) -> Block:
        page, frame = ocr_region.region.page, ocr_region.region.box
        boxes = tuple(PageBox(page, place.box.inside(frame)) for place in block.boxes)
        block = _as_inset(block) if ocr_region.inset else block
        if self._segmenters and block.kind in FURNITURE and not _is_page(ocr_region):
            block = replace(block, kind=Kind.PARAGRAPH)  # a picture's edge is not the page's
        return replace(block, boxes=boxes, origin=self._model, hidden=ocr_region.hidden)


def _listed(flaws: Sequence[Flaw]) -> str:
    more = [f"and {len(flaws) - FLAWS_NAMED} more"] if len(flaws) > FLAWS_NAMED else []
    return "; ".join([*(flaw.message for flaw in flaws[:FLAWS_NAMED]), *more])


def _characters(blocks: Sequence[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def _is_page(ocr_region: OcrRegion) -> bool:
    whole = (
        Task.of(ocr_region.region.reason) is Task.PAGE and ocr_region.region.box.area > PAGE_SHARE
    )
    return whole and not ocr_region.inset and ocr_region.region.reason is not Reason.PICTURE


def _lies_in(block: Block, *boxes: Box) -> bool:
    own = block.boxes[0].box
    return sum(map(own.overlap, boxes)) > UNDER_SHARE * own.area


def _as_inset(block: Block) -> Block:
    """A model takes a picture for a page; but its heading would end the slide's section, and its
    header would drop out of the body."""
    if block.kind is Kind.HEADING or block.kind in FURNITURE:
        block = replace(block, kind=Kind.PARAGRAPH, level=None)
    return replace(block, font_size=None, cues=UNSET)
