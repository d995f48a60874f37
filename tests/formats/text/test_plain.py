import random
import textwrap
import unicodedata

import pytest

from pagemill.errors import DocumentError
from pagemill.formats.text import parts
from tests.formats.text.reading import blocks_of, parts_of
from tests.samples import BODY, picture
from tests.typesetting import PROSE

KOREAN = "계약서는 두 부를 작성하여 각자 보관한다."


def texts(data):
    return [block.text for block in blocks_of(data, "a.txt")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((KOREAN, e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp949")),
        (BODY, "utf-16-le"),
        ("今天下午三点在会议室讨论明年的预算。", "utf-16-le"),
        ("เรือออกตอนเที่ยงกรุณาตรวจสอบตั๋ว", "utf-16-be"),
        ("Le café coûte 3 €, dit Jürgen.", "cp1252"),
        ("It’s “so”.", "cp1252"),
        ("Договор составлен в двух экземплярах.", "cp1251"),
        *(("契約書は二部作成する。", e) for e in ("cp932", "euc_jp", "iso2022_jp")),
        *(("Договор составлен в двух экземплярах.", e) for e in ("koi8-r", "cp866")),
        ("Datenträger in Laufwerk C: ist Größe für Verzeichnis", "cp850"),
        ("Zażółć gęślą jaźń, proszę się śpieszyć, są już książki.", "iso8859-2"),
        ("A naïve résumé", "cp1252"),
        ("Price: £5", "cp1252"),
        ("合同一式两份，双方各执一份。", "gbk"),
    ],
)
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_ends(text, encoding, newline):
    (part,) = parts_of(f"{text}{newline * 2}{text}{newline}".encode(encoding), "a.txt")
    assert ([block.text for block in part.blocks], part.omitted) == ([text, text], None)


def test_an_encoding_is_found_however_late_it_shows():
    assert texts(f"{BODY}\n\n".encode() * 4000 + KOREAN.encode("cp949"))[-1] == KOREAN


def test_decomposed_hangul_is_composed():
    assert texts(unicodedata.normalize("NFD", KOREAN)) == [KOREAN]


def test_a_bad_byte_is_shown_and_reported_and_spoils_nothing_else():
    (part,) = parts_of(KOREAN.encode() + b"\r\n\r\nx\xffy", "a.txt")
    assert [block.text for block in part.blocks] == [KOREAN, "x\ufffdy"]
    assert "not utf-8" in part.omitted.message and "line 3" in part.omitted.message


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_lines_added_in_another_encoding_are_read_and_reported(encoding):
    data = "café crème brûlée\r\n".encode() + "déjà vu à Noël\r\n".encode(encoding)
    (part,) = parts_of(data, "a.txt")
    assert part.blocks[0].text == "café crème brûlée\ndéjà vu à Noël"
    assert "only some of it" in part.omitted.message


@pytest.mark.parametrize(
    "data",
    ["a\r\n".encode("utf-16") + b"more\r\n", b"\xef\xbb\xbf" + KOREAN.encode("cp949")],
)
def test_a_text_that_is_not_what_its_bom_says_is_reported(data):
    assert parts_of(data, "a.txt")[0].omitted.code == "damaged"


def test_an_encoding_that_is_a_wild_guess_is_reported():
    (part,) = parts_of(KOREAN.encode("cp949") * 9 + b"\xff\xff" + KOREAN.encode("cp949"), "a.txt")
    assert "save it as UTF-8" in part.omitted.message


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (random.Random(0).randbytes(5000), "wrong_format"),
        (b"\x7fELF\2\1\1\0\0\0\0\0\3\0>\0\1\0\0\0", "wrong_format"),
    ],
    ids=["no bytes", "blank", "random", "program"],
)
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_an_empty_or_binary_file_is_refused(data, code, name):
    with pytest.raises(DocumentError) as raised:
        parts_of(data, name)
    assert raised.value.code == code


def test_content_outranks_the_name_but_a_mention_of_pdf_does_not():
    assert parts_of(picture(), "a.txt")[0].ocr_regions
    assert texts("They begin %PDF-1.7") == ["They begin %PDF-1.7"]


def test_nothing_is_markup():
    (block,) = blocks_of("# no heading\n- *no* <b>item</b>", "https://a.example/a.TXT?key=1")
    assert (block.kind, block.text) == ("paragraph", "# no heading\n- *no* <b>item</b>")


@pytest.mark.parametrize("width", [50, 72, 100])
def test_wrapped_prose_is_joined_but_not_its_list(width):
    prose = " ".join(PROSE)
    assert texts(f"{textwrap.fill(prose, width)}\n- one\n- two") == [f"{prose}\n- one\n- two"]


@pytest.mark.parametrize(
    "line",
    [
        "2024-03-0{0} 10:00:0{0} INFO worker {0} has finished its batch",
        "warning: the worker could not reach the server number {0}",
        "{0}{0} of the boats are said to be back in the harbour by now.",
        "speaker{0}: are you coming to the meeting this afternoon or not",
        "server{0}.name=production-frontend-primary-host",
    ],
)
def test_records_keep_their_lines(line):
    log = "\n".join(map(line.format, range(6)))
    assert texts(log) == [log]


@pytest.mark.parametrize(
    "text",
    ["Item     Q1    Q2\nApples   10\nPears          20", "a\tb\n\t2\n1\t\t3", "a:\n  b:\n    c"],
)
def test_columns_and_indents_are_kept(text):
    assert [(block.kind, block.text) for block in blocks_of(text, "a.txt")] == [("code", text)]


def test_a_list_with_tabs_is_no_table():
    assert texts("1.1\tOne\n1.2\tTwo\n\tmore") == ["1.1 One\n1.2 Two\nmore"]


def test_an_answer_is_not_joined_to_what_it_quotes():
    mail = "> the committee met on Tuesday and agreed that the budget\nwas not agreed at all."
    assert texts(mail) == [mail]


def test_a_terminals_titles_and_overstrikes_are_no_text():
    assert texts(b"\x1b]0;title\x07N\bNO\bO \x1b(B\x1b[38:5:1mred") == ["NO red"]


def test_a_logs_colours_and_nuls_are_no_text():
    assert texts(b"\x1b[31merror\x1b[0m\n" + b"\0" * 500 + b"back") == ["error\nback"]


@pytest.mark.parametrize("gap", ["\n\n", "\n", ". ", " ", ""])
def test_a_long_text_is_many_parts_that_lose_nothing(gap, monkeypatch):
    monkeypatch.setattr(parts, "PART_CHARACTERS", 100)
    text = gap.join(f"w{number}" for number in range(500))
    assert len(parts_of(text, "a.txt")) > 10
    assert (" " if gap else "").join(texts(text)).split() == text.split()
