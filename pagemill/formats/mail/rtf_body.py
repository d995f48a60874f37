"""Outlook's compressed RTF body, which as a rule only wraps the HTML that the sender wrote."""

import re
from typing import NamedTuple

from pagemill.formats.mail.charsets import charset_of, decoded
from pagemill.formats.mail.message import Body

_TOKEN = re.compile(
    rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2})+)|\\(.)|([{}])|([^\\{}\r\n]+)", re.S
)
_FONT = re.compile(rb"\\f(\d{1,10})(?:\\[a-z]+\d* ?)*?\\fcharset(\d{1,3})")
_FONT_CODE_PAGES = {
    **{128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258},
    **{177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250},
}
_SIGNS = {
    **{b"par": "\n", b"line": "\n", b"tab": "\t", b"emdash": "—", b"endash": "–", b"bullet": "•"},
    **{b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”"},
    **{b"~": "\xa0", b"_": "-", b"\n": "\n", b"\r": "\n"},
}
_NO_TEXT = (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext", b"listtext")


class _Group(NamedTuple):
    code_page: int
    is_skipped: bool = False
    is_rtf_only: bool = False  # `\htmlrtf`: it stands for markup, and was not in the HTML
    fallbacks: int = 1  # the characters after a `\u`, for programs that do not know it


def rtf_body(rtf: bytes) -> Body:
    head = rtf[:200]
    if b"\\fromhtml" in head:
        return Body("html", _encapsulated(rtf))
    if b"\\fromtext" in head:
        return Body("plain", _encapsulated(rtf))
    return Body("rtf", rtf.rstrip(b"\0").decode("latin-1"))


def _encapsulated(rtf: bytes) -> str:
    """Follows [MS-OXRTFEX]."""
    declared = re.search(rb"\\ansicpg(\d{1,5})", rtf[:200])
    default = int(declared[1]) if declared else 1252
    fonts = {int(n): _FONT_CODE_PAGES.get(int(own), default) for n, own in _FONT.findall(rtf)}
    group, outer, text, to_skip = _Group(default), list[_Group](), _Text(), 0
    for word, number, escaped, sign, brace, plain in _TOKEN.findall(rtf):
        is_shown = not (group.is_skipped or group.is_rtf_only)
        if brace == b"{":
            outer.append(group)
        elif brace:
            group, to_skip = outer.pop() if outer else group, 0
        elif plain or escaped or sign in (b"\\", b"{", b"}"):
            data = plain or sign or bytes.fromhex(escaped.replace(b"\\'", b"").decode())
            if is_shown:
                text.add_bytes(data[to_skip:], group.code_page)
            to_skip = max(0, to_skip - len(data))
        elif sign == b"*" or word in _NO_TEXT:
            group = group._replace(is_skipped=True)
        elif word == b"htmltag":
            group = _Group(default, fallbacks=group.fallbacks)
        elif word == b"htmlrtf":
            group = group._replace(is_rtf_only=number != b"0")
        elif word == b"f" and number:
            group = group._replace(code_page=fonts.get(int(number), default))
        elif word == b"uc" and number:
            group = group._replace(fallbacks=max(0, int(number)))
        elif word == b"u" and number:
            text.add(chr(int(number) & 0xFFFF) * is_shown)
            to_skip = group.fallbacks
        elif is_shown and (word or sign) in _SIGNS:
            text.add(_SIGNS[word or sign])
    return text.whole()


class _Text:
    """Decodes bytes late, since the two of one character may be two tokens."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._waiting, self._code_page = bytearray(), 0

    def add_bytes(self, data: bytes, code_page: int) -> None:
        if code_page != self._code_page:
            self.add("")
        self._waiting += data
        self._code_page = code_page

    def add(self, text: str) -> None:
        if self._waiting:
            self._pieces.append(decoded(bytes(self._waiting), charset_of(self._code_page)))
            self._waiting.clear()
        self._pieces.append(text)

    def whole(self) -> str:
        self.add("")
        pairs = "".join(self._pieces).encode("utf-16", "surrogatepass")
        return pairs.decode("utf-16", "replace").replace("\0", "")
