"""Recognize: the regions of every page of every document in flight share one pool."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from uuid import uuid4

from msgspec import UNSET, Struct
from msgspec.structs import replace

from pagemill.document import FURNITURE, Block, Kind, Outcome, PageBox
from pagemill.errors import describe
from pagemill.models.model import Engine, PartlyReadError
from pagemill.readers.content import Hole
from pagemill.steps.parts import Call, Part

ATTEMPTS = 2  # for a bad reply
CACHED_IMAGES = 2048  # replies, a few kB each, kept for logos and slides that repeat


class Answer(Struct, frozen=True):
    blocks: tuple[Block, ...] = ()
    error: str | None = None
    call: Call | None = None
    final: bool = False  # the error would come again


Ask = Callable[[bytes], Awaitable[Answer]]


class EngineSlots:
    """An engine with a queue before it, so that a freed slot is refilled at once."""

    def __init__(self, engine: Engine, slots: int) -> None:
        self._name = uuid4().hex
        self._engine = engine
        self._slots = slots
        self._free = asyncio.Semaphore(slots)

    async def ask(self, image: bytes) -> Answer:
        async with self._free:
            started = time.time()
            try:
                answer = Answer(tuple(await self._engine.recognize(image)))
            except PartlyReadError as error:
                answer = Answer(error.blocks, str(error), final=True)
            except Exception as error:  # the boundary around a region
                answer = Answer(error=describe(error))
            return replace(answer, call=Call(self._name, self._slots, started, time.time()))


class RegionPool:
    """Keeps up to `window` regions with the model, whichever pages they come from."""

    def __init__(self, ask: Ask, model: str, window: int) -> None:
        self._ask = ask
        self._model = model
        self._window = asyncio.Semaphore(window)
        self._cache: OrderedDict[bytes, asyncio.Task[list[Answer]]] = OrderedDict()

    async def recognize(self, part: Part) -> Part:
        calls: list[Call] = []
        holes = [hole for page in part.pages for hole in page.holes]
        filled = iter(await asyncio.gather(*(self._fill(hole, calls) for hole in holes)))
        pages = [
            replace(page, holes=tuple(next(filled) for _ in page.holes)) for page in part.pages
        ]
        return replace(part, pages=tuple(pages), calls=tuple(calls))

    async def _fill(self, hole: Hole, calls: list[Call]) -> Hole:
        if hole.image is None:
            return hole
        key = hashlib.sha256(hole.image).digest()
        cached = self._cache.pop(key, None)
        task = self._cache[key] = cached or asyncio.create_task(self._attempts(hole.image))
        if len(self._cache) > CACHED_IMAGES:
            self._cache.popitem(last=False)
        answers = await task
        if not cached:
            calls += [answer.call for answer in answers if answer.call]
        last = answers[-1]
        if last.error and not last.final:
            self._cache.pop(key, None)
        blocks = tuple(self._placed(block, hole) for block in last.blocks)
        outcome = Outcome.FAILED if last.error else Outcome.READ if blocks else Outcome.EMPTY
        region = replace(
            hole.region, outcome=outcome, model=self._model, attempts=len(answers), error=last.error
        )
        return replace(hole, region=region, image=None, blocks=blocks or hole.blocks)

    async def _attempts(self, image: bytes) -> list[Answer]:
        async with self._window:
            answers = [await self._ask(image)]
            while answers[-1].error and not answers[-1].final and len(answers) < ATTEMPTS:
                answers.append(await self._ask(image))
        return answers

    def _placed(self, block: Block, hole: Hole) -> Block:
        page, frame = hole.region.page, hole.region.box
        boxes = tuple(PageBox(page, place.box.inside(frame)) for place in block.boxes)
        block = _as_inset(block) if hole.inset else block
        return replace(block, boxes=boxes, origin=self._model, hidden=hole.hidden)


def _as_inset(block: Block) -> Block:
    """A model takes a picture for a page; but its heading would end the slide's section, and its
    header would drop out of the body."""
    if block.kind is Kind.HEADING or block.kind in FURNITURE:
        block = replace(block, kind=Kind.PARAGRAPH, level=None)
    return replace(block, font_size=None, cues=UNSET)
