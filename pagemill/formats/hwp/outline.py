"""Tells which levels of the outline (개요) are headings.

Authors use it to number paragraphs as often as to title sections.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from pagemill.formats.flow.heading_cues import is_field, may_be_heading, number_of
from pagemill.formats.hwp.styles import Styles
from pagemill.formats.ooxml.xml import Element, children

TITLE_SHARE = 0.6  # of a level's paragraphs


def outline_depth(styles: Styles, sections: Iterable[Element]) -> int:
    """Counts the levels from the top in which most paragraphs read as titles."""
    titles: defaultdict[int, list[bool]] = defaultdict(list)
    for section in sections:
        for element in section.iter("{*}p"):
            if level := styles.outline_level(element):
                runs = children(element, "run")
                text = "".join("".join(t.itertext()) for run in runs for t in children(run, "t"))
                titles[level] += [is_title(text, level)] if text.strip() else []
    return next(n - 1 for n in count(1) if sum(titles[n]) <= TITLE_SHARE * len(titles[n]))


def is_title(text: str, level: int) -> bool:
    text = " ".join(text.split())
    if not text or (level > 1 and is_field(text) and not text.isascii()):
        return False
    return may_be_heading(text[0].upper() + text[1:], number_of(text))
