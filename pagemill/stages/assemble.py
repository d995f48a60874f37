"""The assemble stage: joins a document's ranges, and finds the structure that crosses pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pagemill.config import Limits
from pagemill.document import (
    WHOLE_PAGE,
    Block,
    Document,
    Outcome,
    Page,
    PartKind,
    Reason,
    Region,
    title_of,
)
from pagemill.document.layout_cues import LOOKS_PRINTED
from pagemill.errors import Code, Failure
from pagemill.formats.reader import PartContent
from pagemill.formats.text_budget import characters_in, too_many_characters
from pagemill.layout.structure.continuations import join_continued
from pagemill.layout.structure.furniture import mark_furniture
from pagemill.layout.structure.headings import rank_headings
from pagemill.layout.structure.line_breaks import mend_breaks
from pagemill.layout.structure.slide_margins import mark_repeats
from pagemill.stages.context import Context
from pagemill.stages.records import Output, ParsedRange, failed_document

DEFAULT_LIMITS = Limits()
PAGES_NAMED = 10  # in a message; `regions` has them all


def assemble(parsed: list[ParsedRange], context: Context) -> list[Output]:
    """Gives the documents that these ranges complete."""
    documents = defaultdict(list)
    for each in parsed:
        if not each.range.cached:
            documents[each.range.source].append(each)
    outputs = []
    for own in documents.values():
        if len(own) < own[0].range.range_count:
            assert context.collect
            own = next(filter(None, list(map(context.collect, own))), [])
        if own:
            outputs.append(Output(own[0].range, to_document(own, context.spec.config.limits)))
    cached = [each.range for each in parsed if each.range.cached]
    return [*outputs, *(context.cache.load(cached) if cached and context.cache else ())]


def to_document(ranges: Sequence[ParsedRange], limits: Limits = DEFAULT_LIMITS) -> Document:
    ranges = sorted(ranges, key=lambda parsed: parsed.range.first)
    source, kind = ranges[0].range.source, ranges[0].range.part_kind
    if failures := [parsed.failure for parsed in ranges if parsed.failure]:
        return failed_document(source, failures[0])
    parts = [part for parsed in ranges for part in parsed.parts]
    if characters_in(parts) > limits.characters:
        return failed_document(source, too_many_characters(limits.characters))
    if kind is PartKind.SHEET:
        parts = list(_numbered_by_sheet(parts))
    part_failures = [(part.page.number, part.failure) for part in parts if part.failure]
    blocks = _structured([block for part in parts for block in _with_regions(part, kind)])
    if kind is PartKind.SLIDE:
        blocks = tuple(mark_repeats(blocks, len(parts)))
    if parts and len(part_failures) == len(parts) and not blocks:
        return failed_document(source, part_failures[0][1])
    regions = tuple(region for part in parts for region in _regions(part))
    failure = _what_is_missing(part_failures, regions, kind)
    if kind is PartKind.FLOW:
        regions = tuple(replace(region, page=1) for region in regions)
    pages = tuple(dict.fromkeys(part.page for part in parts))
    declared_title = next((part.title for part in parts if part.title), None)
    if omitted := next((part.omitted for part in parts if part.omitted), None):
        also = f"{failure.message}. Also, {omitted.message}" if failure else ""
        failure = replace(failure, message=also) if failure else omitted
    return Document(
        source.doc_id,
        source.uri,
        source.relative_path,
        status="partial" if failure else "ok",
        failure=failure,
        title=declared_title or title_of([block for block in blocks if not block.hidden]),
        pages=(Page(1, 0.0, 0.0),) if kind is PartKind.FLOW else pages,
        blocks=blocks,
        regions=regions,
        part_kind=kind if parts else None,
        parent_id=source.parent_id,
    )


def _numbered_by_sheet(parts: Sequence[PartContent]) -> Iterator[PartContent]:
    """A long sheet has several parts. One whose parser died does not say whose it is."""
    named = {part.blocks[0].page for part in parts if part.blocks}
    number, last = 0, max(named, default=0)
    for part in parts:
        is_next = number + 1 < last or part.page.number == number + 1
        if part.blocks:
            number = part.blocks[0].page
        elif not number or (part.failure and is_next and number + 1 not in named):
            number += 1
        yield replace(part, page=Page(number, 0.0, 0.0))


def _with_regions(part: PartContent, kind: PartKind) -> Iterator[Block]:
    done = 0
    for ocr in sorted(part.ocr_regions, key=lambda ocr: ocr.index):
        yield from part.blocks[done : ocr.index]
        if kind in (PartKind.FLOW, PartKind.SHEET):  # with no page, its place is its figure's
            cell_range = part.blocks[ocr.index - 1].cell_range
            yield from (replace(block, boxes=(), cell_range=cell_range) for block in ocr.blocks)
        else:
            yield from ocr.blocks
        done = ocr.index
    yield from part.blocks[done:]


def _structured(blocks: Sequence[Block]) -> tuple[Block, ...]:
    for step in (mark_furniture, rank_headings, join_continued, mend_breaks):
        blocks = step(blocks)
    return tuple(block.assembled() for block in blocks)


def _regions(part: PartContent) -> Iterator[Region]:
    yield from (ocr.region for ocr in part.ocr_regions)
    if part.failure:
        number, error = part.page.number, part.failure.message
        yield Region(number, WHOLE_PAGE, Reason.UNPARSED, Outcome.FAILED, error=error)


def _what_is_missing(
    part_failures: Sequence[tuple[int, Failure]], regions: Sequence[Region], kind: PartKind
) -> Failure | None:
    if part_failures:
        first = part_failures[0][1]
        where = _named([number for number, _ in part_failures], kind)
        return Failure(first.code, f"{where}: {first.message}")
    if unread := [region for region in regions if _loses_text(region)]:
        cause = unread[0].error or "OCR is off"
        message = f"{_named([region.page for region in unread], kind)} not wholly read: {cause}"
        return Failure(Code.UNREAD_REGIONS, message)
    return None


def _loses_text(region: Region) -> bool:
    """Whether an unread region makes its document partial. With OCR off, a photograph does not."""
    if region.outcome is Outcome.SKIPPED:
        return region.reason is not Reason.PICTURE or region.error == LOOKS_PRINTED
    return region.outcome in (Outcome.FAILED, Outcome.UNDECODABLE)


def _named(numbers: Sequence[int], kind: PartKind) -> str:
    noun = {PartKind.FLOW: "part", PartKind.SHEET: "sheet"}.get(kind, "page")
    distinct = sorted(set(numbers))
    named = ", ".join(map(str, distinct[:PAGES_NAMED]))
    more = f" and {len(distinct) - PAGES_NAMED} more" if len(distinct) > PAGES_NAMED else ""
    return f"{noun} {named}" if len(distinct) == 1 else f"{noun}s {named}{more}"
