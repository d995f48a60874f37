"""Decodes a text file, in whichever encoding it was saved."""

import codecs
import re
from typing import BinaryIO, NamedTuple

import chardet

from pagemill.errors import Code, DocumentError, Failure

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# What Windows saves in. With all of them to choose from, none is taken for its neighbour.
LEGACY = ["cp949", "cp932", "gb18030", "big5hkscs", "cp874", *(f"cp{n}" for n in range(1250, 1259))]
SAMPLE_BYTES = 20_000
MARGIN_BYTES = 16  # of ASCII on each side of other bytes, which helps to tell the language
LEAST_CONFIDENCE = 0.005  # chardet's, which is low for any short text
CONTROL_SHARE = 0.05  # of the characters; a file with more is binary
ADVICE = "save it as UTF-8"

_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NOT_ASCII = re.compile(
    rb"[\x80-\xff](?:[\x20-\x7f]{0,%d}[\x80-\xff]){0,%d}" % (2 * MARGIN_BYTES, SAMPLE_BYTES)
)
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]|\0+")  # a crash leaves a run of NULs in a log
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class DecodedText(NamedTuple):
    text: str  # with `\n` for every line end
    failure: Failure | None  # some of it is lost, or may be wrong


def read_text(file: BinaryIO) -> DecodedText:
    """Raises DocumentError for a file that is binary or blank."""
    data = file.read()
    encoding, confidence = _encoding_of(data)
    failure = None
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = data.decode(encoding, "replace")
        line = _with_newlines(error.object[: error.start].decode(encoding)).count("\n") + 1
        message = f"bytes that are not {encoding} are shown as \ufffd, the first in line {line:,}"
        failure = Failure(Code.DAMAGED, message)
    head = text[:SAMPLE_BYTES]
    if len(_CONTROL.findall(head)) > max(1, CONTROL_SHARE * len(head)):
        raise _binary(data)
    if confidence < LEAST_CONFIDENCE:
        failure = Failure(
            Code.DAMAGED, f"its encoding is unclear, and read as {encoding}; {ADVICE}"
        )
    text = _with_newlines(_TERMINAL_CODE.sub("", text.lstrip("\ufeff").replace("\0", "")))
    if not text or text.isspace():
        raise DocumentError(Code.EMPTY, "the file holds no text")
    return DecodedText(text, failure)


def _encoding_of(data: bytes) -> tuple[str, float]:
    sample = data[:SAMPLE_BYTES]
    may_be_wide = b"\0" in sample and b"\0\0\0\0" not in sample
    if not (data.startswith(_BOMS) or may_be_wide):
        sample = _not_ascii(data)
        if _is_mostly_utf_8(sample):  # chardet would take one bad byte for another encoding
            return "utf-8", 1.0
    found = chardet.detect(
        sample, include_encodings=UNICODE + LEGACY, compat_names=False, no_match_encoding=None
    )
    if not found["encoding"]:
        raise _binary(data)
    return found["encoding"].replace("ascii", "utf-8"), found["confidence"]


def _not_ascii(data: bytes) -> bytes:
    """Gathers the passages that tell encodings apart, however far into the file they begin."""
    sample = bytearray()
    for found in () if data.isascii() else _NOT_ASCII.finditer(data):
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
    message = f"not text, but binary data that begins with {data[:16]!r}"
    return DocumentError(Code.WRONG_FORMAT, message)
