"""The items of a text with no pages, in reading order: blocks, and pictures that are not loaded."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from pagemill.document import WHOLE_PAGE, Block, Kind, Reason, Region, Run, Style, StyledText
from pagemill.formats.pictures.content import PictureContent
from pagemill.formats.reader import ImageFile, OcrRegion
from pagemill.layout.text import LOWERED, RAISED, SCRIPTABLE

TINY = 1.5  # points; smaller type cannot be read
LONGEST_STYLED_HEADING = 300  # characters; contracts set whole clauses in a heading's style

FORMULA: frozenset[Style] = frozenset({"formula"})
_SCRIPTS: dict[Style, dict[int, int]] = {"raised": RAISED, "lowered": LOWERED}
_SCRIPTABLE = frozenset(f"{SCRIPTABLE} ")


class Picture(NamedTuple):
    load: Callable[[], PictureContent]  # as a rule, a `partial` of `read_picture`
    alt: str = ""
    hidden: bool = False


Item = Block | Picture


def paragraph(
    runs: Iterable[Run],
    kind: Kind = Kind.PARAGRAPH,
    level: int | None = None,
    *,
    label: str = "",
    hidden: bool = False,
    font_size: float | None = None,
) -> list[Block]:
    """Makes one block, or none if there is no text. `label` is a list's or a heading's number.

    `font_size`, in points, is only a cue for `infer_headings`.
    """
    text = StyledText.of(map(_with_script_forms, runs)).cleaned()
    if not text.text:
        return []
    if kind is Kind.PARAGRAPH and not label and text.runs == (Run(text.text, FORMULA),):
        return [Block(Kind.FORMULA, text.text, hidden=hidden)]
    if label:
        text = StyledText.of([Run(f"{label} "), *text.all_runs]).cleaned()
    if kind is Kind.HEADING:  # its type is bold for being a heading
        text = text.respelled(text.text.replace("\n", " ")).without("bold")
    return [Block(kind, "", level=level, font_size=font_size, hidden=hidden).with_text(text)]


def note_label(mark: str) -> str:
    """What stands in the text for a footnote or an endnote, and begins the note itself."""
    return f"[{mark}]"


def as_hidden(items: Iterable[Item]) -> list[Item]:
    return [
        item._replace(hidden=True) if isinstance(item, Picture) else replace(item, hidden=True)
        for item in items
    ]


def is_code(item: Item) -> bool:
    return isinstance(item, Block) and item.kind is Kind.CODE and not item.hidden


def with_code_joined(items: Iterable[Item]) -> Iterator[Item]:
    """In a word processor, each line of a listing is a paragraph."""
    for is_listing, group in groupby(items, is_code):
        if not is_listing:
            yield from (item for item in group if not isinstance(item, Block) or item.text)
            continue
        text = "\n".join(each.text for each in group if isinstance(each, Block))
        lines = (line.rstrip() for line in text.replace("\xa0", " ").split("\n"))
        if text := "\n".join(lines).strip("\n"):
            yield Block(Kind.CODE, text)


def loaded(picture: Picture, page: int, files: dict[str, ImageFile]) -> list[Block | OcrRegion]:
    """Returns the picture's figure, own text and region, and adds the file to keep to `files`."""
    content = picture.load()
    if content == PictureContent() and not picture.alt:
        return []
    if content.file:
        files[content.file.path] = content.file
    image = content.file.path if content.file else None
    found: list[Block | OcrRegion] = [Block(Kind.FIGURE, picture.alt, image=image)]
    if content.text:
        found.append(Block(Kind.PARAGRAPH, content.text))
    if content.outcome:
        region = Region(page, WHOLE_PAGE, Reason.PICTURE, content.outcome, error=content.error)
        found.append(OcrRegion(region, 0, content.image, inset=True))
    return [replace(each, hidden=True) for each in found] if picture.hidden else found


def _with_script_forms(run: Run) -> Run:
    """Or 10³ would read 103 in a chunk. Letters, as in `2nd`, stay."""
    for style, forms in _SCRIPTS.items() if run.styles else ():
        if style in run.styles and _SCRIPTABLE.issuperset(run.text):
            return replace(run, text=run.text.translate(forms))
    return run
