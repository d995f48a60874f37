"""What the inspector's routes tell of an OUT: as it changes, and behind a filter."""

import json
import os
import re
import shutil
import signal
import threading

import psutil
import pytest

from pagemill.config import Config
from pagemill.document import WHOLE_PAGE, Kind, Outcome, Reason, Region
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.search import Searcher
from pagemill.server.app import new_app
from pagemill.server.inspector import source_states
from pagemill.server.inspector.out_library import OutLibrary
from pagemill.server.inspector.page_images import SourceViewer
from pagemill.server.inspector.routes import add_inspector
from pagemill.server.inspector.signs import stored_signs
from pagemill.server.view import create_viewer
from pagemill.sources.listing import FileListing
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from tests.released.test_format_1 import unpacked
from tests.retrieval.outs import Out
from tests.samples import BODY, block, document, pdf, rows_of, source, write, zipped
from tests.server.outs import ingested
from tests.server.servers import command, eventually, serving
from tests.store.test_maintenance import store


def listed(client, **query):
    def checked():
        reply = client.get("/inspect/documents", params=query).json()
        return not reply["checking"] and reply

    return eventually(checked)


def names(client, **query):
    return [row["relative_path"] for row in listed(client, **query)["documents"]]


def put(out, **documents):
    """Each document is the fields of its blocks, and the outcomes of its regions."""
    committer = Committer(Store(out), Config())
    for name, (blocks, outcomes) in documents.items():
        own = [block(fields.pop("kind", Kind.PARAGRAPH), "text", **fields) for fields in blocks]
        regions = tuple(Region(1, WHOLE_PAGE, Reason.SCAN, outcome) for outcome in outcomes)
        whole = document(*own, name=name, regions=regions)
        committer.add(rows_of(whole, [], source(name), "", Config()))
    committer.commit()


def test_it_follows_a_run_and_an_out_that_is_made_anew(tmp_path):
    def found():
        return names(client), [hit["name"] for hit in client.get("/inspect/search?q=barge").json()]

    out = Out(tmp_path / "out").put({"a.pdf": ["tug"]})
    with serving(create_viewer(out.path, {})) as client:
        assert found() == (["a.pdf"], [])
        shutil.rmtree(out.path)
        out.put({"b.pdf": ["barge"]})
        assert found() == (["b.pdf"], ["b.pdf"])
        out.put({"c.pdf": ["ferry"]})
        assert found() == (["b.pdf", "c.pdf"], ["b.pdf"])


def test_the_list_is_filtered_and_ordered_by_what_needs_a_look(tmp_path):
    put(
        tmp_path,
        clean=([{"confidence": 0.99}, {"hidden": True, "kind": Kind.FIGURE}], [Outcome.READ]),
        faint=([{"confidence": 0.8}, {"confidence": 0.99}], [Outcome.SKIPPED]),
        hiding=([{"hidden": True}], [Outcome.EMPTY]),
        smudged=([{"confidence": 0.5}], [Outcome.FAILED, Outcome.UNDECODABLE]),
    )
    with serving(create_viewer(tmp_path, {})) as client:
        assert names(client, look="unsure") == names(client, look="unread") == ["smudged", "faint"]
        assert names(client, look="hidden") == ["hiding"]
        assert names(client, order="unsure") == ["smudged", "faint", "clean", "hiding"]
        assert names(client, look="unread", name="FAI", offset=500) == ["faint"]
        put(tmp_path, smudged=([{"confidence": 0.95}], []))
        assert names(client, look="unsure") == ["faint"]


def test_the_signs_of_a_document_are_read_once(tmp_path):
    put(tmp_path, faint=([{"confidence": 0.8}], []))
    stored, never = Store(tmp_path), threading.Event()
    known = stored_signs(stored, stored.current_documents(), None, never)
    stored.open("blocks").delete()
    put(tmp_path, new=([{"confidence": 0.6}], []))
    signs = stored_signs(stored, stored.current_documents(), known, never)
    assert signs["min_confidence"].to_pylist() == [0.8, 0.6]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_older_out_has_its_signs_and_its_hits_open_where_they_match(tmp_path, version):
    with serving(create_viewer(unpacked(version, tmp_path) / "out", {})) as client:
        rows = {row["relative_path"]: row for row in listed(client)["documents"]}
        assert rows["scan.pdf"]["min_confidence"] > 0.9
        assert (rows["report.pdf"]["min_confidence"], rows["report.pdf"]["hidden_blocks"]) == (
            None,
            0,
        )
        hit = client.get("/inspect/search?q=Middle 7,105").json()[0]
        path = f"/inspect/documents/{hit['doc_id']}"
        place = client.get(f"{path}/chunks/{hit['chunk_id']}?q=Middle 7,105").json()
        marked = (None, 7) if version == 1 else (2, 5)  # the first release saw no table there
        assert (place["location"], place["row"], place["block"]) == ("p. 1", *marked)


def test_sources_are_told_apart_by_their_bytes_and_a_child_goes_with_its_file(tmp_path):
    files = dict.fromkeys(["same.txt", "touched.txt", "edited.txt", "gone.txt"], b"tug")
    docs = write(tmp_path / "docs", files | {"a.zip": zipped({"b.txt": "barge"})})
    ingested(docs, tmp_path / "out")
    times = (docs / "edited.txt").stat()
    write(docs, {"edited.txt": b"tub", "a.zip": zipped({"b.txt": "barges"})})
    os.utime(docs / "edited.txt", ns=(times.st_atime_ns, times.st_mtime_ns))
    os.utime(docs / "touched.txt", (1, 1))
    (docs / "gone.txt").unlink()
    with serving(create_viewer(tmp_path / "out", {})) as client:
        assert names(client, look="changed") == ["a.zip", "a.zip/b.txt", "edited.txt"]
        assert names(client, order="source")[0] == "gone.txt"
        assert listed(client)["looks"]["gone"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("listed_per_file", [200, 0])
def test_sources_in_a_bucket_are_listed_or_asked_for(
    s3, bucket, tmp_path, monkeypatch, listed_per_file
):
    monkeypatch.setattr(source_states, "LISTED_PER_FILE", listed_per_file)
    s3.pipe({f"{bucket}/{name}": b"tug" for name in ("a/same.txt", "b/gone.txt", "changed.txt")})
    store(tmp_path, FileListing(bucket))
    s3.pipe(f"{bucket}/changed.txt", b"barge")
    s3.rm(f"{bucket}/b/gone.txt")
    with serving(create_viewer(tmp_path, {})) as client:
        states = [row["source_state"] for row in listed(client)["documents"]]
    assert states == ["same", "gone", "changed"]


def test_a_source_whose_name_is_not_utf_8_is_found(tmp_path):
    name = os.fsdecode("계약.pdf".encode("cp949"))
    (source,) = FileListing(write(tmp_path / "docs", {name: pdf([BODY])}))
    store(tmp_path / "out", [source])
    with serving(create_viewer(tmp_path / "out", {})) as client:
        assert client.get(f"/inspect/documents/{source.doc_id}").json()["source"]["state"] == "same"
        assert listed(client)["documents"][0]["source_state"] == "same"


def test_a_narrowed_library_tells_nothing_of_other_documents(tmp_path):
    archive = zipped({"open/a.txt": "tug", "secret/b.md": "tug secret"})
    docs = write(tmp_path / "docs", {"x.zip": archive, "secret.pdf": pdf(["tug secret"])})
    ids = ingested(docs, tmp_path / "out", {"secret.pdf": {"secret": "secret"}})
    whole = OutLibrary(Searcher(tmp_path / "out"))
    own = whole.narrowed(Filter.of(format=["zip", "txt"]))
    add_inspector(app := new_app(None, local_only=True), lambda: own, SourceViewer(Config()))
    with serving(app) as client:
        for name in ("secret.pdf", "x.zip/secret/b.md"):
            whole.open(ids[name])  # so that it is in the cache
            for route in ("", "/relatives", "/download", "/chunks/0", "/pages/1", "/pages/1/image"):
                hidden, unknown = (
                    client.get(f"/inspect/documents/{id}{route}") for id in (ids[name], "none")
                )
                assert (hidden.status_code, hidden.text) == (404, unknown.text)
        archive = f"documents/{ids['x.zip']}"
        for route in (
            "documents",
            "documents?format=pdf",
            "documents?where=secre=1",
            "choices",
            "search?q=tug",
            f"{archive}/relatives",
            *(f"{archive}/download?format={own}" for own in ("markdown", "json", "chunks")),
        ):
            assert "secret" not in client.get(f"/inspect/{route}").text
        tree = json.loads(client.get(f"/inspect/{archive}/download?format=json").content)
        assert [child["relative_path"] for child in tree["children"]] == ["x.zip/open/a.txt"]
    whole.close()


@pytest.mark.slow
def test_the_command_loads_no_ray_and_stops_without_a_traceback(tmp_path):
    out = Out(tmp_path).put({"a.pdf": ["albatross"]})
    with command("view", out.path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}) as client:
        assert client.get("/inspect/search?q=albatross").json()[0]["name"] == "a.pdf"
        client.get("/inspect/documents")
        os.kill(client.pid, signal.SIGINT)
        eventually(lambda: psutil.Process(client.pid).status() == psutil.STATUS_ZOMBIE)
        imported = set(re.findall(r"\| +(\w+)$", client.said(), re.M))
        assert "Traceback" not in client.said()
    assert {"deltalake", "ray"} & imported == {"deltalake"}
