"""The plan and parse stages: from files to ranges of parts, and from ranges to their content."""

from pagemill.sources.source import Source
from pagemill.stages.context import Context
from pagemill.stages.records import ParsedRange, PartRange


def plan(sources: list[Source], context: Context) -> list[PartRange]:
    """The ranges of each file, followed by those of its children."""
    cache, split = context.cache, context.spec.split
    cached = cache.unchanged(sources) if cache else {}
    plans = [own for s in sources if s not in cached for own in context.parser.plan(s, split=split)]
    plans = [*cached.values(), *(cache.known(plans) if cache and plans else plans)]
    return [range for own in plans for range in own]


def parse(ranges: list[PartRange], context: Context) -> list[ParsedRange]:
    return [context.parser.read(range, context.images) for range in ranges]
