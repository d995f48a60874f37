"""Numbers footnotes and endnotes as they are cited, and makes blocks of them and of comments."""

from collections.abc import Callable, Sequence

from pagemill.document import Block, Kind, Run, StyledText, clean_text
from pagemill.errors import Code, DocumentError
from pagemill.formats.docx.markup import W, find, integer, load_story, value
from pagemill.formats.docx.source import Source
from pagemill.formats.flow.items import FORMULA, Item, as_hidden, note_label
from pagemill.formats.flow.numbering import numeral
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.text import text_block
from pagemill.formats.ooxml.xml import Element, name_of

ReadBlocks = Callable[[Element], list[Item]]
_USUAL_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


class Notes:
    def __init__(
        self,
        source: Source,
        sections: Sequence[Element],
        open_story: Callable[[XmlPart, Element], ReadBlocks],
    ) -> None:
        self.endnotes: list[Item] = []
        self._source, self._open_story = source, open_story
        self._sections = list(reversed(sections))  # the current one is last
        self._counts = dict.fromkeys(_USUAL_FORMATS, 0)
        self._marks: dict[tuple[str, str], str] = {}
        self._stories: dict[str, tuple[dict[str, Element], ReadBlocks]] = {}
        self._reading: set[str] = set()  # Word shows no note inside another of its kind

    def end_section(self) -> None:
        del self._sections[-1:]
        for kind in self._counts:
            if self._setting(kind, "numRestart") == "eachSect":
                self._counts[kind] = 0

    def cite(self, reference: Element, mark: str, *, hidden: bool) -> tuple[str, list[Item]]:
        """Returns a reference's label and what follows its paragraph. `mark` is the author's."""
        kind, id = name_of(reference).removesuffix("Reference"), reference.get(f"{W}id", "")
        if known := self._marks.get((kind, id)):
            return known, []
        label = self._marks[kind, id] = note_label(mark or self._next_mark(kind))
        text, others = _joined(self._take(kind, id)[1])
        if mark and text.text.startswith(mark):
            text = text.since(len(mark)).cleaned()
        whole = StyledText.join([StyledText(label), text], " ")
        items = [text_block(Kind.FOOTNOTE, whole), *others] if text.text else others
        items = as_hidden(items) if hidden else items
        if kind == "footnote":
            return label, items
        self.endnotes += items
        return label, []

    def comment(self, reference: Element) -> list[Item]:
        element, items = self._take("comment", reference.get(f"{W}id", ""))
        text, others = _joined(items)
        if element is None or not text.text:
            return others
        author = StyledText(clean_text(element.get(f"{W}author", "")))
        return [text_block(Kind.COMMENT, StyledText.join([author, text], ": ")), *others]

    def _setting(self, kind: str, name: str) -> str | None:
        owners = (*self._sections[-1:], self._source.settings)
        return next(filter(None, (value(find(each, f"{kind}Pr"), name) for each in owners)), None)

    def _next_mark(self, kind: str) -> str:
        count = (integer(self._setting(kind, "numStart")) or 1) + self._counts[kind]
        self._counts[kind] += 1
        return numeral(count, self._setting(kind, "numFmt") or _USUAL_FORMATS[kind])

    def _take(self, kind: str, id: str) -> tuple[Element | None, list[Item]]:
        """Reads a note or a comment, the first time that it is asked for."""
        if kind not in self._stories:
            self._stories[kind] = {}, lambda _: []
            with self._source.isolating_damage():
                self._stories[kind] = self._load(kind)
        elements, read = self._stories[kind]
        if kind in self._reading or (element := elements.pop(id, None)) is None:
            return None, []
        self._reading.add(kind)
        items = read(element)
        self._reading.remove(kind)
        return element, items

    def _load(self, kind: str) -> tuple[dict[str, Element], ReadBlocks]:
        if (part := self._source.side_part(f"{kind}s")) is None:
            raise DocumentError(Code.DAMAGED, f"the document cites {kind}s, but lacks their part")
        root = load_story(part)
        elements = {each.get(f"{W}id"): each for each in root.iterchildren(W + kind)}
        return elements, self._open_story(part, root)


def _joined(items: list[Item]) -> tuple[StyledText, list[Item]]:
    """Returns the visible text as one, and the pictures, comments and hidden text beside it."""
    texts: list[StyledText] = []
    others: list[Item] = []
    for item in items:
        if not isinstance(item, Block) or item.hidden or item.kind is Kind.COMMENT:
            others.append(item)
        elif item.kind is Kind.FORMULA:
            texts.append(StyledText.of([Run(item.text, FORMULA)]))
        else:
            texts.append(item.styled)
    return StyledText.join(texts, "\n"), others
