"""The plan and parse stages: from files to ranges of parts, and from ranges to their content."""

from pagemill.sources.source import Source
from pagemill.stages.context import Context
from pagemill.stages.records import ParsedRange, PartRange


def plan(sources: list[Source], context: Context) -> list[PartRange]:
    spec, cache = context.spec, context.cache
    cached = cache.unchanged(sources) if cache else {}
    plans = [context.parser.plan(s, split=spec.split) for s in sources if s not in cached]
    if cache and plans and spec.needs_ocr:
        plans = cache.recognized(plans)
    return [*cached.values(), *(range for own in plans for range in own)]


def parse(ranges: list[PartRange], context: Context) -> list[ParsedRange]:
    return [context.parser.read(range, context.images) for range in ranges]
