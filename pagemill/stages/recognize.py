"""The recognize stage: has a model read the regions whose text the file does not hold."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, Protocol

from msgspec import UNSET
from msgspec.structs import replace

from pagemill.config.settings import CPU_MODELS
from pagemill.document import FURNITURE, WHOLE_PAGE, Block, Box, Kind, Outcome, PageBox, Reason
from pagemill.formats.reader import OcrRegion
from pagemill.inference.doubt import doubt_of
from pagemill.inference.engine import ERROR, Call, Engine, ModelSpec, Result
from pagemill.inference.segmentation.pool import Segment, SegmenterPool
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.replies.faults import Gap
from pagemill.stages.records import ParsedRange

if TYPE_CHECKING:
    from pagemill.stages.context import Context

CACHED_IMAGES = 2048  # replies, a few kB each, kept for logos and slides that repeat
PAGE_SHARE = 0.5  # a region that covers more of its page is sent as that page
UNDER_SHARE = 0.5  # of a fallback block's area that must lie in a gap for it to fill the gap
FLAWS_NAMED = 10  # in a region's `error`


async def recognize(ranges: list[ParsedRange], context: "Context") -> list[ParsedRange]:
    assert context.regions
    return await asyncio.gather(*map(context.regions.recognize, ranges))


class _Recognition(NamedTuple):
    """The text of one image, from one request or from those for all its segments."""

    blocks: tuple[Block, ...]
    error: str | None
    attempts: int
    calls: tuple[Call, ...]
    is_transient: bool  # the same image may do better later, so it is not cached
    gaps: tuple[Gap, ...] = ()  # each segment or block that was not wholly read, in order
    repairs: str | None = None  # what was corrected with no loss

    @classmethod
    def of(cls, result: Result) -> "_Recognition":
        flaws = [flaw.message for flaw in result.flaws[:FLAWS_NAMED]]
        if len(result.flaws) > FLAWS_NAMED:
            flaws.append(f"and {len(result.flaws) - FLAWS_NAMED} more")
        listed, gaps = "; ".join(flaws), (flaw.gap for flaw in result.flaws if flaw.gap)
        return cls(
            result.blocks,
            result.error and f"{result.reason}: {listed or result.error}",
            result.attempts,
            result.calls,
            result.reason == ERROR,
            tuple(sorted(gaps, key=lambda gap: (gap.start, gap.end))),
            f"mended: {listed}" if listed else None,
        )


class RegionFiller(Protocol):
    """One model's pool, or a cascade of two."""

    async def fill(self, regions: Sequence[OcrRegion], calls: list[Call]) -> list[OcrRegion]:
        """Has the regions that hold an image read, and adds the requests to `calls`."""

    async def recognize(self, parsed: ParsedRange) -> ParsedRange:
        calls: list[Call] = []
        regions = [region for part in parsed.parts for region in part.ocr_regions]
        filled = iter(await self.fill(regions, calls))
        parts = [
            replace(part, ocr_regions=tuple(next(filled) for _ in part.ocr_regions))
            for part in parsed.parts
        ]
        return replace(parsed, parts=tuple(parts), calls=tuple(calls))


class RegionPool(RegionFiller):
    """Keeps up to `window` requests with the model, whichever pages and documents they are of."""

    def __init__(
        self,
        engine: Engine,
        name: str,
        model: ModelSpec,
        window: int,
        segmenters: SegmenterPool | None = None,
    ) -> None:
        self._engine = engine
        self._name, self._pages = name, model.pages
        self._segmenters = segmenters if model.segmented else None
        self._window = asyncio.Semaphore(window)
        self._segmented_pages = asyncio.Semaphore(window)  # or all would wait in memory
        self._cache: OrderedDict[object, asyncio.Task[list[_Recognition]]] = OrderedDict()

    async def fill(self, regions: Sequence[OcrRegion], calls: list[Call]) -> list[OcrRegion]:
        regions, groups = list(regions), list(self._requests(regions))
        filled = await asyncio.gather(
            *(self._fill([regions[index] for index in group], calls) for group in groups)
        )
        for group, done in zip(groups, filled, strict=True):
            for index, region in zip(group, done, strict=True):
                regions[index] = region
        return regions

    def _requests(self, regions: Sequence[OcrRegion]) -> Iterator[list[int]]:
        """Which regions share a request. It goes by page number, so ranges do not change it."""
        pages: dict[int, int] = {}
        for index, ocr in enumerate(regions):
            if ocr.image and _is_page(ocr) and ocr.region.page not in pages:
                pages[ocr.region.page] = index
            elif ocr.image:
                yield [index]
        for _, numbers in groupby(pages, lambda number: (number - 1) // self._pages):
            yield [pages[number] for number in numbers]

    async def _fill(self, regions: list[OcrRegion], calls: list[Call]) -> list[OcrRegion]:
        task, images = Task.of(regions[0].region.reason), [ocr.image or b"" for ocr in regions]
        key = (task, *(hashlib.sha256(image).digest() for image in images))
        cached = self._cache.pop(key, None)
        work = self._cache[key] = cached or asyncio.create_task(self._read(task, images))
        if len(self._cache) > CACHED_IMAGES:
            self._cache.popitem(last=False)
        results = await work
        if not cached:
            calls += [call for result in results for call in result.calls]
        if any(result.is_transient for result in results):
            self._cache.pop(key, None)
        return list(map(self._filled, regions, results))

    async def _read(self, task: Task, images: list[bytes]) -> list[_Recognition]:
        if self._segmenters and task is Task.PAGE:
            return [await self._by_segments(image, self._segmenters) for image in images]
        return await self._request(task, images)

    async def _request(self, task: Task, images: list[bytes]) -> list[_Recognition]:
        async with self._window:
            return list(map(_Recognition.of, await self._engine.infer(task, images)))

    async def _by_segments(self, image: bytes, segmenters: SegmenterPool) -> _Recognition:
        async with self._segmented_pages:
            page = await segmenters.segment(image)
            if page.error:
                return _Recognition((), f"layout: {page.error}", 0, (), True)
            segments = page.segments or [Segment(WHOLE_PAGE, Task.SPOTTING, image)]
            lists = await asyncio.gather(*(self._request(s.task, [s.image]) for s in segments))
        results = [result for (result,) in lists]
        blocks: list[Block] = []
        gaps = []
        for segment, result in zip(segments, results, strict=True):
            start = len(blocks)
            blocks += map(segment.placed, result.blocks)
            gaps += [Gap(start, len(blocks), segment.box)] if result.error else []
        return _Recognition(
            tuple(blocks),
            next((result.error for result in results if result.error), None),
            max(result.attempts for result in results),
            tuple(call for result in results for call in result.calls),
            any(result.is_transient for result in results),
            tuple(gaps),
        )

    def _filled(self, ocr: OcrRegion, result: _Recognition) -> OcrRegion:
        """The region with the model's blocks, and its fallback blocks wherever those have gaps."""
        blocks, frame = [self._placed(block, ocr) for block in result.blocks], ocr.region.box
        doubt = doubt_of(result.blocks, self._name) if self._name in CPU_MODELS else None
        error = result.error or doubt
        outcome = Outcome.FAILED if error else Outcome.READ if blocks else Outcome.EMPTY
        unused = list(ocr.blocks) if blocks else []
        known = [place.box for block in blocks for place in block.boxes[:1]]
        known += [gap.box.inside(frame) for gap in result.gaps if gap.box]
        for gap in reversed(result.gaps):
            if gap.box:
                under = [block for block in unused if _lies_in(block, gap.box.inside(frame))]
            else:
                under = [block for block in unused if not _lies_in(block, *set(known))]
            unused = [block for block in unused if block not in under]
            if _characters(under) >= _characters(blocks[gap.start : gap.end]):
                blocks[gap.start : gap.end] = under
        error, attempts = error or result.repairs, result.attempts
        region = replace(
            ocr.region, outcome=outcome, model=self._name, attempts=attempts, error=error
        )
        return replace(ocr, region=region, image=None, blocks=tuple(blocks) or ocr.blocks)

    def _placed(self, block: Block, ocr: OcrRegion) -> Block:
        """A block of the model's, moved from the image to its place on the page."""
        page, frame = ocr.region.page, ocr.region.box
        block = block.moved(lambda place: PageBox(page, place.box.inside(frame)))
        block = _as_inset(block) if ocr.inset else block
        if self._segmenters and block.kind in FURNITURE and not _is_page(ocr):
            block = replace(block, kind=Kind.PARAGRAPH)  # a picture's edge is not the page's
        return replace(block, origin=self._name, hidden=ocr.hidden)


def _characters(blocks: Sequence[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def _is_page(ocr: OcrRegion) -> bool:
    whole = Task.of(ocr.region.reason) is Task.PAGE and ocr.region.box.area > PAGE_SHARE
    return whole and not ocr.inset and ocr.region.reason is not Reason.PICTURE


def _lies_in(block: Block, *boxes: Box) -> bool:
    own = [place.box for place in block.boxes[:1]]
    return any(sum(map(box.overlap, boxes)) > UNDER_SHARE * box.area for box in own)


def _as_inset(block: Block) -> Block:
    """A model takes a picture for a page; but its heading would end the slide's section, and its
    header would drop out of the body."""
    if block.kind is Kind.HEADING or block.kind in FURNITURE:
        block = replace(block, kind=Kind.PARAGRAPH, level=None)
    return replace(block, font_size=None, cues=UNSET)
