"""ZIP archives through `parse` and the API."""

import json
import struct
import zipfile
import zlib

import pytest

import pagemill
from pagemill.commands.parse import parse_to
from pagemill.config import Config
from pagemill.formats.archive.names import decoded_names
from pagemill.formats.reader import member_names
from tests.samples import FAKE, files_under, long_pdf, pdf, picture, write, zipped
from tests.server.servers import api, ended, send, submit

OFF = Config(ocr="off", workers=1)


def parsed(folder, data, name="a.zip", **settings):
    return pagemill.parse(write(folder, {name: data}) / name, **{"ocr": "off"} | settings)


def outcomes(document):
    """By path, each descendant's first words or error code."""
    found = {}
    for child in document.children:
        words = child.blocks[0].text if child.blocks else None
        found[child.relative_path] = child.failure.code if child.failure else words
        found |= outcomes(child)
    return found


def with_raw_names(names, extra=b""):
    """As a program that knows no UTF-8 flag writes them."""
    stand_ins = {chr(65 + n) * len(name): name for n, name in enumerate(names)}
    infos = [zipfile.ZipInfo(name) for name in stand_ins]
    infos[0].extra = extra
    data = zipfile.io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for info in infos:
            archive.writestr(info, "words")
    data = data.getvalue()
    for stand_in, name in stand_ins.items():
        data = data.replace(stand_in.encode(), name)
    return data


def test_each_member_is_a_child_and_a_bad_one_fails_alone(tmp_path):
    inner = zipped({"deep.txt": "deep words"})
    members = {"docs/b.pdf": pdf(["page words"]), "in.zip": inner, "cut.pdf": pdf(["x"])[:300]}
    members |= {"docs/": "", "download": pdf(["no extension"]), "scan.png": picture(), "e.txt": ""}
    root = parsed(tmp_path, zipped(members), ocr="auto", model=FAKE)
    assert (root.status, root.pages, root.parent_id) == ("ok", (), None)
    assert outcomes(root) == {
        "a.zip/cut.pdf": "truncated",
        "a.zip/docs/b.pdf": "page words",
        "a.zip/download": "no extension",
        "a.zip/e.txt": "empty",
        "a.zip/in.zip": None,
        "a.zip/in.zip/deep.txt": "deep words",
        "a.zip/scan.png": "fake 400x100",
    }
    (nested,) = [child for child in root.children if child.children]
    assert nested.children[0].source_uri == f"file://{tmp_path}/a.zip!/in.zip!/deep.txt"
    assert (nested.parent_id, nested.children[0].parent_id) == (root.doc_id, nested.doc_id)


def test_a_long_member_is_read_in_ranges_as_the_file_itself_is(tmp_path):
    data, settings = long_pdf(12), {"workers": 2, "pipeline": {"range_pages": 2}}
    (child,) = parsed(tmp_path, zipped({"long.pdf": data}), **settings).children
    assert child.blocks == parsed(tmp_path, data, "long.pdf").blocks


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp949", ["보고서.txt", "2025년 계획/똠방각하.txt"]),
        ("cp932", ["報告書.txt", "資料/表示.txt"]),  # 表 ends in a backslash's byte
        ("cp949", [f"사진/IMG_{n:04}.txt" for n in range(25)]),
        ("cp949", ["quarterly_sales_summary_최종.txt", "IMG_0001_현장.txt"]),
        *(("cp949", [f"{word}.txt"]) for word in ("홍길동", "목록")),
        ("gb18030", ["合同附件.txt"]),
        ("cp850", ["Übersicht für März.txt", "Verträge/Kündigung.txt"]),
        ("utf-8", ["견적서.txt", "résumé.txt"]),
    ],
)
def test_names_are_decoded_as_the_machine_that_made_them_would(tmp_path, encoding, names):
    root = parsed(tmp_path, with_raw_names([name.encode(encoding) for name in names]))
    assert set(outcomes(root)) == {f"a.zip/{name}" for name in names}


def test_a_name_given_again_in_unicode_is_preferred(tmp_path):
    field = struct.pack("<BL", 1, zlib.crc32(b"___.txt")) + "회의록.txt".encode()
    data = with_raw_names([b"___.txt"], struct.pack("<HH", 0x7075, len(field)) + field)
    assert list(outcomes(parsed(tmp_path, data))) == ["a.zip/회의록.txt"]


def test_names_are_distinct_and_lead_nowhere_else():
    given = [
        "../../up.txt",
        "/abs.txt",
        "a\\b.txt",
        "a/b.txt",
        "a/b~2.txt",
        "hi!/x",
        "\u1100\u1161",
    ]
    expected = ["_/_/up.txt", "abs.txt", "a/b.txt", "a/b~2.txt", "a/b~2~2.txt", "hi%21/x", "가"]
    assert member_names(given) == expected


def test_parse_writes_a_folder_for_an_archive_and_follows_its_changes(tmp_path, caplog):
    members = {"docs/b.txt": "bee", "../c.txt": "sea", "x.exe": "MZ", "__MACOSX/._b.txt": "x"}
    source, to = (
        write(tmp_path / "in", {"a.zip": zipped(members), "d.txt": b"dee"}),
        tmp_path / "to",
    )
    for _ in range(2):
        report = parse_to([source], to, "markdown", OFF, None)
        assert files_under(to) == {
            "a.zip/docs/b.txt.md": b"bee\n",
            "a.zip/_/c.txt.md": b"sea\n",
            "d.txt.md": b"dee\n",
        }
    assert not caplog.text
    assert (report.listed, report.processed) == (4, 4)
    assert report.ignored_by_extension == {".exe": 1, ".txt": 1}
    write(source, {"a.zip": zipped({"docs/b.txt": "be"})})
    parse_to([source], to, "markdown", OFF, None)
    assert files_under(to) == {"a.zip/docs/b.txt.md": b"be\n", "d.txt.md": b"dee\n"}
    (source / "a.zip").unlink()
    parse_to([source], to, "markdown", OFF, None)
    assert list(files_under(to)) == ["d.txt.md"]


def test_results_may_lie_beside_their_archive(tmp_path):
    write(tmp_path, {"a.zip": zipped({"b.txt": "bee"})})
    for _ in range(2):
        assert not parse_to([tmp_path], tmp_path, "markdown", OFF, None).failures
        assert sorted(files_under(tmp_path)) == ["a.zip", "a.zip~2/b.txt.md"]


def test_a_program_is_not_taken_for_an_archive(tmp_path):
    write(tmp_path / "in", {"a.jar": zipped({"icons/a.png": picture()})})
    assert parse_to([tmp_path / "in"], None, "markdown", OFF, None).ignored == 1


@pytest.mark.parametrize(
    ("data", "settings", "code", "says"),
    [
        (zipped({"a.txt": "words"})[:-30], {}, "truncated", "cut short"),
        (zipped({"a.txt": "a"}).replace(b"PK\5\6\0", b"PK\5\6\2"), {}, "unsupported", "split"),
        (b"<html>Please sign in</html>", {}, "wrong_format", "web page"),
        (zipped({f"{n}.exe": "" for n in range(4)}), {"parts": 3}, "too_large", "limits.parts"),
        (
            zipped({f"{n}.zip": zipped({"a.txt": "a" * 600_000}) for n in range(2)}),
            {"unpacked_mb": 1},
            "too_large",
            "limits.unpacked_mb",
        ),
    ],
    ids=["cut", "split", "web page", "many members", "large when nested"],
)
def test_a_bad_archive_is_refused_with_the_cause(tmp_path, data, settings, code, says):
    with pytest.raises(pagemill.DocumentError, match=says) as raised:
        parsed(tmp_path, data, limits=settings)
    assert raised.value.code == code


def test_what_lies_too_deep_or_is_damaged_fails_alone(tmp_path):
    deep = zipped({"2.zip": zipped({"3.txt": "three"})})
    data = zipped({"1.zip": deep, "bad.txt": "rotten", "ok.txt": "fine"}, zipfile.ZIP_STORED)
    found = outcomes(parsed(tmp_path, data.replace(b"rotten", b"ROTTEN"), limits={"depth": 2}))
    assert {path: outcome for path, outcome in found.items() if outcome} == {
        "a.zip/1.zip/2.zip/3.txt": "too_large",
        "a.zip/bad.txt": "damaged",
        "a.zip/ok.txt": "fine",
    }


def zip_crypto(plain, password):
    """The traditional cipher, which Python reads but does not write."""
    keys = [0x12345678, 0x23456789, 0x34567890]

    def update(byte):
        keys[0] = ~zlib.crc32(bytes([byte]), ~keys[0] & 0xFFFFFFFF) & 0xFFFFFFFF
        keys[1] = ((keys[1] + (keys[0] & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
        keys[2] = ~zlib.crc32(bytes([keys[1] >> 24]), ~keys[2] & 0xFFFFFFFF) & 0xFFFFFFFF

    for byte in password:
        update(byte)
    for byte in bytes(11) + bytes([zlib.crc32(plain) >> 24]) + plain:
        yield byte ^ ((keys[2] | 2) * ((keys[2] | 2) ^ 1) >> 8) & 0xFF
        update(byte)


def test_an_encrypted_member_needs_the_password(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "made", "w") as archive:
        archive.writestr("a.txt", bytes(zip_crypto(b"secret", b"sesame")))
        entry = archive.getinfo("a.txt")
        entry.flag_bits, entry.CRC, entry.file_size = 1, zlib.crc32(b"secret"), 6
    for password, outcome in [(None, "encrypted"), ("wrong", "encrypted"), ("sesame", "secret")]:
        found = outcomes(parsed(tmp_path, path.read_bytes(), password=password))
        assert found == {"a.zip/a.txt": outcome}


def test_the_api_answers_with_all_members_and_says_which_failed():
    data = zipped({"a.txt": "first", "b.txt": "second", "c.pdf": b""})
    with api({"ocr": "off"}) as client:
        markdown, chunks = (send(client, data, "a.zip", format=f) for f in ("markdown", "chunks"))
        state = ended(client, job := submit(client, data, "a.zip", format="json"))
        children = client.get(f"{job}/result").json()["children"]
    assert (markdown.text, markdown.headers["Pagemill-Status"]) == ("first\n\nsecond\n", "partial")
    assert [json.loads(line)["source_uri"][-12:] for line in chunks.text.splitlines()] == [
        "a.zip!/a.txt",
        "a.zip!/b.txt",
    ]
    assert (state["status"], state["error"]["message"][:12]) == ("done", "a.zip/c.pdf:")
    assert [child["status"] for child in children] == ["ok", "ok", "failed"]


def test_the_api_refuses_an_archive_with_no_text_or_too_much():
    with api({"ocr": "off", "limits.characters": 100}) as client:
        archives = [{"a.exe": "MZ"}, {"a.pdf": ""}, {"a.txt": "a " * 40, "b.txt": "b " * 40}]
        replies = [send(client, zipped(members), "a.zip") for members in archives]
    assert [(reply.status_code, reply.json()["code"]) for reply in replies] == [
        (415, "wrong_format"),
        (422, "empty"),
        (413, "too_large"),
    ]


@pytest.mark.parametrize(
    ("name", "encoding"), [("표1.xlsx", "cp949"), ("치킨.txt", "cp949"), ("o que é.txt", "utf-8")]
)
def test_a_short_korean_name_is_not_taken_for_utf_8(name, encoding):
    assert decoded_names([name.encode(encoding)]) == [name]
