"""Text files through the commands: they have no pages, and results are text files too."""

import json
import shutil

import pytest

import pagemill
from pagemill.commands.parse import parse_to
from pagemill.config import build_config
from tests.samples import BODY, files_under, write

NOTES = b"---\ntitle: Log book\n---\n# Trips\n\n<!-- draft -->\n\nThe albatross nests here.\n"
LONG = f"{BODY}\n\n".encode() * 3000


def parse(paths, to, format="markdown", **settings):
    return parse_to(paths, to, format, build_config({"ocr": "off"} | settings), None)


def test_a_text_of_many_parts_is_one_page_whatever_the_ranges(tmp_path):
    path = write(tmp_path, {"long.txt": LONG}) / "long.txt"
    settings = {"pipeline": {"range_pages": 1}, "limits": {"pages": 1}, "workers": 2}
    document = pagemill.parse(path, ocr="off", **settings)
    assert document == pagemill.parse(path, ocr="off")
    assert (document.part_kind, len(document.pages), len(document.blocks)) == ("flow", 1, 3000)
    assert {(block.page, block.boxes) for block in document.blocks} == {(1, ())}


def test_ingest_search_and_export(tmp_path, no_cluster):
    source = write(tmp_path / "in", {"notes.md": NOTES, "a.txt": b"one\xff" + "ééé".encode()})
    report = pagemill.ingest(source, tmp_path / "out", ocr="off")
    assert (report.documents, report.pages) == ({"ok": 1, "partial": 1, "failed": 0}, 2)
    (hit,) = pagemill.search(tmp_path / "out", "albatross")
    assert (hit["location"], hit["page_start"], hit["page_end"]) == ("Trips", 1, 1)
    assert not pagemill.search(tmp_path / "out", "draft")
    for format in ("markdown", "html", "json", "chunks"):
        pagemill.export(tmp_path / "out", tmp_path / "exported", format=format)
        parse([source], tmp_path / "parsed", format)
    assert files_under(tmp_path / "exported") == files_under(tmp_path / "parsed")
    assert json.loads((tmp_path / "parsed/notes.md.json").read_text())["title"] == "Log book"


def test_ingest_does_not_read_back_what_was_exported_into_its_source(tmp_path, no_cluster):
    source = write(tmp_path / "in", {"notes.md": NOTES})
    pagemill.ingest(source, tmp_path / "out", ocr="off")
    for format in ("markdown", "html"):
        pagemill.export(tmp_path / "out", source / format, format=format)
    assert pagemill.ingest(source, tmp_path / "out", ocr="off").listed == 1


@pytest.mark.parametrize("to", ["out", "."])
def test_parse_does_not_read_its_own_results(tmp_path, to):
    write(tmp_path, {"notes.md": NOTES, "out/mine.md": b"mine"})
    parse([tmp_path], tmp_path / to)
    first = files_under(tmp_path)
    assert parse([tmp_path], tmp_path / to).listed == 2
    assert files_under(tmp_path) == first


def test_nor_those_in_its_subfolder_that_have_lost_their_marks(tmp_path):
    parse([write(tmp_path / "a", {"notes.md": NOTES})], tmp_path / "a/out")
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    assert parse([copy], copy / "out").listed == 1


def test_a_result_never_takes_the_place_of_a_source(tmp_path):
    sources = {"notes.md": NOTES, "notes.md.md": b"mine"}
    parse([write(tmp_path, sources)], tmp_path)
    written = files_under(tmp_path)
    assert written.items() >= sources.items()
    assert written.keys() - sources.keys() == {"notes.md~2.md", "notes.md.md.md"}
