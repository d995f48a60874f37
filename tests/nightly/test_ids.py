"""Two manifests that give the same `id`."""

import shutil

import pytest

import pagemill
from tests.nightly.drive import held, ingest, put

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
