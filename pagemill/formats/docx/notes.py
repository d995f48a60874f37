"""Numbers footnotes and endnotes as they are cited, and makes blocks of them and of comments."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from pagemill.document import Block, Kind
from pagemill.errors import Code, DocumentError
from pagemill.formats.docx.markup import W, find, integer, load, load_story, tags, value
from pagemill.formats.docx.source import Source
from pagemill.formats.flow.items import Item, as_hidden, note_label
from pagemill.formats.flow.notes import comment, folded
from pagemill.formats.flow.numbering import numeral
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import Element, name_of

ReadBlocks = Callable[[Element], list[Item]]
_USUAL_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}
_CITING = tags("footnoteReference endnoteReference commentReference")
_NO_RULE = (None, "normal")  # the other types of note are the lines above the notes of a page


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
        items = self._take(kind, id)[1]
        if mark and items and isinstance(first := items[0], Block) and first.text.startswith(mark):
            items[0] = first.with_text(first.styled.since(len(mark)).cleaned())
        items = folded(items, Kind.FOOTNOTE, label)
        items = as_hidden(items) if hidden else items
        if kind == "footnote":
            return label, items
        self.endnotes += items
        return label, []

    def comment(self, reference: Element) -> list[Item]:
        element, items = self._take("comment", reference.get(f"{W}id", ""))
        return [] if element is None else comment(items, element.get(f"{W}author", ""))

    def uncited(self) -> list[Item]:
        """Word shows none of these. Those that deleted text cites are deleted with it."""
        main, items, cited = self._source.main, list[Item](), None
        for kind in (*_USUAL_FORMATS, "comment"):
            if kind not in self._stories and self._source.side_part(f"{kind}s"):
                with suppress(DocumentError):  # no text that is shown depends on it
                    self._stories[kind] = self._load(kind)
            elements = self._stories[kind][0] if kind in self._stories else {}
            for id in [id for id, each in elements.items() if each.get(f"{W}type") in _NO_RULE]:
                if cited is None:
                    cited = {(each.tag, each.get(f"{W}id")) for each in load(main).iter(*_CITING)}
                if (f"{W}{kind}Reference", id) not in cited:
                    own = Kind.COMMENT if kind == "comment" else Kind.FOOTNOTE
                    items += folded(self._take(kind, id)[1], own)
        return as_hidden(items)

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
