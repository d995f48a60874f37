"""Decodes a text file, in whichever encoding it was saved."""

import codecs
import re
from typing import BinaryIO, NamedTuple

import chardet

from pagemill.errors import Code, DocumentError, Failure, quoted_bytes

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]  # known without a BOM by their NULs
# What Windows saves in. With all of them to choose from, none is taken for its neighbour.
LEGACY = ["cp949", "cp932", "gb18030", "big5hkscs", "cp874", *(f"cp{n}" for n in range(1250, 1259))]
# Of consoles, old Unix and old Macs. A text is read in one of these only on good evidence.
RARE = ["euc_jis_2004", "koi8-r", "cp866", "cp850", "cp437", "mac-roman", "iso8859-2", "iso8859-5"]
RARE_WEIGHT, RARE_CONFIDENCE = 0.6, 0.03
WESTERN_BONUS, WESTERN_CONFIDENCE = 0.008, 0.003  # a lone £ or ï is more likely than Ł or ď
UTF_8_SHARE = 0.1  # of the bytes beyond ASCII; by chance, fewer are in lines of valid UTF-8
UTF_8_BYTES = 6  # and at least so many
# The common letters of one script each. By chance, at most half of UTF-16's units are among them.
SCRIPTS = ["iso2022_kr", "gb2312", "big5", "shift_jis", "cp874", "cp1251", "cp1253", "cp1256"]
SCRIPT_SHARE, SCRIPT_LETTERS = 0.97, 8
SAMPLE_BYTES = 20_000
MARGIN_BYTES = 16  # of ASCII on each side of other bytes, which helps to tell the language
LEAST_CONFIDENCE = 0.005  # chardet's, which is low for any short text
CONTROL_SHARE = 0.05  # of the characters; a file with more is binary
ADVICE = "save it as UTF-8"

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_KANJI_SHIFT = re.compile(rb"\x1b\$[B@]")
_APPENDED_UTF_16 = re.compile(rb"(?<=\n)(?:\xff\xfe)?((?:[^\0\n]\0)++\n\0(?:..)*+)\Z", re.DOTALL)
_NARROW_LINE_END = "\u0a0d"  # CR LF, read as UTF-16; it is no character
_NOT_ASCII = re.compile(
    rb"[\x80-\xff](?:[\x20-\x7f]{0,%d}[\x80-\xff]){0,%d}" % (2 * MARGIN_BYTES, SAMPLE_BYTES)
)
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]|\0+")  # a crash leaves a run of NULs in a log
_CONTROL_BYTE = re.compile(rb"[\0-\x06\x0e-\x19\x1c-\x1f]")
_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-9:;?]*[A-Za-z]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\([B0])"
    r"|[^\n\x08]\x08"  # struck over, as a manual page's bold type is
)


class DecodedText(NamedTuple):
    text: str  # with `\n` for every line end
    failure: Failure | None  # some of it is lost, or may be wrong


def read_text(file: BinaryIO) -> DecodedText:
    """Raises DocumentError for a file that is binary or blank."""
    data = file.read()
    encoding, confidence = _encoding_of(data)
    text, failure = _decoded(data, encoding)
    head = text[:SAMPLE_BYTES]
    if len(_CONTROL.findall(_TERMINAL_CODE.sub("", head))) > max(1, CONTROL_SHARE * len(head)):
        raise _binary(data)
    if confidence < LEAST_CONFIDENCE:
        failure = Failure(
            Code.DAMAGED, f"its encoding is unclear, and read as {encoding}; {ADVICE}"
        )
    text = _with_newlines(_TERMINAL_CODE.sub("", text.lstrip("\ufeff").replace("\0", "")))
    if not text or text.isspace():
        raise DocumentError(Code.EMPTY, "the file holds no text")
    return DecodedText(text, failure)


def _decoded(data: bytes, encoding: str) -> DecodedText:
    """A file that several programs have added to may be in two encodings."""
    mixed = Failure(Code.DAMAGED, f"only some of it is {encoding}, so some may be wrong; {ADVICE}")
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    if not is_wide and b"\n\0" in data and (tail := _APPENDED_UTF_16.search(data)):
        head = _decoded(data[: tail.start()], encoding).text  # as PowerShell's `>>` leaves it
        return DecodedText(head + tail[1].decode("utf-16-le", "replace"), mixed)
    if encoding in LEGACY + RARE and _has_utf_8_lines(data):
        lines = data.splitlines(keepends=True)
        return DecodedText(
            "".join(x.decode("utf-8" if _is_utf_8(x) else encoding, "replace") for x in lines),
            mixed,
        )
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _with_newlines(error.object[: error.start].decode(encoding)).count("\n") + 1
        message = f"bytes that are not {encoding} are shown as \ufffd, the first in line {line:,}"
        return DecodedText(data.decode(encoding, "replace"), Failure(Code.DAMAGED, message))
    return DecodedText(text, mixed if is_wide and _NARROW_LINE_END in text else None)


def _encoding_of(data: bytes) -> tuple[str, float]:
    if declared := next((name for bom, name in _BOMS.items() if data.startswith(bom)), None):
        return declared, 1.0
    head = data[:SAMPLE_BYTES]
    if b"\0" in head and not _APPENDED_UTF_16.search(head[: head.rfind(b"\n\0") + 2]):
        found = chardet.detect(
            head, include_encodings=WIDE, compat_names=False, no_match_encoding=None
        )
        if found["encoding"]:
            return found["encoding"], found["confidence"]
    if wide := _utf_16_of_one_script(head):
        return wide, 1.0
    if data.isascii():
        return "iso2022_jp_2" if _KANJI_SHIFT.search(data) else "utf-8", 1.0
    sample = _not_ascii(data)
    if _is_mostly_utf_8(sample):  # chardet would take one bad byte for another encoding
        return "utf-8", 1.0
    if _has_utf_8_lines(sample):
        sample = b"\n".join(line for line in sample.splitlines() if not _is_utf_8(line))
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=LEGACY + RARE,
        compat_names=False,
        no_match_encoding=None,
    )
    scores = {
        g["encoding"]: _score(g["encoding"], g["confidence"]) for g in guesses if g["encoding"]
    }
    if not scores:
        raise _binary(data)
    return max(scores.items(), key=lambda each: each[1])


def _utf_16_of_one_script(head: bytes) -> str | None:
    """With next to no ASCII it has too few NULs for chardet, but other bytes that no text has."""
    if len(head) % 2 or len(head) < 2 * SCRIPT_LETTERS or not _CONTROL_BYTE.search(head):
        return None
    for encoding in ("utf-16-le", "utf-16-be"):
        text = "".join(head.decode(encoding, "replace").split())
        letters = "".join(filter(str.isprintable, text))
        for script in SCRIPTS if len(set(letters)) >= SCRIPT_LETTERS else ():
            if len(letters.encode(script, "ignore").decode(script)) >= SCRIPT_SHARE * len(text):
                return encoding
    return None


def _score(encoding: str, confidence: float) -> float:
    if encoding in RARE:
        return confidence * RARE_WEIGHT if confidence >= RARE_CONFIDENCE else 0.0
    is_western = encoding == "cp1252" and confidence >= WESTERN_CONFIDENCE
    return confidence + WESTERN_BONUS * is_western


def _has_utf_8_lines(data: bytes) -> bool:
    valid = _high_bytes(b"".join(line for line in data.splitlines() if _is_utf_8(line)))
    return valid >= max(UTF_8_BYTES, UTF_8_SHARE * _high_bytes(data))


def _high_bytes(data: bytes) -> int:
    return len(data.translate(None, bytes(range(0x80))))


def _is_utf_8(line: bytes) -> bool:
    return line.isascii() or len(line.decode("utf-8", "ignore").encode()) == len(line)


def _not_ascii(data: bytes) -> bytes:
    """Gathers the passages that tell encodings apart, however far into the file they begin."""
    sample = bytearray()
    for found in _NOT_ASCII.finditer(data):
        before = data[max(0, found.start() - MARGIN_BYTES) : found.start()]
        after = data[found.end() : found.end() + MARGIN_BYTES]
        sample += re.split(rb"[^\x20-\x7e]", before)[-1] + found[0]
        sample += re.split(rb"[^\x20-\x7e]", after)[0]
        if len(sample) > SAMPLE_BYTES:
            break
        sample += b"\n"
    return bytes(sample)


def _is_mostly_utf_8(sample: bytes) -> bool:
    valid = sample.decode("utf-8", "ignore")
    bad_bytes = len(sample) - len(valid.encode())
    return sum(not character.isascii() for character in valid) >= 2 * bad_bytes


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _binary(data: bytes) -> DocumentError:
    message = f"not text, but binary data that begins with {quoted_bytes(data[:16])}"
    return DocumentError(Code.WRONG_FORMAT, message)
