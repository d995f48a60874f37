"""The plan stage: opens each file, finds its child documents, and divides them into ranges."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pagemill.config import Limits
from pagemill.errors import Code, DocumentError, Failure
from pagemill.formats.sandbox.messages import LocalFile, Opened
from pagemill.inference.registry import configured_model
from pagemill.sources.fetcher import require_size_within
from pagemill.sources.source import Source
from pagemill.stages.context import Context, RunSpec
from pagemill.stages.records import PartRange


def plan(sources: list[Source], context: Context) -> list[PartRange]:
    """Gives the ranges of each file, followed by those of its children."""
    cache = context.cache
    cached = cache.unchanged(sources) if cache else {}
    plans = [own for file in sources if file not in cached for own in _plan_file(file, context)]
    plans = [*cached.values(), *(cache.known(plans) if cache and plans else plans)]
    return [range for own in plans for range in own]


def _plan_file(source: Source, context: Context) -> list[list[PartRange]]:
    """Gives a list of ranges for each document. A file that does not open is one failed range."""
    try:
        with context.parser.fetch(source) as file:
            opened = context.parser.open(file)
            children, ignored = _plan_children(source, opened, file, context)
    except DocumentError as error:
        return [[PartRange(source, failure=error.failure)]]
    own = _ranges(source, opened, context.spec)
    return [[replace(r, descendants=len(children), ignored=ignored) for r in own], *children]


def _plan_children(
    root: Source, opened: Opened, file: LocalFile, context: Context
) -> tuple[list[list[PartRange]], dict[str, int]]:
    """Plans the documents in a file, at any depth, and counts its other members by extension.

    Raises DocumentError if the file as a whole is over a limit.
    """
    plans, ignored, limits = [], Counter[str](), context.spec.config.limits
    waiting: list[tuple[Source, int]] = []  # depth first, so that an archive is unpacked once
    count = size = 0

    def add_members(parent: Source, opened: Opened, depth: int) -> None:
        nonlocal count, size
        count += len(opened.children) + sum(opened.ignored.values())
        size += sum(member.size for member in opened.children)
        _require_totals_within(limits, count, size)
        ignored.update(opened.ignored)
        waiting.extend((parent.child(m, opened.sha256), depth) for m in opened.children[::-1])

    add_members(root, opened, 1)
    while waiting:
        child, depth = waiting.pop()
        try:
            _require_member_within(limits, child, depth)
            own = context.parser.open(replace(file, member=child.member))
        except DocumentError as error:
            plans.append([PartRange(child, failure=error.failure)])
        else:
            plans.append(_ranges(replace(child, version=own.sha256 or ""), own, context.spec))
            add_members(child, own, depth + 1)
    return sorted(plans, key=lambda plan: plan[0].source.relative_path), dict(ignored)


def _ranges(source: Source, opened: Opened, spec: RunSpec) -> list[PartRange]:
    config, count = spec.config, opened.part_count
    whole = PartRange(source, 1, count, sha256=opened.sha256, part_kind=opened.part_kind)
    if whole.page_count > config.limits.pages:
        message = f"the file has {count:,} pages, and limits.pages is {config.limits.pages:,}"
        return [PartRange(source, failure=Failure(Code.TOO_LARGE, message))]
    starts = [1]
    if spec.split and count > 1:
        weights, together = opened.weights or [1] * count, configured_model(config).pages
        starts = list(_starts(weights, config.pipeline.range_pages, together))
    whole = replace(whole, range_count=len(starts), reader_version=opened.reader_version)
    return [
        replace(whole, first=first, last=following - 1)
        for first, following in zip(starts, [*starts[1:], count + 1], strict=True)
    ]


def _starts(weights: Sequence[int], most: int, together: int) -> Iterator[int]:
    """The first page of each range. Pages that share a request to the model stay together."""
    filled = 0
    for number, weight in enumerate(weights, 1):
        if number == 1 or (filled + weight > most and (number - 1) % together == 0):
            yield number
            filled = 0
        filled += weight


def _require_member_within(limits: Limits, child: Source, depth: int) -> None:
    if depth > limits.depth:
        message = f"it lies inside more than {limits.depth} files (limits.depth)"
        raise DocumentError(Code.TOO_LARGE, message)
    require_size_within(child, limits)


def _require_totals_within(limits: Limits, members: int, size: int) -> None:
    if members > limits.parts:
        message = f"the file holds more than {limits.parts:,} others (limits.parts)"
        raise DocumentError(Code.TOO_LARGE, message)
    if size > limits.unpacked_mb << 20:
        message = f"its documents unpack to over {limits.unpacked_mb:,} MB (limits.unpacked_mb)"
        raise DocumentError(Code.TOO_LARGE, message)
