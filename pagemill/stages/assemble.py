"""Assemble: from all the parts of a document to the document."""

from collections.abc import Iterator, Sequence

from msgspec import UNSET
from msgspec.structs import replace

from pagemill.document import WHOLE_PAGE, Block, Document, Outcome, Reason, Region, title_of
from pagemill.document.cues import LOOKS_PRINTED
from pagemill.errors import Code, Failure
from pagemill.formats.reader import PartContent
from pagemill.formats.text_budget import characters_in, too_many_characters
from pagemill.layout.structure.continuations import join_continued
from pagemill.layout.structure.furniture import mark_furniture
from pagemill.layout.structure.headings import rank_headings
from pagemill.layout.structure.line_breaks import mend_breaks
from pagemill.layout.structure.slide_margins import mark_repeats
from pagemill.sources.source import Source
from pagemill.stages.records import ParsedRange

PAGES_NAMED = 10  # in a message; `regions` has them all


def assemble(parts: Sequence[ParsedRange]) -> Document:
    parts = sorted(parts, key=lambda part: part.range.first)
    source = parts[0].range.source
    if failures := [part.failure for part in parts if part.failure]:
        return failed_document(source, failures[0])
    pages = [page for part in parts for page in part.pages]
    if (most := parts[0].range.most_characters) and characters_in(pages) > most:
        return failed_document(source, too_many_characters(most))
    page_failures = [(page.page.number, page.failure) for page in pages if page.failure]
    blocks = _structured([block for page in pages for block in _with_ocr_regions_filled(page)])
    if any(page.slide for page in pages):
        blocks = tuple(mark_repeats(blocks, len(pages)))
    if len(page_failures) == len(pages) and not blocks:
        return failed_document(source, page_failures[0][1])
    regions = tuple(region for page in pages for region in _regions(page))
    failure = _what_is_missing(page_failures, regions)
    if omitted := next((page.omitted for page in pages if page.omitted), None):
        also = f"{failure.message}. Also, {omitted.message}" if failure else ""
        failure = replace(failure, message=also) if failure else omitted
    return Document(
        source.doc_id,
        source.uri,
        source.relative_path,
        status="partial" if failure else "ok",
        failure=failure,
        title=title_of([block for block in blocks if not block.hidden]),
        pages=tuple(page.page for page in pages),
        blocks=blocks,
        regions=regions,
    )


def failed_document(source: Source, failure: Failure) -> Document:
    return Document(source.doc_id, source.uri, source.relative_path, "failed", failure)


def _with_ocr_regions_filled(page: PartContent) -> Iterator[Block]:
    done = 0
    for ocr_region in sorted(page.ocr_regions, key=lambda ocr_region: ocr_region.index):
        yield from page.blocks[done : ocr_region.index]
        yield from ocr_region.blocks
        done = ocr_region.index
    yield from page.blocks[done:]


def _structured(blocks: Sequence[Block]) -> tuple[Block, ...]:
    for step in (mark_furniture, rank_headings, join_continued, mend_breaks):
        blocks = step(blocks)
    return tuple(replace(block, cues=UNSET) if block.cues else block for block in blocks)


def _regions(page: PartContent) -> Iterator[Region]:
    yield from (ocr_region.region for ocr_region in page.ocr_regions)
    if page.failure:
        number, error = page.page.number, page.failure.message
        yield Region(number, WHOLE_PAGE, Reason.UNPARSED, Outcome.FAILED, error=error)


def _what_is_missing(
    page_failures: Sequence[tuple[int, Failure]], regions: Sequence[Region]
) -> Failure | None:
    if page_failures:
        first = page_failures[0][1]
        return Failure(first.code, f"{_pages([n for n, _ in page_failures])}: {first.message}")
    if unread := [region for region in regions if _loses_text(region)]:
        cause = unread[0].error or "OCR is off"
        message = f"{_pages([region.page for region in unread])} not wholly read: {cause}"
        return Failure(Code.UNREAD_REGIONS, message)
    return None


def _loses_text(region: Region) -> bool:
    """Whoever turns OCR off expects to lose a photograph's signs, but not what is plainly text."""
    if region.outcome is Outcome.SKIPPED:
        return region.reason is not Reason.PICTURE or region.error == LOOKS_PRINTED
    return region.outcome in (Outcome.FAILED, Outcome.UNDECODABLE)


def _pages(numbers: Sequence[int]) -> str:
    distinct = sorted(set(numbers))
    named = ", ".join(map(str, distinct[:PAGES_NAMED]))
    more = f" and {len(distinct) - PAGES_NAMED} more" if len(distinct) > PAGES_NAMED else ""
    return f"page {named}" if len(distinct) == 1 else f"pages {named}{more}"
