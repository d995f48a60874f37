"""The stages, in order. Every runner and every command takes them from here."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from pagemill.sources.source import Source
from pagemill.stages.assemble import assemble
from pagemill.stages.chunk import chunk
from pagemill.stages.context import Context, RunSpec
from pagemill.stages.embed import embed
from pagemill.stages.parse import parse
from pagemill.stages.plan import plan
from pagemill.stages.recognize import recognize
from pagemill.stages.records import Output, ParsedRange, PartRange

Unit = Literal["file", "range", "document"]


class Stage(NamedTuple):
    name: str  # as reports and metrics give it
    run: Callable[[list[Any], Context], Any]  # a list of records in, the next stage's out
    takes: type
    unit: Unit  # a runner may spread a stage's work over workers by this, and no finer
    is_needed: Callable[[RunSpec], object] = lambda spec: True

    @property
    def calls_model(self) -> bool:
        """Whether the stage is a coroutine that waits for a model. Any other takes a core."""
        return inspect.iscoroutinefunction(self.run)


STAGES = (
    PLAN := Stage("plan", plan, Source, "file"),
    PARSE := Stage("read", parse, PartRange, "range"),
    RECOGNIZE := Stage("recognize", recognize, ParsedRange, "range", lambda spec: spec.needs_ocr),
    ASSEMBLE := Stage("assemble", assemble, ParsedRange, "document"),
    CHUNK := Stage("chunk", chunk, Output, "document", lambda spec: spec.chunks),
    EMBED := Stage("embed", embed, Output, "document", lambda spec: spec.chunks and spec.embedding),
)


def stages_of(spec: RunSpec, *units: Unit) -> list[Stage]:
    """The stages that a run needs: all of them, or those of the given units."""
    return [s for s in STAGES if s.is_needed(spec) and (s.unit in units or not units)]
