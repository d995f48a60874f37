"""Whether a line stands out by its type alone. On a scan, nothing else says what is a heading."""

import re
from collections.abc import Sequence

from pagemill.document import Kind
from pagemill.layout.structure.headings.candidates import Candidate
from pagemill.layout.structure.headings.passages import Passage
from pagemill.layout.structure.headings.type_sizes import is_larger
from pagemill.layout.structure.headings.wording import in_capitals
from pagemill.layout.text import ends_sentence

HEADING_CHARACTERS = 150  # two lines or so; longer text in large or bold type is emphasis
SHORT_WORDS = 10  # a heading that shows only by capitals, italics or a number has no more
BOLD_SIZE = 0.88  # times the body's size; smaller bold type is a label

_SUBSECTION = re.compile(
    r"(?:\d{1,2}(?:\.\d{1,2})+\.?|제 ?\d+ ?[장절관]|第.{1,3}[章节節]) [^\sa-z\d]"
)


def stands_out(candidate: Candidate, passages: Sequence[Passage], body: float) -> bool:
    passage, page_body = candidate.passage, candidate.page.body.size
    block, text, cues = passage.block, passage.block.text, passage.cues
    later = passages[candidate.position + 1 : candidate.position + 2]
    below = next((other.block for other in later if other.page == passage.page), None)
    if len(text) > HEADING_CHARACTERS:
        return False
    short = text.count(" ") < SHORT_WORDS
    sentence = ends_sentence(text) and text[-1] not in "?:"
    if is_larger(block, max(page_body, body)):
        return short or not sentence
    small = (block.font_size or 0) < BOLD_SIZE * min(page_body, body)
    if small or text[0].islower() or text[-1] in ",;":
        return False
    if cues.bold:
        return short or not sentence or (cues.lines == 1 and below is not None)
    if not short or sentence or cues.lines > 1 or below is None:
        return False
    leads_text = below.kind is Kind.PARAGRAPH and len(below.text) > HEADING_CHARACTERS / 2
    return bool(_SUBSECTION.match(text)) or (leads_text and (cues.italic or in_capitals(text)))
