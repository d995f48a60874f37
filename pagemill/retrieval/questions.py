"""Reads the questions of `pagemill eval` from CSV or JSON Lines."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from pagemill.config import StrPath
from pagemill.errors import DocumentError, UsageError
from pagemill.formats.text.encoding import read_text
from pagemill.sources.storage import locate, storage_errors

_NAMES = {"query": "question", "질문": "question", "파일": "file", "인용": "quote"}
_NAMES |= dict.fromkeys(("path", "filename", "file name", "file_name", "파일명"), "file")
_PAGE_COLUMN = re.compile(
    r"(?:(?:answer|evidence|source|pdf|정답)[ _])?"
    r"(?:page|slide|페이지|쪽)(?:s|\(s\))?[ _]?(?:numbers?|no\.?|#|번호)?"
)
_RANGE = re.compile(r"(\d+)(?:\.0)?(?:[-–~](\d+))?")
_PAGE_WORDS = re.compile(r"(?i)pages?|slides?|pp?\.?|페이지|쪽|[\[\],;/|]")


class Question(Struct, frozen=True):
    line: int
    id: Any
    text: str
    file: str
    pages: tuple[tuple[int, int], ...]  # ranges; with none, any page of the file answers
    quote: str  # words that the answering chunk holds, if given


def read_questions(path: StrPath) -> tuple[list[Question], list[str]]:
    """Returns the questions, and a message for each line that holds none."""
    fs, name = locate(path)
    with storage_errors(f"read {path}"):
        if not fs.isfile(name):
            raise UsageError(f"there is no file {path}")
        data = fs.cat_file(name)
    try:
        text = read_text(io.BytesIO(data)).text
        rows = list(_json_rows(text) if text.lstrip().startswith("{") else _csv_rows(text))
    except (DocumentError, ValueError, csv.Error) as error:
        raise UsageError(f"cannot read the questions in {path}: {error}") from None
    questions, problems = [], []
    for line, row in rows:
        try:
            questions.append(_question(line, row))
        except ValueError as error:
            problems.append(f"{path}, line {line}, is left out: {error}")
    if not (questions or problems):
        raise UsageError(f"{path} holds no questions")
    return questions, problems


def _json_rows(text: str) -> Iterator[tuple[int, Any]]:
    for line, encoded in enumerate(io.StringIO(text, newline=None), 1):
        if encoded.strip():
            try:
                yield line, json.loads(encoded)
            except ValueError:
                yield line, None


def _csv_rows(text: str) -> Iterator[tuple[int, Any]]:
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        header = next((row for row in reader if "question" in map(_column, row)), None)
        if header and len(header) > 1:
            for row in filter(lambda row: "".join(row).strip(), reader):
                extra = [cell for cell in row[len(header) :] if cell.strip()]
                if extra and _column(header[-1]) == "pages":  # `3,4`, typed without quotes
                    row, extra = [*row[: len(header) - 1], " ".join(row[len(header) - 1 :])], []
                yield reader.line_num, None if extra else dict(zip(header, row, strict=False))
            return
    raise ValueError("give CSV with the columns `question`, `file` and `pages`, or JSON Lines")


def _column(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip().lower())
    return "pages" if _PAGE_COLUMN.fullmatch(name) else _NAMES.get(name, name)


def _question(line: int, row: Any) -> Question:
    if not isinstance(row, Mapping):
        raise ValueError("it is no JSON object, or has more cells than the header")
    names = sorted(row, key=lambda name: _column(name) == name.strip().lower())  # our own win
    fields = {_column(name): row[name] for name in names if row[name] is not None}
    text, file, pages, quote = (
        str(fields.get(name, "")).strip() for name in ("question", "file", "pages", "quote")
    )
    if not (text and file):
        raise ValueError(f"it has no `{'file' if text else 'question'}`")
    return Question(line, fields.get("id", line), text, file, _pages(pages), quote)


def _pages(text: str) -> tuple[tuple[int, int], ...]:
    ranges = []
    for word in re.sub(r"\s*([-–~])\s*", r"\1", _PAGE_WORDS.sub(" ", text)).split():
        found = _RANGE.fullmatch(word.strip("'"))
        if not found or not 0 < int(found[1]) <= int(found[2] or found[1]):
            raise ValueError(f"`pages` must count from 1, as in `3`, `3-5` or `3;7`, not `{text}`")
        ranges.append((int(found[1]), int(found[2] or found[1])))
    return tuple(ranges)
