"""`export` and `parse --to` into a folder that already holds something."""

import os
import shutil
import unicodedata
from pathlib import Path

import pytest

import pagemill
from pagemill import PagemillError
from pagemill.chunking.chunker import chunk_document
from pagemill.commands.parse import parse_to
from pagemill.config import Config, build_config
from pagemill.document import Document, Kind
from pagemill.errors import Code, Failure
from pagemill.exports import writer as output
from pagemill.formats.reader import ImageFile
from pagemill.sources.source import Source
from pagemill.store import maintenance
from pagemill.store.committer import Committer
from pagemill.store.fencing import FencedWriter
from pagemill.store.schema import DOCUMENT_TABLES
from pagemill.store.tables import Store
from tests.samples import block, files_under, pdf, picture, rows_of, write


@pytest.fixture(params=["attributes", "journal"])
def to(request, tmp_path, monkeypatch):
    """On a disk with extended attributes, and as on macOS."""
    if request.param == "journal":
        monkeypatch.delattr(os, "setxattr", raising=False)
        monkeypatch.delattr(os, "getxattr", raising=False)
    return tmp_path / "to"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def store(out, texts):
    """Each key is `SOURCE/relative path`. No text is a failure, and bytes are a picture."""
    committer = Committer(Store(out), Config())
    for path, text in texts.items():
        uri = f"file:///{path}"
        source = Source(uri, path.partition("/")[2], 1, "1", uri.encode())
        if isinstance(text, bytes):
            image = ImageFile.of(text, "png")
            write(out, {image.path: text})
            rest = {"status": "ok", "blocks": (block(Kind.FIGURE, "", image=image.path),)}
        elif text:
            rest = {"status": "ok", "blocks": (block(Kind.PARAGRAPH, text),)}
        else:
            rest = {"status": "failed", "failure": Failure(Code.EMPTY, "empty")}
        document = Document(source.doc_id, uri, source.relative_path, **rest)
        chunks = chunk_document(document, Config().chunking)
        committer.add(rows_of(document, chunks, source, None, Config()))
    committer.commit()
    committer.sweep()


def prune(out, *paths):
    rows, writer = Store(out).read("documents"), FencedWriter(Store(out))
    rows = rows.filter([uri[8:] in paths for uri in rows["source_uri"].to_pylist()])
    for name in DOCUMENT_TABLES:
        maintenance.delete(writer, name, rows.select(["doc_id", "batch_id"]))


def held(to):
    found = files_under(to).items()
    return {name: data.decode().strip() for name, data in found if name != ".pagemill-files"}


def exported(out, to, format="markdown"):
    assert not pagemill.export(out, to, format=format).failures
    return held(to)


def parsed(to, *paths, format="markdown", **settings):
    parse_to(paths, to, format, build_config(settings), None)
    return held(to)


def test_what_is_pruned_or_failed_goes_and_names_stay(out, to, caplog):
    store(out, {"x/a.pdf": "x", "y/a.pdf": "y", "x/secret/b.pdf": "b", "x/c.pdf": "c"})
    write(to, {"notes.md": b"mine", "mine.pdf.md": b"mine"})
    exported(out, to)
    shutil.copy2(to / "c.pdf.md", to / "copy.md")
    prune(out, "x/a.pdf", "x/secret/b.pdf")
    store(out, {"x/c.pdf": None})
    left = {"a.pdf~2.md": "y", "notes.md": "mine", "mine.pdf.md": "mine", "copy.md": "c"}
    assert exported(out, to) == left
    assert not (to / "secret").exists()
    assert "'secret/b.pdf.md'" in caplog.text
    assert "secret" not in repr(files_under(to))


def test_a_new_document_does_not_take_an_older_ones_name(out, to):
    store(out, {"y/a.pdf": "y"})
    exported(out, to)
    store(out, {"x/a.pdf": "x"})
    assert exported(out, to) == {"a.pdf.md": "y", "a.pdf~2.md": "x"}


def test_names_that_some_disks_take_for_one_are_numbered(out, to):
    apart = unicodedata.normalize("NFD", "간.pdf")
    store(out, {"x/A.pdf": "1", "x/a.pdf": "2", f"x/{apart}": "3", "x/간.pdf": "4"})
    assert exported(out, to) == {
        "A.pdf.md": "1",
        "a.pdf~2.md": "2",
        f"{apart}.md": "3",
        "간.pdf~2.md": "4",
    }


def test_an_image_goes_with_the_last_document_that_has_it(out, to):
    store(out, {"x/a.pdf": b"1", "x/b.pdf": b"1", "x/c.pdf": b"2"})
    write(to, {ImageFile.of(b"mine", "png").path: b"mine"})
    exported(out, to)
    prune(out, "x/a.pdf", "x/c.pdf")
    exported(out, to)
    assert sorted(held(to / "images").values()) == ["1", "mine"]


def test_the_users_files_and_edits_are_kept(out, to, caplog):
    store(out, {"x/a.pdf": "a", "x/b.pdf": "b", "x/c.pdf": "c"})
    exported(out, write(to, {"a.pdf.md": b"mine"}))
    write(to, {"b.pdf.md": b"edited", "c.pdf.md": b"edited too"})
    prune(out, "x/c.pdf")
    assert exported(out, to) == {
        "a.pdf.md": "a",
        "a.pdf.md.bak": "mine",
        "b.pdf.md": "b",
        "b.pdf.md.bak": "edited",
        "c.pdf.md": "edited too",
    }
    assert all(name in caplog.text for name in ("a.pdf.md.bak", "b.pdf.md.bak", "c.pdf.md"))


def test_another_format_stays_only_while_it_is_up_to_date(out, to):
    store(out, {"x/a.pdf": "a", "x/b.pdf": "b", "x/c.pdf": "c"})
    exported(out, to, "chunks")
    assert "chunks.jsonl" in exported(out, to, "html")
    prune(out, "x/a.pdf")
    store(out, {"x/b.pdf": "new"})
    assert list(exported(out, to)) == ["b.pdf.md", "c.pdf.html", "c.pdf.md"]


def test_two_outs_share_a_folder(out, to, tmp_path):
    store(out, {"x/a.pdf": "x"})
    store(other := tmp_path / "other", {"y/a.pdf": "y"})
    for each in (out, other, out):
        exported(each, to)
    assert held(to) == {"a.pdf.md": "x", "a.pdf~2.md": "y"}


def test_an_export_with_no_marks_is_known_by_what_out_held(out, to, caplog):
    store(out, {"x/a.pdf": "x", "y/a.pdf": "y", "x/b.pdf": "b", "x/c.pdf": b"1", "x/d.pdf": "d"})
    exported(out, first := to.with_name("first"))
    files = {name: data for name, data in files_under(first).items() if name[0] != "."}
    write(to, files | {"d.pdf.md": b"edited"})
    prune(out, "x/a.pdf", "x/c.pdf", "x/d.pdf")
    store(out, {"x/b.pdf": "new"})
    assert exported(out, to) == {"a.pdf~2.md": "y", "b.pdf.md": "new", "d.pdf.md": "edited"}
    assert "delete any that was exported: 'd.pdf.md'" in caplog.text


def test_a_stopped_export_has_removed_what_was_pruned_and_the_next_ends_it(out, to, monkeypatch):
    store(out, {"x/a.pdf": "a", "x/b.pdf": "b", "x/c.pdf": "c"})
    exported(out, to)
    prune(out, "x/c.pdf")
    store(out, {"x/a.pdf": "A", "x/b.pdf": "B"})
    encode = output.encoded_pieces

    def stop_at_b(format, document, *rest):
        if document.relative_path == "b.pdf":
            raise KeyboardInterrupt
        return encode(format, document, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(output, "encoded_pieces", stop_at_b)
        exported(out, to)
    assert held(to) == {"a.pdf.md": "A", "b.pdf.md": "b"}
    assert exported(out, to) == {"a.pdf.md": "A", "b.pdf.md": "B"}


def test_an_export_into_out_itself_leaves_its_images(out):
    store(out, {"x/a.pdf": b"1"})
    pagemill.export(out, out)
    prune(out, "x/a.pdf")
    pagemill.export(out, out)
    assert (list(held(out / "images").values()), (out / "a.pdf.md").exists()) == (["1"], False)


def test_parse_keeps_the_results_of_other_paths_and_removes_its_own_outdated(tmp_path, to):
    write(tmp_path, {f"{name}.pdf": pdf([name]) for name in ("x/a", "x/b", "x/c", "y/a")})
    x, y = tmp_path / "x", tmp_path / "y"
    parsed(to, x)
    assert len(parsed(to, y)) == 4
    (x / "b.pdf").unlink()
    (x / "c.pdf").write_bytes(b"")
    assert parsed(to, x) == {"a.pdf.md": "x/a", "a.pdf~2.md": "y/a"}
    (y / "a.pdf").unlink()  # as if it were unmounted
    assert len(parsed(to, y)) == 2


def test_parse_that_reads_nothing_or_stops_leaves_the_chunks_alone(tmp_path):
    docs, to = write(tmp_path / "docs", {"a.pdf": pdf(["words"])}), tmp_path / "to"
    before = parsed(to, docs, format="chunks")
    assert "words" in before["chunks.jsonl"]
    write(docs, {"a.pdf": pdf(["others"]), "b.png": picture()})
    with pytest.raises(PagemillError, match="did not load"):
        parsed(to, docs, format="chunks", model="tests.fakes:FAKE_BROKEN")
    assert held(to) == before
    (docs / "b.png").unlink()
    for change in (lambda path: path.write_bytes(b""), Path.unlink):
        change(docs / "a.pdf")
        assert parsed(to, docs, format="chunks") == before


def test_chunks_replace_only_their_own_earlier_file(out, to):
    store(out, {"x/a.pdf": "words"})
    exported(out, write(to, {"chunks.jsonl": b'{"text": "mine"}'}), "chunks")
    prune(out, "x/a.pdf")
    assert exported(out, to, "chunks") == {
        "chunks.jsonl": "",
        "chunks.jsonl.bak": '{"text": "mine"}',
    }
