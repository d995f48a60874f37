"""`vacuum` and a run's maintenance delete only what pagemill, Delta or Lance wrote."""

import io
import os

import pyarrow as pa
import pyarrow.parquet as pq

import pagemill
from pagemill.commands.vacuum import vacuum
from pagemill.retrieval.sync import sync_index
from pagemill.sources.storage import locate
from pagemill.store import maintenance
from pagemill.store.fencing import FencedWriter
from pagemill.store.tables import Store
from tests.exports.test_folder import prune, store
from tests.samples import files_under, write

PART = "part-00000-3580cedb-088f-45c7-b744-563a1fdc7949-c000.snappy.parquet"
FOLDERS = ("", "documents/", "blocks/sub/", "chunks/", "chunks/_delta_log/", "images/", "_scratch/")
FOLDERS += ("_scratch/a/b/", "index/", "index/chunks.lance/", "index/chunks.lance/data/")


def users_files(on_disk=True):
    table = io.BytesIO()
    pq.write_table(pa.table({"doc_id": ["mine"], "batch_id": [1]}), table)
    names = [folder + name for folder in FOLDERS for name in ("a.parquet", "invoice#12.pdf")]
    names.append("documents/Icon\r" if on_disk else "documents/Icon")
    return dict.fromkeys([*names, f"chunks/{PART}", f"images/{'a' * 64}.png"], table.getvalue())


def test_vacuum_erases_its_own_and_nothing_else(anywhere):
    out, mine = anywhere.replace("#2 100%", "2"), users_files("://" not in anywhere)
    fs, path = locate(out)
    store(out, {"x/a.pdf": "kept", "x/b.pdf": "secret"})
    sync_index(out)
    before = set(fs.find(path))
    (whole,) = (file for file in before if "/blocks/part-" in file)
    killed = {f"blocks/{PART}": fs.cat_file(whole), "_scratch/run/document/1.part": b"secret"}
    prune(out, "x/b.pdf")
    for name, data in (mine | killed).items():
        if "://" not in out:
            fs.makedirs(f"{path}/{name}".rpartition("/")[0], exist_ok=True)
        fs.pipe_file(f"{path}/{name}", data)
    vacuum(out, 0)
    left = {file.removeprefix(f"{path}/"): fs.cat_file(file) for file in fs.find(path)}
    assert {name: left.get(name) for name in mine} == mine
    assert not killed.keys() & left.keys()
    old = {file for file in before if file.endswith((".snappy.parquet", ".lance"))}
    assert old and not old & set(fs.find(path))
    assert [hit["text"] for hit in pagemill.search(out, "kept secret")] == ["kept"]
    assert sync_index(out).written == 0


def test_vacuum_leaves_a_lance_table_that_is_the_users(tmp_path):
    import lancedb

    store(tmp_path, {"x/a.pdf": "a"})
    lancedb.connect(tmp_path / "index").create_table("chunks", [{"text": "mine"}])
    before = files_under(tmp_path / "index")
    vacuum(tmp_path, 0)
    assert files_under(tmp_path / "index") == before


def test_compaction_leaves_the_users_old_files(tmp_path, monkeypatch):
    for name in "ab":
        store(tmp_path, {f"x/{name}.pdf": name})
    write(tmp_path, mine := users_files())
    for name in mine:
        os.utime(tmp_path / name, (1, 1))
    monkeypatch.setattr(maintenance, "SMALL_FILES", 2)
    maintenance.compact(FencedWriter(Store(tmp_path)))
    assert len(Store(tmp_path).open("chunks").file_uris()) == 1
    assert mine.items() <= files_under(tmp_path).items()
