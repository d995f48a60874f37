import io
import json
import unicodedata
import zipfile
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, strategies

from pagemill import UsageError
from pagemill.sources.manifest import Manifest
from pagemill.sources.manifest_text import decode
from tests.samples import write

NAME = "항만 보고서, 2판.pdf"
TEAM = "항만 운영팀 회의 자료"


def listed(folder, data, name="list.csv", *encoding):
    write(folder, {NAME: b"x", "b.pdf": b"y", name: data})
    manifest = Manifest(folder / name, *encoding)
    return [(s.relative_path, json.loads(s.metadata)) for s in manifest], manifest.errors


def sheet(delimiter=",", header=("uri", "team")):
    rows = [header, (f'"{NAME}"', TEAM), ("", ""), ("b.pdf", "007")]
    return "".join(delimiter.join(row) + "\r\n" for row in rows)


def parquet(**columns):
    data = io.BytesIO()
    pq.write_table(pa.table(columns), data)
    return data.getvalue()


def workbook():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), sheet(), zipfile.ZIP_DEFLATED)
    return data.getvalue()


SAVED = {
    "UTF-8": sheet().encode(),
    "with a BOM": sheet().encode("utf-8-sig"),
    "Korean Windows": sheet().encode("cp949"),
    "Unicode text": sheet("\t").encode("utf-16"),
    "semicolons": f"sep=;\r\n{sheet(';')}".encode(),
    "old Mac": sheet().replace("\r\n", "\r").encode(),
    "under a title": f"Files of 2026.12.01,\r\n,\r\n{sheet()}".encode(),
    "typed header": sheet(header=(" URI ", " team")).encode(),
    "decomposed name": sheet().replace(NAME, unicodedata.normalize("NFD", NAME)).encode(),
    "JSON Lines": "\n".join(
        json.dumps({"uri": uri, "team": team}) for uri, team in ((NAME, TEAM), ("b.pdf", "007"))
    ).encode(),
    "Parquet": parquet(uri=[NAME, "b.pdf"], team=[TEAM, "007"]),
}


@pytest.mark.parametrize("how", SAVED)
def test_however_it_was_saved_it_lists_the_same(tmp_path, how):
    expected = [(NAME, {"team": TEAM}), ("b.pdf", {"team": "007"})]
    assert listed(tmp_path, SAVED[how]) == (expected, [])


@pytest.mark.parametrize("how", SAVED)
def test_a_guessed_encoding_is_named_once(tmp_path, caplog, how):
    listed(tmp_path, SAVED[how])
    assert caplog.text.count("list.csv is read as") == (how == "Korean Windows")
    assert ("cp949" in caplog.text) == (how == "Korean Windows")


def test_a_text_is_a_name_on_each_line(tmp_path):
    text = f'# ours\n{NAME}\n\n"{tmp_path}/b.pdf" \n'
    assert listed(tmp_path, text.encode(), "list.txt") == ([(NAME, {}), ("b.pdf", {})], [])


def test_metadata_is_strings_numbers_and_lists_of_strings(tmp_path):
    columns = {"year": [2024.0], "gap": [float("nan")], "on": [date(2025, 1, 2)], "open": [True]}
    ((_, metadata),), _ = listed(tmp_path, parquet(uri=["b.pdf"], readers=[[1, 2]], **columns))
    assert metadata == {"year": 2024, "on": "2025-01-02", "open": "true", "readers": ["1", "2"]}
    ((_, metadata),), _ = listed(tmp_path, b'uri,readers\nb.pdf,"[""a"", ""b""]"')
    assert metadata == {"readers": ["a", "b"]}


def test_an_id_outlives_a_move(tmp_path):
    write(tmp_path, {"1.csv": b"id,uri\n7,old/a.pdf", "2.jsonl": b'{"id": 7, "uri": "new/a.pdf"}'})
    (before,), (after,) = Manifest(tmp_path / "1.csv"), Manifest(tmp_path / "2.jsonl")
    assert (before.doc_id, before.uri != after.uri) == (after.doc_id, True)


def test_a_bad_row_is_named_and_the_rest_go_on(tmp_path):
    found, faults = listed(tmp_path, b"uri,team\n,a\nb.pdf,a\nb.pdf,a\nb.pdf,b\nc.pdf,1,2\n")
    assert found == [("b.pdf", {"team": "a"})]
    assert sorted(fault.partition(", row ")[2] for fault in faults) == [
        "2, is left out: it has no `uri`",
        "5, is left out: an earlier row gives this document otherwise",
        "6, is left out: it cannot be parsed",
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"path,team\nb.pdf,a\n", "has no column `uri`"),
        (b"No.,File,Team\n1,b.pdf,a\n", "has no column `uri`"),
        (b'[{"uri": "b.pdf"}]', "one JSON list"),
        (b"uri,team,team\nb.pdf,a,b\n", "two columns are called `team`"),
        (b'uri,team\na.pdf,a\nb.pdf,"Draft\nc.pdf,c\n', "a quote in row 3 does not close"),
        (workbook(), "save it as text, CSV"),
        (b"%PDF-1.4\n%%EOF\n", "save it as text, CSV"),
    ],
    ids=[
        "no uri",
        "numbered",
        "a list",
        "twice",
        "open quote",
        "a workbook",
        "a PDF of text",
    ],
)
def test_what_is_no_manifest_is_refused_by_name(tmp_path, data, message):
    with pytest.raises(UsageError, match=rf"list\.csv.*{message}"):
        listed(tmp_path, data)


def test_in_a_single_column_a_comma_is_part_of_the_name(tmp_path):
    assert listed(tmp_path, f"uri\r\n{NAME}\r\n".encode("utf-16")) == ([(NAME, {})], [])


def test_times_in_nanoseconds_as_pandas_writes_them(tmp_path):
    data = parquet(uri=["b.pdf"], on=pa.array([86_400 * 10**9], pa.timestamp("ns")))
    assert listed(tmp_path, data) == ([("b.pdf", {"on": "1970-01-02T00:00:00"})], [])


def test_each_step_of_a_path_is_found_in_either_normal_form(tmp_path):
    folder = write(tmp_path / "문서", {unicodedata.normalize("NFD", "보고서/a.pdf"): b"xyz"})
    write(folder, {"list.txt": "보고서/a.pdf".encode()})
    assert [source.size for source in Manifest(folder / "list.txt")] == [3]


@pytest.mark.parametrize("name", ["#1 plan.pdf", "{draft} a.pdf", "~draft.pdf"])
def test_a_name_may_begin_like_something_else(tmp_path, name):
    text = f"{name}\n# old.pdf\nb.pdf"
    found = listed(write(tmp_path, {name: b"z"}), text.encode(), "list.txt")
    assert found == ([(name, {}), ("b.pdf", {})], [])
    assert [source.size for source in Manifest(tmp_path / "list.txt")] == [1, 1]


def test_a_typed_space_before_a_quoted_cell(tmp_path):
    found = listed(tmp_path, f'team, uri\n"a, b", "{NAME}"'.encode())
    assert found == ([(NAME, {"team": "a, b"})], [])


def test_a_cell_may_be_long(tmp_path):
    readers = "kim " * 50_000 + "lee"
    found, _ = listed(tmp_path, f"uri,readers\nb.pdf,{readers}".encode())
    assert found == [("b.pdf", {"readers": readers})]


def test_plain_ascii_is_no_guess(tmp_path, caplog):
    assert listed(tmp_path, b"uri,note\nb.pdf,$$$ <<>> ###")[0][0][1] == {"note": "$$$ <<>> ###"}
    assert not caplog.text


def test_a_path_typed_on_windows(tmp_path):
    write(tmp_path, {"scans/a.pdf": b"x", "odd\\name.pdf": b"x"})
    found, _ = listed(tmp_path, b"uri\r\nscans\\a.pdf\r\n.\\b.pdf\r\nodd\\name.pdf")
    assert [name for name, _ in found] == ["scans/a.pdf", "b.pdf", "odd\\name.pdf"]


@pytest.mark.parametrize(
    "value", ["€20", "Acme™", "é", "Ã©", "팀", "§ 5", "~{<:~}", "é <meta charset=cp1252>", "a\x1bb"]
)
def test_utf_8_is_utf_8(tmp_path, caplog, value):
    assert listed(tmp_path, f"uri,note\nb.pdf,{value}\n".encode())[0] == [
        ("b.pdf", {"note": value})
    ]
    assert not caplog.text


@given(strategies.text(strategies.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_any_utf_8_is_utf_8_whatever_encoding_is_named(text):
    for start in ("", "MZ", "# coding: cp1252\n"):  # as a program begins, and a declaration
        for named in (None, "cp949"):
            assert decode((start + text).encode(), named) == (start + text, None)


@pytest.mark.parametrize(
    ("team", "encoding"),
    [
        ("법무", "cp949"),
        ("営業", "cp932"),
        ("张伟", "gb18030"),
        ("Müller", "cp1252"),
        ("İş", "cp1254"),
    ],
)
def test_an_encoding_that_cannot_be_told_must_be_named(tmp_path, caplog, team, encoding):
    data = f"uri,team\nb.pdf,{team}\n".encode(encoding)
    with pytest.raises(UsageError, match=r"list\.csv: line 2 is not UTF-8.*manifest_encoding="):
        listed(tmp_path, data)
    assert listed(tmp_path, data, "list.csv", encoding) == ([("b.pdf", {"team": team})], [])
    assert not caplog.text


@pytest.mark.parametrize("how", SAVED)
def test_a_named_encoding_stays_right_when_the_file_is_saved_as_unicode(tmp_path, how):
    assert listed(tmp_path, SAVED[how], "list.csv", "cp949")[0][0] == (NAME, {"team": TEAM})


@pytest.mark.parametrize(
    ("named", "message"), [("ascii", "line 2 is not ascii"), ("korea", "no known encoding")]
)
def test_a_wrongly_named_encoding_is_refused(tmp_path, named, message):
    with pytest.raises(UsageError, match=message):
        listed(tmp_path, SAVED["Korean Windows"], "list.csv", named)


@pytest.mark.parametrize(
    "rest", [b"c.pdf,M\xfcller\n", "c.pdf,법무\n".encode("cp949"), b"c.pdf,\xed"]
)
def test_utf_8_with_a_row_that_is_not_is_refused(tmp_path, rest):
    with pytest.raises(UsageError, match="line 5 is not"):
        listed(tmp_path, SAVED["UTF-8"] + rest)


STRUCTURED = {
    "JSON Lines under a title": ('Export of May\n{"uri": "b.pdf"}', "JSON Lines from line 2"),
    "JSON Lines under a comment": ('# ours\n\n{"uri": "b.pdf"}', "JSON Lines from line 3"),
    "JSON Lines under a header": ('uri\n{"uri": "b.pdf"}', "JSON Lines from line 2"),
    "a JSON list under a title": ('Export\n[\n"b.pdf"\n]', "line 2 .* JSON"),
    "Python's records": ("Export\n{'uri': 'b.pdf'}", "line 2 .* JSON"),
    "YAML": ("documents:\n  - uri: b.pdf\n    team: a", "line 1 .* YAML"),
    "TOML": ('[[documents]]\nuri = "b.pdf"', "line 1 .* TOML"),
    "a login page": ("<!DOCTYPE html>\n<p>Sign in</p>", "line 1 .* HTML"),
    "bars": ("uri|team\nb.pdf|a", "line 1 .* table"),
    "Markdown": ("| uri | team |\n|---|---|\n| b.pdf | a |", "line 1 .* table"),
    "no header": ("b.pdf,legal", "line 1 .* table"),
    "another header": ("team,path\nlegal,b.pdf", "line 1 .* table"),
    "a header far down": ("Title\n" * 12 + "team,uri\nlegal,b.pdf", "line 13 .* table"),
    "tabs under a title": ("Title\nlegal\tb.pdf", "line 2 .* table"),
}


@pytest.mark.parametrize("how", STRUCTURED)
def test_a_structured_file_is_not_taken_for_names(tmp_path, how):
    text, message = STRUCTURED[how]
    with pytest.raises(UsageError, match=rf"list\.txt: .*{message}"):
        listed(tmp_path, text.encode(), "list.txt")


@pytest.mark.parametrize("name", ["- a.pdf", "a.pdf, signed.pdf", "Kim, Lee", "MZ세대.pdf"])
def test_a_file_may_be_called_like_a_structured_line(tmp_path, name):
    text = f"{name}\n[2026] gone, too.pdf"
    found, _ = listed(write(tmp_path, {name: b"z"}), text.encode(), "list.txt")
    assert [path for path, _ in found] == text.splitlines()
