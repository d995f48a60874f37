"""Rewrites an RTF file for anydoc: with marks, its stories at the end, and no deleted text."""

import re
from dataclasses import replace

from pagemill.formats.office.marks import End, Mark, Marks, Story, StoryKind, StoryStart
from pagemill.formats.office.rtf import syntax
from pagemill.formats.office.rtf.state import Output, State, Tables
from pagemill.formats.ooxml.symbol_fonts import with_symbols


def _words(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


_STORIES = {
    **dict.fromkeys(_words("header headerl headerr headerf"), StoryKind.HEADER),
    **dict.fromkeys(_words("footer footerl footerr footerf"), StoryKind.FOOTER),
    **dict.fromkeys(_words("shptxt dptxbxtext"), StoryKind.BOX),
    **dict.fromkeys(_words("listtext pntext"), StoryKind.LABEL),
    b"footnote": StoryKind.FOOTNOTE,
    b"annotation": StoryKind.COMMENT,
    b"atnauthor": StoryKind.AUTHOR,
}
_COPIED = _words("fonttbl colortbl stylesheet listtable listoverridetable fldinst pn pict mmath")
_DROPPED = _words("info nonshppict shprslt nonesttables xe tc sn ftnsep ftnsepc aftnsep aftnsepc")
_OPENED = _words("shppict shpinst shpgrp do object result sp sv ud nesttableprops")
_CHARACTERS = _words(
    "u tab line emdash endash lquote rquote ldblquote rdblquote bullet enspace emspace qmspace"
)
_DOUBLE_BYTE = re.compile(rb"\\ansicpg9(?:32|36|49|50)")  # the code page
_UNICODE = re.compile(rb"\\u-?\d+ ")
_DRAWING = re.compile(rb"\\(?:shp|do|background)\b")
_CELL_SHADING = re.compile(rb"\\(?:cl|tr|tscell)(?:cbpat|shdng|pct|bg)")
_PROPERTY = re.compile(rb"\s*\{\\sn (\w+)\s*\}\s*\{\\sv ?(1\})?")
_ENDNOTE = re.compile(rb"[^{}]*\\ftnalt")
_RARE_BITMAP = re.compile(rb"\\(?:dibitmap|wbitmap|macpict|pmmetafile)\d*")
_SYMBOL = re.compile(rb'SYMBOL (\d{1,3}) [^"]*"([\w ]+)"[^{}]*\}+\s*\{\\fldrslt(?:\\\w+ ?)*\}')


class MarkedRtf:
    def __init__(self, data: bytes, marks: Marks) -> None:
        self._data, self._marks = data, marks
        self._outputs = [Output([b"{\\rtf1 "], is_body=True)]
        self._states = [State(self._outputs[0])]
        self._tables = Tables(bool(_DRAWING.search(data)), bool(_CELL_SHADING.search(data)))
        self._is_note_numbered = self._has_spare_brace = False
        self._last_paragraph = data.rfind(b"\\par")
        self.objects = 0
        place = data.index(b"{") + 1
        while self._states and (token := syntax.TOKEN.search(data, place)):
            place = self._read(token)
        self.is_complete = not self._states or self._has_spare_brace
        while self._states:
            self._close()

    def __bytes__(self) -> bytes:
        return b"".join([*(piece for each in self._outputs for piece in each.pieces), b"}"])

    def _read(self, token: re.Match[bytes]) -> int:
        """Returns where to go on."""
        word, sign, state = token["word"], token["sign"], self._states[-1]
        if token["open"]:
            return self._open(token)
        if word == b"bin":
            return token.end() + max(0, int(token["number"] or 0))
        if word:
            self._control(word, token["number"])
        elif sign == b"{":
            self._push(replace(state))
        elif sign == b"}":
            if self._states[1:] or token.end() > self._last_paragraph:
                self._close()
            else:
                self._has_spare_brace = True
        elif sign:
            if sign != b"\\*":  # which anydoc obeys even in the middle of a group
                self._control(b"par", None)
        elif text := token[0].translate(None, b"\r\n"):
            self._text(text, state)
        return token.end()

    def _text(self, text: bytes, state: State) -> None:
        if state.output.look or text.strip():
            is_fallback = _UNICODE.fullmatch(state.output.pieces[-1])
            is_western = state.font in self._tables.western_fonts and not is_fallback
            self._write(syntax.with_western_bytes(text) if is_western else text)
        elif not state.deleted:  # between a cell and the end of its row, a mark would be a cell
            state.output.pieces.append(text)

    def _push(self, state: State) -> None:
        self._states.append(state)
        state.output.pieces.append(b"{")

    def _close(self) -> None:
        state = self._states[-1]
        if len(self._states) == 1 or self._states[-2].output is not state.output:
            self._end(End(state.role, state.list_depth), b"\\pard\\par ")
        self._states.pop()
        if self._states:
            state.output.pieces.append(b"}")

    def _open(self, token: re.Match[bytes]) -> int:
        word, state, inside = token["word"], self._states[-1], token.end()
        if word in _STORIES and not state.deleted:
            self._open_story(_STORIES[word], inside)
        elif word == b"sp":
            return self._shape_property(inside)
        elif word == b"upr":  # the same text twice, of which the second has all characters
            self._push(replace(state))
            return syntax.group_end(self._data, self._data.find(b"{", inside) + 1 or inside)
        elif word in _OPENED:
            self.objects += word == b"object" and not state.deleted
            self._push(replace(state, edges=[] if word == b"nesttableprops" else state.edges))
        elif word in _COPIED or word in _DROPPED or word in _STORIES or token["optional"]:
            end = syntax.group_end(self._data, inside)
            if word in _COPIED:
                self._copy(word, token.start(), end)
            return end
        else:
            self._push(replace(state))
            return self._data.index(b"\\", token.start())
        return inside

    def _copy(self, word: bytes, start: int, end: int) -> None:
        group, state = self._data[start:end], self._states[-1]
        if word == b"mmath":  # without its picture, which anydoc would give too
            cut = group.find(b"{\\mmathPict")
            self._write(
                group if cut < 0 else group[:cut] + group[syntax.group_end(group, cut + 1) :]
            )
            return
        if word == b"pict":
            # anydoc would drop such a bitmap. As a PNG it is at least reported as undecodable.
            self._write(_RARE_BITMAP.sub(rb"\\pngblip", group))
            return
        state.output.pieces.append(group)
        if word == b"fonttbl":
            self._tables.symbol_fonts = syntax.symbol_fonts(group)
            if _DOUBLE_BYTE.search(self._data, 0, start):  # anydoc would use it for them too
                self._tables.western_fonts = syntax.western_fonts(group)
            self._control(b"f", b"%d" % self._tables.default_font)
        elif word == b"colortbl":
            self._tables.colours = syntax.colours(group)
        elif word == b"stylesheet":
            self._tables.roles = syntax.style_roles(group)
        elif (at := group.find(b"SYMBOL ")) > 0 and (sign := _SYMBOL.match(self._data, start + at)):
            self._mark(with_symbols(chr(0xF000 + int(sign[1])), sign[2].decode()))

    def _shape_property(self, inside: int) -> int:
        found = _PROPERTY.match(self._data, inside)
        name, state = found[1] if found else b"", self._states[-1]
        if name == b"pib":
            self._push(replace(state))
        elif name == b"gtextUNICODE" and not state.deleted:  # WordArt
            self._open_story(StoryKind.BOX, inside)
        else:
            state.hidden |= bool(found and name == b"fHidden" and found[2])
            return syntax.group_end(self._data, inside)
        return inside

    def _open_story(self, kind: StoryKind, inside: int) -> None:
        if kind is StoryKind.FOOTNOTE and _ENDNOTE.match(self._data, inside):
            kind = StoryKind.ENDNOTE
        story, outer = Story(len(self._outputs), kind, self._is_note_numbered), self._states[-1]
        if kind not in (StoryKind.HEADER, StoryKind.FOOTER):
            self._mark(story)
        start = self._marks.text_of(StoryStart(story)).encode()
        self._outputs.append(Output([b"\\pard\\plain %s\\par " % start]))
        self._push(State(self._outputs[-1], outer.font, outer.fallback))
        self._outputs[-1].pieces.append(b"\\f%d\\uc%d " % (outer.font, outer.fallback))

    def _control(self, word: bytes, digits: bytes | None) -> None:
        state, number = self._states[-1], int(digits or 1)
        text = b"\\%s%s " % (word, digits or b"")
        if word in _CHARACTERS:
            self._write(text)
        elif word in (b"par", b"sect", b"cell", b"nestcell", b"nestrow"):
            self._end_paragraph(word, state)
        elif state.edges is not None:
            state.edges += [number] if word == b"cellx" else []
        elif word in (b"intbl", b"itap"):
            state.table_depth = number if word == b"itap" else max(1, state.table_depth)
            # A note in a cell may say that it is in a table, which it would then never leave.
            if number and (state.output.is_body or state.output.has_rows):
                state.output.pieces.append(b"\\intbl ")
        else:
            state.obey(word, number, self._tables)
            self._is_note_numbered |= word == b"chftn"
            # anydoc keeps the font, and so the code page, that `\plain` resets.
            state.output.pieces.append(b"\\plain\\f%d " % state.font if word == b"plain" else text)

    def _end_paragraph(self, word: bytes, state: State) -> None:
        end = End(state.role, state.list_depth, max(0, state.table_depth - 1))
        if word == b"nestcell":
            self._end(end._replace(nesting=end.nesting or 1, closes="cell"), b"\\intbl\\par ")
        elif word == b"nestrow":
            row = End(nesting=end.nesting or 1, closes="row", edges=tuple(state.edges or ()))
            self._end(row, b"\\intbl\\par ")
        elif word == b"cell":
            self._end(end._replace(nesting=0), b"\\cell ")
        elif not state.deleted:
            self._end(end, b"\\par ")

    def _end(self, end: End, control: bytes) -> None:
        output = self._states[-1].output
        output.pieces += [self._marks.text_of(end).encode(), control]
        output.look = None

    def _mark(self, mark: Mark) -> None:
        self._write(self._marks.text_of(mark).encode())

    def _write(self, text: bytes) -> None:
        state = self._states[-1]
        if state.deleted:
            return
        look = state.look(self._tables)
        if look != state.output.look:
            state.output.look = look
            state.output.pieces.append(self._marks.text_of(look).encode())
        state.output.pieces.append(text)
        self._is_note_numbered &= not text.strip()
