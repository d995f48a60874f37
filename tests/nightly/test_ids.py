"""Manifests that share an `id`, or give it to another file."""

import shutil

import pytest

import pagemill
from pagemill.runners.choice import AutoRunner
from tests.nightly.drive import held, indexed, ingest, put

pytestmark = pytest.mark.usefixtures("no_cluster")


@pytest.fixture
def out(tmp_path):
    (put(tmp_path / "legal", a="contract") / "list.csv").write_text("uri,id,team\na.pdf,1,legal")
    ingest(tmp_path / "legal/list.csv", tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize("file", ["another", "missing", "the same bytes"])
@pytest.mark.parametrize("prune", [False, True])
def test_a_collision_is_refused_and_the_other_rows_are_read(tmp_path, out, file, prune):
    before = held(out)
    hr = put(tmp_path / "hr", a="contract" if file == "the same bytes" else "payroll", b="rota")
    if file == "missing":
        (hr / "a.pdf").unlink()
    (hr / "list.csv").write_text("uri,id,team\na.pdf,1,hr\nb.pdf,2,hr")
    problem = ingest(hr / "list.csv", out, prune=prune).problems[0]
    assert all(name in problem for name in ("hr/a.pdf", "hr/list.csv", "legal/list.csv"))
    assert held(out) == [*before, ("rota", (hr / "b.pdf").as_uri(), {"team": "hr"})]
    assert not pagemill.search(out, "contract", where={"team": "hr"})


def test_a_manifest_is_read_in_the_encoding_that_is_named(tmp_path):
    listed = put(tmp_path / "legal", a="contract") / "list.csv"
    listed.write_text("uri,team\na.pdf,법무", "cp949")
    ingest(listed, tmp_path / "out", manifest_encoding="cp949")
    assert held(tmp_path / "out")[0][2] == {"team": "법무"}


def test_a_manifest_that_is_merely_unmounted_keeps_its_ids(tmp_path, out):
    before = held(out)
    shutil.rmtree(tmp_path / "legal")
    (put(tmp_path / "hr", a="payroll") / "list.csv").write_text("uri,id\na.pdf,1")
    assert ingest(tmp_path / "hr/list.csv", out).problems
    assert held(out) == before


@pytest.mark.parametrize("how", ["folder moved", "folder copied", "file moved", "new list", "told"])
def test_a_move_keeps_its_id(tmp_path, out, how):
    legal, new, word, settings = tmp_path / "legal", tmp_path / "new", "contract", {}
    shutil.copytree(legal, new)
    uri, team = new / "a.pdf", "legal" if how.startswith("folder") else "board"
    if how == "folder moved":
        shutil.rmtree(legal)
    elif how == "file moved":
        (legal / "a.pdf").unlink()
    elif how == "new list":
        uri = legal / "a.pdf"
    elif how == "told":
        word, settings = "amended", {"replaces": legal / "list.csv"}
        put(new, a=word)
    (new / "list.csv").write_text(f"uri,id,team\n{uri},1,{team}")
    assert not ingest(new / "list.csv", out, **settings).problems
    assert held(out) == [(word, uri.as_uri(), {"team": team})]


@pytest.mark.parametrize("how", ["missing", "empty", "beyond the limit", "stopped"])
@pytest.mark.parametrize("row", ["", "a.pdf,2,legal"])
def test_an_id_that_passes_to_another_file_does_not_give_it_the_old_text(
    tmp_path, out, monkeypatch, how, row
):
    docs = put(tmp_path / "legal", new="new", rota="rota")
    ingest(docs / "list.csv", out, index="lancedb")
    (docs / "list.csv").write_text(f"uri,id,team\nnew.pdf,0,hr\nrota.pdf,1,hr\n{row}")
    if how == "stopped":
        monkeypatch.setattr(AutoRunner, "running", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ingest(docs / "list.csv", out)
    else:
        if how != "beyond the limit":
            (docs / "rota.pdf").unlink() if how == "missing" else (docs / "rota.pdf").write_text("")
        report = ingest(docs / "list.csv", out, limit=1 if "limit" in how else None)
        assert "a.pdf now names" in report.problems[0]
    assert held(out) == indexed(out)
    assert all(own == {"team": "legal"} for word, _, own in held(out) if word == "contract")


def test_a_file_that_breaks_as_it_moves_keeps_its_text_under_the_new_permission(tmp_path, out):
    docs = tmp_path / "legal"
    (docs / "a.pdf").rename(docs / "z.pdf").write_text("")
    (docs / "list.csv").write_text("uri,id,team\nz.pdf,1,board")
    assert ingest(docs / "list.csv", out).out_of_date == 1
    assert [(word, own) for word, _, own in held(out)] == [("contract", {"team": "board"})]


def test_a_broken_file_that_gets_a_new_id_keeps_its_text_under_the_new_permission(tmp_path, out):
    docs = tmp_path / "legal"
    (docs / "a.pdf").write_text("")
    (docs / "list.csv").write_text("uri,id,team\na.pdf,7,board")
    for _ in range(2):
        ingest(docs / "list.csv", out, prune=True, max_prune_share=1)
        assert [(word, own) for word, _, own in held(out)] == [("contract", {"team": "board"})]
    ingest(put(docs, a="amended") / "list.csv", out)
    assert [word for word, _, _ in held(out)] == ["amended"]


def test_a_manifest_takes_over_all_that_the_one_it_replaces_listed(tmp_path):
    docs, out = put(tmp_path / "docs", a="a", b="b", c="c"), tmp_path / "out"
    (docs / "mon.csv").write_text("uri,id,team\na.pdf,1,all\nb.pdf,2,all\nc.pdf,3,all")
    ingest(docs / "mon.csv", out)
    (docs / "tue.csv").write_text("uri,id,team\nb.pdf,B,board\nc.pdf,3,all")
    assert ingest(docs / "tue.csv", out, replaces=docs / "mon.csv").gone == 1
    assert ingest(docs / "tue.csv", out, prune=True).removed == [(docs / "a.pdf").as_uri()]
    assert [(word, own["team"]) for word, _, own in held(out)] == [("b", "board"), ("c", "all")]
