"""Makes blocks of notes and comments, and puts them where they do not cut a list in two."""

from collections.abc import Iterable, Iterator

from pagemill.document import Block, Kind, Run, StyledText, clean_text
from pagemill.formats.flow.items import FORMULA, Item, paragraph

_ANNOTATIONS = (Kind.FOOTNOTE, Kind.COMMENT)


def folded(items: Iterable[Item], kind: Kind, label: str = "") -> list[Item]:
    """Makes one block of a note or a header. Its pictures, comments and hidden text follow it."""
    texts: list[StyledText] = []
    others: list[Item] = []
    for item in items:
        if not isinstance(item, Block) or item.hidden or item.kind in _ANNOTATIONS:
            others.append(item)
        elif item.kind is Kind.FORMULA:
            texts.append(StyledText.of([Run(item.text, FORMULA)]))
        else:
            texts.append(item.styled)
    return [*paragraph(StyledText.join(texts, "\n").all_runs, kind, label=label), *others]


def comment(items: Iterable[Item], author: str) -> list[Item]:
    author = clean_text(author)
    return folded(items, Kind.COMMENT, author and f"{author}:")


def with_notes_after_lists(items: Iterable[Item]) -> Iterator[Item]:
    """Moves the notes, comments and hidden text of a list's items to its end."""
    waiting: list[Item] = []
    in_list = False
    for item in items:
        if isinstance(item, Block):
            if in_list and (item.hidden or item.kind in _ANNOTATIONS):
                waiting.append(item)
                continue
            if not (in_list := item.kind is Kind.LIST_ITEM and not item.hidden):
                yield from waiting
                waiting.clear()
        yield item
    yield from waiting
