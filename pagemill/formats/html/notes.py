"""Labels foot- and endnotes and their marks, and puts a footnote after the text that cites it."""

import re
from urllib.parse import unquote

from turbohtml import Element, Text

from pagemill.formats.flow.items import note_label
from pagemill.formats.html.dom import NOTE, attribute, words_of
from pagemill.formats.html.office import outermost_block
from pagemill.formats.html.page import StyledPage

# EPUB and ARIA, then Word, LibreOffice, DocBook and docutils, then Markdown tools and MediaWiki.
_FOOTNOTES = (
    r"[epub\:type~=footnote], [role=doc-footnote], div[id^=ftn], div[id^=sdfootnote], div.footnote"
    ", aside.footnote"
)
_ENDNOTES = (
    r"[epub\:type~=endnote], [epub\:type~=rearnote], [role=doc-endnote], div[id^=edn]"
    ", div[id^=sdendnote], .footnotes > ol > li, [role=doc-endnotes] > ol > li, ol.references > li"
)
_MARK = re.compile(r"[\[(]? ?(\w{1,4}|[*†‡§¶]{1,3}) ?[\]).]?")
_OTHER_ID = re.compile(r"(?:ftn|edn)[^\d.]")  # it only begins as a note's does
_BACK_LINKS = "[role=doc-backlink], .footnote-back, .footnote-backref, .mw-cite-backlink, .backrefs"


def rewrite_notes(page: StyledPage) -> None:
    document = page.document
    notes = [
        note
        for note in document.select(f"{_FOOTNOTES}, {_ENDNOTES}")
        if not note.select_one(f"{_FOOTNOTES}, {_ENDNOTES}")
        if note.tag not in ("a", "span") and not _OTHER_ID.match(attribute(note, "id"))
    ]
    for mark in document.select(r"a[epub\:type~=noteref]:not([href^='#'])"):  # in another chapter
        _write_mark(mark)
    if not notes:
        return
    citing: dict[str, list[Element]] = {}
    for link in document.select("a[href*='#']"):
        citing.setdefault(unquote(attribute(link, "href").partition("#")[2]), []).append(link)
    for note in reversed(notes):  # so that those of one paragraph end up in their order
        marks = [
            link
            for target in (note, *note.select("[id], a[name]"))
            for link in citing.pop(attribute(target, "id") or attribute(target, "name"), ())
            if note not in link.ancestors and _MARK.fullmatch(words_of(link))
        ]
        if marks and page.is_shown(marks[0]):
            _rewrite(note, marks, page)
        elif note.tag != "li":
            note.tag = NOTE


def _rewrite(note: Element, marks: list[Element], page: StyledPage) -> None:
    cited = outermost_block(marks[0])
    if cited and note.matches(_FOOTNOTES) and note not in cited.ancestors:
        cited.insert_after(note)
    mark = next(iter([_write_mark(each) for each in marks]))
    own = note.select_one(".label, a, sup")
    if own and (found := _MARK.fullmatch(words_of(own))) and found[1] == mark:
        if words_of(note).startswith(words_of(own)):
            own.extract()
    elif first := next(
        (n for n in note.descendants if isinstance(n, Text) and n.data.strip()), None
    ):
        first.data = re.sub(rf"^\s*[\[(]?{re.escape(mark)}[\]).]\s", "", first.data)
    note.remove(_BACK_LINKS)
    note.tag, note.attrs["label"] = NOTE, note_label(mark)
    page.show(note)  # a reading system shows it when its mark is touched


def _write_mark(link: Element) -> str:
    if not (found := _MARK.fullmatch(words_of(link))):
        return ""
    parent = link.parent
    is_wrapped = isinstance(parent, Element) and parent.tag == "sup"
    mark = parent if parent and is_wrapped and _MARK.fullmatch(parent.text.strip()) else link
    mark.replace_with(Text(note_label(found[1])))
    return found[1]
