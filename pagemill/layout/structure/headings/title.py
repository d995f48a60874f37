"""Finds the title on a document's first page, and the lines around it that are no headings."""

from collections.abc import Sequence

from pagemill.document import Kind
from pagemill.layout.structure.headings.candidates import COVER_PROSE, Candidate
from pagemill.layout.structure.headings.passages import Passage
from pagemill.layout.structure.headings.type_sizes import is_larger
from pagemill.layout.structure.headings.wording import ABSTRACT, ORGANIZATION, SECTION_NAME

TITLE_REACH = 0.4  # of the page's height; the title of a page with running text is above
LOGO_REACH = 0.12  # of the page's height, from its top or bottom
RIVAL = 0.45  # of the largest line's size; a title is not much smaller than a logo or publisher
DISPLAY = 1.4  # times the body's size

_CONTENT = (Kind.TABLE, Kind.LIST_ITEM, Kind.CODE)


def find_title(
    candidates: Sequence[Candidate], headings: set[Passage], body: float
) -> Candidate | None:
    """The most prominent line of page 1 that is no logo or publisher, or the declared title."""
    first = [c for c in candidates if c.passage.page == 1]
    first = [c for c in first if c.passage in headings or _is_set_as_title(c, body)]
    largest = max((candidate.passage.size for candidate in first), default=0)
    rivals = [candidate for candidate in first if candidate.passage.size >= RIVAL * largest]
    own = [candidate for candidate in rivals if not _is_of_publisher(candidate)]
    if any(c.passage.cues.title or _is_display(c) for c in own):
        rivals = own
    return max(rivals, key=lambda c: (c.passage.cues.title, c.passage.size), default=None)


def heads_all(title: Candidate, headings: set[Passage]) -> bool:
    """Whether every section lies under it. Else it may be only the first section's heading."""
    passage = title.passage
    if _heads_section(title):
        return False
    if passage.cues.title or (title.page.prose < COVER_PROSE and not _leads_to_content(title)):
        return True
    return not any(other is not passage and other.size >= passage.size for other in headings)


def front_matter(title: Candidate, candidates: Sequence[Candidate], pages: int) -> set[Passage]:
    """The title page's authors, publishers and subtitles, and whatever is larger than the title."""
    first = [c for c in candidates if c.passage.page == 1 and c is not title]
    lines = [c for c in first if c.passage.size > title.passage.size]
    abstract = next((c.position for c in first if ABSTRACT.fullmatch(c.passage.block.text)), 0)
    lines += [c for c in first if c.position < abstract and not _heads_section(c)]
    if pages > 1 and title.page.prose < COVER_PROSE:
        lines += [c for c in first if not (_heads_section(c) or _leads_to_content(c))]
    return {c.passage for c in lines if c.passage.block.kind is not Kind.HEADING}


def _is_set_as_title(candidate: Candidate, body: float) -> bool:
    passage = candidate.passage
    placed = candidate.page.prose < COVER_PROSE or passage.box.y0 < TITLE_REACH
    sentence = passage.block.text.endswith(".") and passage.cues.lines > 2
    opens = passage.cues.bold and (passage.cues.title or candidate.position == 0)
    fragment = passage.block.text[-1] in ",;" or passage.block.text.islower()
    return placed and not (sentence or fragment) and (is_larger(passage.block, body) or opens)


def _is_of_publisher(candidate: Candidate) -> bool:
    box, text = candidate.passage.box, candidate.passage.block.text
    at_edge = box.y1 < LOGO_REACH or box.y0 > 1 - LOGO_REACH
    logo = at_edge and " " not in text and text.isascii() and not candidate.passage.cues.title
    return (logo and not _leads_to_content(candidate)) or bool(ORGANIZATION.match(text))


def _is_display(candidate: Candidate) -> bool:
    large = candidate.passage.size >= DISPLAY * candidate.page.body.size
    alone = (
        candidate.page.prose < COVER_PROSE and candidate.passage.size >= candidate.page.body.size
    )
    return (large or alone) and not _heads_section(candidate)


def _heads_section(candidate: Candidate) -> bool:
    return bool(candidate.number or SECTION_NAME.fullmatch(candidate.passage.block.text))


def _leads_to_content(candidate: Candidate) -> bool:
    on_page = candidate.page.passages
    below = on_page[on_page.index(candidate.passage) + 1 :][:1]
    return any(passage.is_prose or passage.block.kind in _CONTENT for passage in below)
