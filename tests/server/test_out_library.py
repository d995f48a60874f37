"""What the inspector is told of an OUT that changes under it."""

import os
import shutil

from pagemill.server.view import create_viewer
from pagemill.sources.listing import FileListing
from tests.retrieval.outs import Out
from tests.samples import BODY, pdf, write
from tests.server.servers import serving
from tests.store.test_maintenance import store


def test_it_follows_a_run_and_an_out_that_is_made_anew(tmp_path):
    def names():
        listed = client.get("/inspect/documents").json()["documents"]
        hits = client.get("/inspect/search?q=barge").json()
        return [row["relative_path"] for row in listed], [hit["name"] for hit in hits]

    out = Out(tmp_path / "out").put({"a.pdf": ["tug"]})
    with serving(create_viewer(out.path, {})) as client:
        assert names() == (["a.pdf"], [])
        shutil.rmtree(out.path)
        out.put({"b.pdf": ["barge"]})
        assert names() == (["b.pdf"], ["b.pdf"])
        out.put({"c.pdf": ["ferry"]})
        assert names() == (["b.pdf", "c.pdf"], ["b.pdf"])


def test_a_source_whose_name_is_not_utf_8_is_found(tmp_path):
    name = os.fsdecode("계약.pdf".encode("cp949"))
    (source,) = FileListing(write(tmp_path / "docs", {name: pdf([BODY])}))
    store(tmp_path / "out", [source])
    with serving(create_viewer(tmp_path / "out", {})) as client:
        assert client.get(f"/inspect/documents/{source.doc_id}").json()["source"]["state"] == "same"
