"""Decodes the text of mail, whose declared charset is often missing, too narrow or wrong."""

import codecs
import io
import re
from functools import lru_cache

import webencodings

from pagemill.errors import DocumentError
from pagemill.formats.text.encoding import read_text

BAD_SHARE = 0.1  # of the characters beyond ASCII; with more, the declared charset is wrong

_KOREAN_SHIFT = b"\x1b$)C"  # ISO-2022-KR states it once in a message, so a header may lack it
_CODE_PAGES = {
    **{1200: "utf-16le", 10000: "macintosh", 20127: "ascii", 20866: "koi8-r", 21866: "koi8-u"},
    **{20932: "euc-jp", 51932: "euc-jp", 20949: "euc-kr", 51949: "euc-kr", 50225: "iso-2022-kr"},
    **{936: "gbk", 51936: "gbk", 52936: "hz", 54936: "gb18030", 65000: "utf-7", 65001: "utf-8"},
    **dict.fromkeys((50220, 50221, 50222), "iso-2022-jp"),
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 16)},
}
_WIDE_CHARACTER = re.compile("[\u0800-\U0010ffff]")
_NOT_WESTERN = re.compile(rb"[\xa1-\xff]{4}")
_COMMON_KOREAN = re.compile(rb"(?:[\0-\x7f]|[\xa1-\xa3\xb0-\xc8][\xa1-\xfe])++")  # and signs


def charset_of(code_page: int | None) -> str:
    return _CODE_PAGES.get(code_page, f"cp{code_page}") if code_page else ""


def decoded(data: bytes, charset: str = "") -> str:
    """Never raises. Bytes that fit no charset become U+FFFD."""
    codec = _codec(charset)
    if codec == "iso2022_kr" or _KOREAN_SHIFT in data:
        codec, data = ("iso2022_kr", _KOREAN_SHIFT + data) if data.isascii() else ("cp949", data)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if data.isascii() and (codec or b"\x1b$" not in data):
        return data.decode(codec or "ascii", "replace")
    if (text := _as_utf_8(data)) and (codec != "cp949" or _WIDE_CHARACTER.search(text)):
        return text  # but a few Korean syllables, such as 책, are valid UTF-8 by chance
    if not codec or (codec == "cp1252" and _NOT_WESTERN.search(data)):  # many programs' default
        return _detected(data)
    text = data.decode(codec, "replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    is_cut = text.find("\ufffd") == len(text) - 1 and beyond_ascii > 1
    return text if is_cut or text.count("\ufffd") <= BAD_SHARE * beyond_ascii else _detected(data)


@lru_cache
def _codec(charset: str) -> str:
    """The codec that browsers take for a label, which is as a rule a superset of the one named."""
    label = charset.strip(" \"'").partition("*")[0].removeprefix("x-")  # after `*`, a language
    known = webencodings.lookup(label) if label.isascii() else None
    name = known.codec_info.name if known and known.name != "replacement" else label
    try:
        b"a".decode(name, "replace")  # refuses codecs that are not for text, such as `zlib`
    except (LookupError, ValueError):
        return ""
    name = codecs.lookup(name).name
    return {"iso2022_jp": "iso2022_jp_ext", "gbk": "gb18030", "euc_kr": "cp949"}.get(name, name)


def _as_utf_8(data: bytes) -> str | None:
    try:
        return data.decode("utf-8-sig") if not data.isascii() else None
    except UnicodeDecodeError:
        return None


def _detected(data: bytes) -> str:
    if _COMMON_KOREAN.fullmatch(data):  # a name is too short to detect by statistics
        return data.decode("cp949", "replace")
    try:
        return read_text(io.BytesIO(data)).text
    except DocumentError:
        return data.decode("cp1252", "replace")
