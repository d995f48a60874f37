import struct

import pytest

from pagemill.errors import Code, DocumentError
from pagemill.formats.office.doc.formatting import Properties, Sprm, blends_in
from pagemill.formats.office.documents import DocReader
from tests.formats.office import files
from tests.formats.ole import compound_file

WORD_95, WORD_97 = (0xA5DC, 104), (0xA5EC, 193)


def header(version, flags=0):
    main = bytearray(2048)
    struct.pack_into("<HH2xH2xH", main, 0, *version, 0x409, flags)
    return main


def read(main):
    return files.parts(DocReader, compound_file({"WordDocument": bytes(main)}))[0]


def test_word_95_gives_its_text_without_what_is_hidden_or_deleted():
    main, runs = header(WORD_95), (b"The caf\xe9 is ", b"secretly ", b"never ", b"open.\r")
    text = b"".join(runs)
    main[0x300 : 0x300 + len(text)] = text
    struct.pack_into("<II", main, 0x18, 0x300, 0x300 + len(text))
    struct.pack_into("<I", main, 0x34, len(text))
    struct.pack_into("<H2xH", main, 0x18A, 2, 1)  # one page of properties, the third
    edges = [0x300 + len(b"".join(runs[:count])) for count in range(5)]
    struct.pack_into("<5I4B", main, 1024, *edges, 0, 100, 110, 0)
    main[1224:1229], main[1244:1247], main[1535] = b"\x04\x55\x01\x5c\x01", b"\x02\x41\x01", 4
    part = read(main)
    assert (files.texts(part), files.hidden(part)) == (["The café is open."], ["secretly"])
    assert "Word 95" in part.omitted.message


@pytest.mark.parametrize("version", [WORD_95, WORD_97])
def test_password_is_reported(version):
    with pytest.raises(DocumentError, match="password") as error:
        read(header(version, 0x100))
    assert error.value.code == Code.ENCRYPTED


def test_file_without_its_tables_is_damaged():
    with pytest.raises(DocumentError) as error:
        read(header(WORD_97))
    assert error.value.code == Code.DAMAGED


@pytest.mark.parametrize(
    ("properties", "is_hidden"),
    [
        ({Sprm.HIGHLIGHT: b"\x01"}, True),
        ({Sprm.COLOUR: b"\xfd\xfd\xfd\0"}, True),
        ({Sprm.COLOUR: b"\xff\xff\xff\0", Sprm.HIGHLIGHT: b"\x01"}, False),
        ({Sprm.PALETTE_COLOUR: b"\x06", Sprm.HIGHLIGHT: b"\x01"}, False),
        ({Sprm.HIGHLIGHT: b"\x07"}, False),
    ],
)
def test_text_blends_with_a_black_highlight_or_the_page(properties, is_hidden):
    assert blends_in(Properties(properties), is_bare=True) == is_hidden
