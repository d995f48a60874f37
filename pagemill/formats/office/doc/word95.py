"""Reads Word 6 and Word 95 files, of which office-oxide gives the text and anydoc nothing."""

from collections.abc import Iterator

from pagemill.document import Run
from pagemill.errors import Code, Failure
from pagemill.formats.flow.items import Item, paragraph
from pagemill.formats.flow.reader import Flow
from pagemill.formats.office.compound import compound_file
from pagemill.formats.office.doc.file import PAGE, page_entries
from pagemill.formats.office.libraries import oxide_model
from pagemill.formats.office.office_art import integer
from pagemill.formats.office.oxide_items import text_items

_DELETED, _HIDDEN = 65, 92
# The operands of the modifiers up to `_HIDDEN`, which are stored in order. Others state their size.
_OPERAND_BYTES = {69: 2, 70: 4, 72: 2, 73: 3, 80: 2, 83: 0} | dict.fromkeys(
    (65, 66, 67, 71, 75, *range(85, 93)), 1
)
_CHARACTER_PAGES, _FIRST_PAGE, _PAGE_COUNT = 0xB8, 0x18A, 0x18E  # places in the header
_WIDE = 0x1000  # among the header's flags
_ONLY_TEXT = Failure(
    Code.UNSUPPORTED,
    "of a Word 6 or Word 95 file only the text is read, with no list numbers, pictures or styles; "
    "save it as .docx",
)


def read_word95(main: bytes) -> Flow:
    shown, hidden = bytearray(main), list[Item]()
    encoding = "utf-16-le" if integer(main, 0x0A, 2) & _WIDE else "cp1252"
    for start, end, modifier in _unseen_ranges(main):
        stored = main[start:end]
        # Control characters stay, since they end paragraphs, cells and fields.
        shown[start:end] = bytes(byte if byte < 0x20 else 0x1F for byte in stored)
        if modifier == _HIDDEN:
            hidden += paragraph([Run(stored.decode(encoding, "replace"))], hidden=True)
    model = oxide_model(compound_file({"WordDocument": bytes(shown)}), "doc")
    items = [item for section in model.sections for item in text_items(section.elements)]
    return Flow([*items, *hidden], omitted=_ONLY_TEXT)


def _unseen_ranges(main: bytes) -> Iterator[tuple[int, int, int]]:
    place, size = integer(main, _CHARACTER_PAGES), integer(main, _CHARACTER_PAGES + 4)
    table = main[place : place + size]
    listed = range(len(table) - 2 * ((len(table) - 4) // 6), len(table), 2)
    # Word may list only the first pages, and then the others follow them.
    numbers, first = {integer(table, each, 2) for each in listed}, integer(main, _FIRST_PAGE, 2)
    if len(numbers) < (count := integer(main, _PAGE_COUNT, 2)):
        numbers.update(range(first, first + count))
    for number in sorted(numbers):
        page = main[number * PAGE : (number + 1) * PAGE]
        for start, end, (offset,) in page_entries(page, 1):
            stored = page[2 * offset + 1 :][: integer(page, 2 * offset, 1) if offset else 0]
            if modifier := next(_unseen_modifiers(stored), None):
                yield start, end, modifier


def _unseen_modifiers(stored: bytes) -> Iterator[int]:
    place = 0
    while place + 1 < len(stored) and (modifier := stored[place]) <= _HIDDEN:
        if modifier in (_DELETED, _HIDDEN) and stored[place + 1] & 1:
            yield modifier
        place += 1 + _OPERAND_BYTES.get(modifier, 1 + stored[place + 1])
