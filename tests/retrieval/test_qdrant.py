"""Qdrant's real REST client, against a fake server."""

import time

import httpx
import pytest
from qdrant_client import models

from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.databases.registry import check_target, open_index
from pagemill.retrieval.search import search
from pagemill.retrieval.sync import IndexReport, sync_index
from pagemill.store.tables import Store
from tests.inference.embedding.fake_model import write_fake_model
from tests.retrieval.fake_qdrant import fake_qdrant
from tests.retrieval.outs import Out
from tests.s3_server import free_port

OLD, NEW = "1.10.0", "1.16.0"
pytestmark = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("QDRANT_API_KEY", raising=False)


@pytest.fixture
def out(tmp_path, model):
    return Out(tmp_path / "out", model).put({"a": ["tug"], "b": ["ferry"]})


def description(target, out):
    with open_index(target, Store(out), "check") as index:
        return index.description()


def forget_description(server):
    """What is left if the collection's metadata alone held it, and the server dropped that."""
    server.indexes["passages"] = {n: server.indexes["passages"][n] for n in ("stamp", "tags")}


@pytest.mark.parametrize("version", [OLD, NEW])
def test_every_sync_and_search_works_and_the_points_are_the_chunks_alone(out, version):
    with fake_qdrant(version) as server:
        assert sync_index(out.path, server.target) == IndexReport(2, 2, 2, 0)
        out.put({"a": ["barge"], "b": ["yacht"]})
        assert sync_index(out.path, server.target) == IndexReport(2, 2, 2, 0)
        server.writes.clear()
        assert sync_index(out.path, server.target).written == 0
        assert search(out.path, "barge", index=server.target)[0]["text"].endswith("barge")
    points, _ = server.local.scroll("passages")
    assert {point.id for point in points} == {chunk["chunk_id"] for chunk in out.chunks()}
    assert (server.writes, len(server.local.get_collections().collections)) == ([], 1)
    assert len(server.indexes["passages"]) == (5 if version == OLD else 4)


def test_an_old_server_knows_its_out_and_model_and_still_does_when_upgraded(out, tmp_path, model):
    other_model = write_fake_model(tmp_path / "model", seed=1)
    with fake_qdrant(OLD) as server:
        sync_index(out.path, server.target)
        server.version = NEW
        for name, own, message in (("b", model, "another OUT"), ("c", other_model, "vectors of")):
            with pytest.raises(UsageError, match=message):
                sync_index(Out(tmp_path / name, own).put({name: ["x"]}).path, server.target)
        assert sync_index(out.path, server.target).written == 0


def test_vectors_can_be_added_later_on_an_old_server(tmp_path, model):
    out = Out(tmp_path).put({"a": ["tug"]})
    with fake_qdrant(OLD) as server:
        sync_index(out.path, server.target)
        out.embed_with(model)
        sync_index(out.put({"a": ["barge"]}).path, server.target)
        assert description(server.target, out.path).embedding == out.embedder.record


def test_a_collection_that_lost_its_description_is_known_by_its_stamps(out):
    with fake_qdrant(OLD) as server:
        sync_index(out.path, server.target)
        forget_description(server)
        server.writes.clear()
        assert search(out.path, "ferry", index=server.target)[0]["text"].endswith("ferry")
        assert server.writes == []
        assert sync_index(out.put({"a": ["barge"]}).path, server.target).written == 1
        # No stamp is left in common, so the description must have been stored by now.
        assert sync_index(out.put({"a": ["x"], "b": ["y"]}).path, server.target).written == 2


def test_a_collection_that_lost_its_description_is_not_given_to_another_out(out, tmp_path, model):
    other = Out(tmp_path / "other", model).put({"c": ["yacht"]})
    with fake_qdrant(OLD) as server:
        sync_index(out.path, server.target)
        forget_description(server)
        server.writes.clear()
        with pytest.raises(UsageError, match="does not say which OUT it follows"):
            sync_index(other.path, server.target)
        with pytest.raises(UsageError, match="does not say which OUT it follows"):
            description(server.target, tmp_path / "not yet")
    assert server.writes == []


def test_a_run_that_died_right_after_making_the_collection_is_continued(out, monkeypatch):
    with fake_qdrant(OLD) as server:
        with monkeypatch.context() as patch, pytest.raises(PagemillError):
            patch.setattr(
                "pagemill.retrieval.databases.qdrant.QdrantIndex.upgrade", lambda _: 1 / 0
            )
            sync_index(out.path, server.target)
        assert sync_index(out.path, server.target).written == 2
    assert ("DELETE", "") not in server.writes


def test_a_collection_of_the_users_own_is_left_alone(out):
    with fake_qdrant(OLD) as server:
        server.local.create_collection("passages", models.VectorParams(size=2, distance="Dot"))
        server.indexes["passages"] = {}
        with pytest.raises(UsageError, match="not made by pagemill"):
            sync_index(out.path, server.target)
    assert server.writes == []


def test_a_rate_limit_is_waited_out_for_ten_minutes_at_most(out, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    with fake_qdrant() as server:
        server.pauses = ["400", "400", "7", "0"]
        with pytest.raises(PagemillError, match=r"busy for over 600 s \(HTTP 429"):
            sync_index(out.path, server.target)
        assert sync_index(out.path, server.target).written == 2
    assert slept == [400, 7, 1]


def test_asking_a_local_index_for_its_description_makes_no_folder(out, tmp_path):
    target = f"qdrant://{tmp_path}/qdrant/passages"
    assert description(target, out.path) is None
    assert not (tmp_path / "qdrant").exists()
    sync_index(out.path, target)
    assert description(target, out.path).embedding == out.embedder.record


def test_a_server_before_1_10_is_refused_before_anything_is_written(out):
    with fake_qdrant("1.9.7") as server, pytest.raises(PagemillError, match=r"1\.9\.7; .* 1\.10"):
        sync_index(out.path, server.target)
    assert server.writes == []


@pytest.mark.parametrize(
    ("target", "url"),
    [
        ("qdrant+https://127.0.0.1/a", "https://127.0.0.1/"),
        ("qdrant+https://127.0.0.1:6333/a", "https://127.0.0.1:6333/"),
        ("qdrant+https://[::1]/db/qdrant/a/", "https://[::1]/db/qdrant/"),
        ("qdrant://127.0.0.1/a", "http://127.0.0.1:6333/"),
        ("qdrant://127.0.0.1:80/a", "http://127.0.0.1/"),
    ],
)
def test_the_port_is_the_targets_or_its_schemes(tmp_path, monkeypatch, target, url):
    def fake_send(_, request):  # so nothing is sent
        asked.append(str(request.url))
        return httpx.Response(200, json={"result": {"exists": False}}, request=request)

    asked = []
    monkeypatch.setattr(httpx.Client, "send", fake_send)
    assert description(target, tmp_path) is None
    assert asked[-1] == f"{url}collections/a/exists"


@pytest.mark.parametrize("shows_root", [True, False])
def test_an_ingress_may_add_a_prefix_and_hide_the_root(out, shows_root):
    with fake_qdrant(prefix="/db/qdrant") as server:
        server.shows_root = shows_root
        assert sync_index(out.path, server.target).written == 2
        with pytest.raises(PagemillError, match=r"no Qdrant answers at .*/db \(HTTP 404"):
            description(server.target.replace("/qdrant/", "/"), out.path)


def test_a_server_that_is_not_there_is_named_with_the_way_to_give_a_port(tmp_path):
    place = f"127.0.0.1:{free_port()}"
    with pytest.raises(PagemillError, match=rf"https://{place} .*qdrant\+https://HOST:6333/a\b"):
        description(f"qdrant+https://{place}/a", tmp_path)


def test_a_missing_or_wrong_key_is_named_and_never_shown(tmp_path, monkeypatch):
    with fake_qdrant(key="sesame") as server:
        with pytest.raises(PagemillError, match=r"needs a key.*set QDRANT_API_KEY"):
            description(server.target, tmp_path)
        monkeypatch.setenv("QDRANT_API_KEY", "hunter2")
        with pytest.raises(PagemillError, match=r"refuses the key.*api-key \$QDRANT_API_KEY"):
            description(server.target, tmp_path)
        monkeypatch.setenv("QDRANT_API_KEY", "sesame\n")
        assert description(server.target, tmp_path) is None
    assert server.writes == []


@pytest.mark.parametrize("port", ["", "0", "http", "70000"])
def test_a_port_that_is_none_is_refused(port):
    with pytest.raises(UsageError, match="give a Qdrant index as"):
        check_target(f"qdrant://127.0.0.1:{port}/a")
