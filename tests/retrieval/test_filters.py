import unicodedata
from contextlib import closing

import pyarrow as pa
import pytest
from click.testing import CliRunner

from pagemill.cli.app import commands
from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.analyzer import query_terms
from pagemill.retrieval.catalog import Catalog
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.filters import Filter, parse_condition
from pagemill.retrieval.required_keys import release_keys, require_keys
from pagemill.retrieval.sync import sync_index
from pagemill.store.indexes import REQUIRED_KEYS, copy_required_keys, required_keys
from pagemill.store.tables import Store
from tests.retrieval.outs import Out
from tests.samples import source

QUOTE = unicodedata.normalize("NFD", "삼호전자/견적서.pdf")
OTHER, PLAN, CHILD, STAR = (
    "대한상사/견적서.pdf",
    "[2024] o'neil/plan.DOCX",
    "hr/old.zip/in/memo.pdf",
    "hr*/100%.txt",
)
METADATA = {
    QUOTE: {"group": ["영업", "o'neil"], "year": 2019, "signed": "2024-01-31T23:00:00+09:00"},
    OTHER: {"group": ["법무"], "year": "2020", "signed": "2024-02-01", "price": "1,200.5"},
    PLAN: {"group": [], "owner": "kim", "year": 2024, "sign": "a>=b"},
    CHILD: {"group": ["hr"], "year": "unknown", "price": 900},
    STAR: {"owner": "lee", "year": ["1999", "2030"]},
}
CASES = [
    ({"any": {"group": ["영업", "법무"], "owner": "kim"}}, {QUOTE, OTHER, PLAN}),
    ({"any": [("group", "o'neil"), ("group", "nobody")]}, {QUOTE}),
    ({"any": {"group": [], "owner": "lee"}}, {STAR}),
    ({"any": {"group": []}}, set()),
    ({"any": {"group": "hr", "year": {"gt": 2025}}}, {CHILD, STAR}),
    ({"where": {"year": {"gte": 2020, "lt": 2024}}}, {OTHER}),
    ({"where": {"year": {"lte": "2019"}}, "any": {"owner": ["kim", "lee"]}}, {STAR}),
    ({"where": {"year": {"lte": "2019"}}, "any": {"owner": {"kim": 0, "lee": 0}.keys()}}, {STAR}),
    ({"where": {"year": {"gt": 3000}}}, set()),
    ({"where": {"price": {"gt": 1000}}}, {OTHER}),
    ({"where": {"signed": {"lte": "2024-01-31"}}}, {QUOTE}),
    ({"where": {"signed": {"gt": "2024-01-31T14:30:00Z"}}}, {OTHER}),
    ({"where": {"signed": {"lte": 2024}}}, {QUOTE, OTHER}),
    ({"where": {"signed": {"lte": "2024.01"}}}, set()),  # a number, and no year
    ({"where": [parse_condition("sign=a>=b")]}, {PLAN}),
    ({"path": "삼호전자"}, {QUOTE}),
    ({"path": [unicodedata.normalize("NFD", "./대한상사/"), "삼호"]}, {OTHER}),
    ({"path": "????/견적?.*"}, {QUOTE, OTHER}),
    ({"path": "[2024] o'neil/*"}, {PLAN}),
    ({"path": "hr"}, {CHILD}),
    ({"path": "hr*"}, {CHILD, STAR}),
    ({"path": r"hr\*"}, {STAR}),
    ({"path": ["hr/old.zip", "**/100%.txt"]}, {CHILD, STAR}),
    ({"path": "*.pdf", "where": {"year": {"gte": 2020}}}, {OTHER}),
    ({"format": ["docx", ".TXT"]}, {PLAN, STAR}),
    ({"format": "pdf", "path": "hr"}, {CHILD}),
]


def paths(view, hits, filter):
    rows = view.rows(hits, filter)
    assert len(rows) == len(hits)
    return [rows[hit.chunk_id]["relative_path"] for hit in hits]


@pytest.fixture
def out(tmp_path, model):
    """The chunks of `many` rank above all others, so a filter after the cut would leave none."""
    documents = {name: ["tug 금액 and other words"] for name in METADATA}
    return Out(tmp_path / "out", model).put(documents | {"many": ["tug tug"] * 30}, METADATA)


def assert_filters(out, index):
    with closing(Corpus(out.path, {"index": index})) as corpus:
        view = corpus.current()
        stored = {row["chunk_id"]: row for row in out.chunks()}
        vector = next(row["embedding"] for row in stored.values() if "tug tug" in row["text"])
        for given, expected in CASES:
            filter, limit = Filter.of(**given), max(len(expected), 1)
            view.check(filter)
            for hits in view.by_keyword(["tug"], filter, limit), view.by_vector(vector, filter, 9):
                assert set(paths(view, hits, filter)) == expected, given
            assert set(view.documents(filter)["relative_path"].to_pylist()) == expected
        hits = view.by_keyword(query_terms("삼호전자 견적 금액"), Filter(), 2)
        assert paths(view, hits, Filter()) == [QUOTE, OTHER]
        assert view.by_keyword(["pdf", "zip", "docx"], Filter(), 5) == []
        assert view.by_vector(vector, Filter(), 1)[0].score == pytest.approx(1, abs=1e-4)
        assert view.rows(hits, Filter.of(path="hr")) == {}
        many = source("many").doc_id
        rows = view.chunks(many, Filter(), 28, 40) + view.chunks(many, Filter(), -1, 0)
        assert [row["position"] for row in rows] == [28, 29, 0]
        assert view.chunks(many, Filter.of(path="hr")) == view.chunks("' OR 1", Filter()) == []
        for row in [*rows, *view.rows(hits, Filter()).values()]:
            whole = stored[row["chunk_id"]] | {"metadata": METADATA.get(row["relative_path"], {})}
            del whole["batch_id"], whole["embedding"], row["relative_path"]
            assert row == whole


def test_a_file_whose_name_tells_no_format_has_the_one_it_was_read_as():
    read = {"download": "a/pdf-4", "get.php": "a/pdf-3", "b.doc": "a/rtf-2", "c": "a/formats-2"}
    columns = {"relative_path": [*read, "d.pdf"], "reading_fingerprint": [*read.values(), None]}
    catalog = Catalog(pa.table(columns))
    found = {
        name: catalog.passing(Filter.of(format=name)).nonzero()[0].tolist()
        for name in ("pdf", "php", "doc", "rtf", "formats")
    }
    assert found == {"pdf": [0, 1, 4], "php": [1], "doc": [2], "rtf": [], "formats": []}


@pytest.mark.parametrize("kept", [0, 1000])
def test_a_scan_filters_before_the_cut(out, monkeypatch, kept):
    monkeypatch.setattr("pagemill.retrieval.full_scan.KEPT_CHUNKS", kept)
    assert_filters(out, None)


def test_every_database_filters_alike_and_holds_whole_rows(out, target, monkeypatch):
    sync_index(out.path, target)
    monkeypatch.delattr("pagemill.retrieval.snapshot.Snapshot.chunks")
    assert_filters(out, target)


def test_a_broad_path_filter_is_whole_though_the_best_hits_lie_outside(tmp_path, monkeypatch):
    monkeypatch.setattr("pagemill.retrieval.selection.MANY_DOCUMENTS", 0)
    out = Out(tmp_path).put({"in/a": ["tug and more"] * 20, "out/b": ["tug tug"] * 20})
    sync_index(out.path)
    view, filter = Corpus(out.path, {}).current(), Filter.of(path="in")
    assert paths(view, view.by_keyword(["tug"], filter, 2), filter) == ["in/a"] * 2


@pytest.mark.parametrize(
    ("text", "pair"),
    [
        ("year>=2020", ("year", {"gte": "2020"})),
        (" 날짜 < 2024-01-31 ", ("날짜", {"lt": "2024-01-31"})),
        ("note=a<b>=c", ("note", "a<b>=c")),
        ("size=<10", ("size", "<10")),
        ("a<b=c", ("a<b", "c")),
        ("empty=", ("empty", "")),
    ],
)
def test_a_flag_is_parsed(text, pair):
    assert parse_condition(text) == pair


@pytest.mark.parametrize(
    "make",
    [
        *(lambda t=t: parse_condition(t) for t in ("year", "=1", ">=1", "year>soon", "year>=")),
        lambda: Filter.of(any=[]),
        lambda: Filter.of(any={}),
        lambda: Filter.of(any=(pair for pair in ())),
        lambda: Filter.of(path=[]),
        lambda: Filter.of(path=""),
        lambda: Filter.of(path="\ud800"),
        lambda: Filter.of(format=3),
        lambda: Filter.of("group=hr"),
        lambda: Filter.of(["ab"]),
        lambda: Filter.of({"year": {}}),
        lambda: Filter.of({"year": {"from": 1}}),
        lambda: Filter.of({"year": {"gte": "2024-13-01"}}),
        lambda: Filter.of({"year": {"gte": float("nan")}}),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(make):
    with pytest.raises(UsageError):
        make()


def test_a_glob_cannot_take_exponential_time():
    catalog = Catalog(pa.table({"relative_path": ["a" * 250, "a/" * 120]}))
    assert not catalog.passing(Filter.of(path=["*a" * 100 + "b", "**/" * 300 + "b"])).any()


def test_an_unknown_key_is_named_with_the_near_one_that_the_caller_may_see(out):
    view, fixed = Corpus(out.path, {}).current(), Filter.of({"group": "hr"})
    with pytest.raises(UsageError, match=r"key `Ownr`; did you mean `owner`\?"):
        view.check(Filter.of(any={"group": "hr", "Ownr": "kim"}))
    view.check(Filter.of({"price": 1}), fixed)
    for key in ("ownr", "owner"):
        with pytest.raises(UsageError, match=f"key `{key}`$"):
            view.check(Filter.of({key: "kim"}), fixed)
    with pytest.raises(UsageError, match=r"key `ownr`$"):
        view.check(Filter(), Filter.of({"ownr": "kim"}))


def test_an_out_that_requires_a_key_finds_nothing_without_it(out, tmp_path):
    def found(filter):
        view = corpus.current()
        return set(paths(view, view.by_keyword(["tug"], filter, 50), filter))

    corpus = Corpus(out.path, {})
    hits = corpus.current().by_keyword(["tug"], Filter(), 50)
    with pytest.raises(UsageError, match="did you mean `group`"):
        require_keys(out.path, ["grup"])
    assert require_keys(out.path, ["group"]) == ["group"]
    view = corpus.current()
    for open_filter in (Filter(), Filter.of(path="hr"), Filter.of(any={"group": "hr", "year": 1})):
        with pytest.raises(UsageError, match="requires a filter on `group`"):
            view.check(open_filter)
        assert not found(open_filter)
        assert not view.by_vector(out.chunks()[0]["embedding"], open_filter, 5)
        assert not (view.rows(hits, open_filter) or view.documents(open_filter))
        assert not view.chunks(hits[0].doc_id, open_filter)
    view.check(Filter(), Filter.of({"group": "hr"}))
    assert found(Filter.of(any={"group": ["hr", "법무"]})) == {CHILD, OTHER}
    assert found(Filter.owner() & Filter.of(format="txt")) == {STAR}

    require_keys(out.put({"new": ["tug"]}).path, ["owner"])
    assert not found(Filter.of({"group": "hr"}))
    assert found(Filter.of(any={"group": [], "owner": "kim"})) == {PLAN}
    rebuilt = Store(Out(tmp_path / "new").put({}).path)
    copy_required_keys(Store(out.path), rebuilt)
    assert required_keys(rebuilt) == ["group", "owner"]
    with pytest.raises(UsageError, match="it requires group, owner"):
        release_keys(out.path, ["year"])
    assert release_keys(out.path, ["group", "owner"]) == []
    assert len(found(Filter())) == 7

    (tmp_path / "out" / REQUIRED_KEYS).write_text("")
    with pytest.raises(PagemillError, match="not a JSON list"):
        corpus.current()


@pytest.mark.parametrize(
    ("flags", "is_the_filters"),
    [(["--format=text"], True), (["--where=year=>2020"], True), (["--format=pdf"], False)],
)
def test_the_command_says_if_no_document_passes(tmp_path, flags, is_the_filters):
    out = Out(tmp_path).put({"a.pdf": ["ferries"]}, {"a.pdf": {"year": 2024}})
    said = CliRunner().invoke(commands, ["search", out.path, "zeppelin", *flags]).stderr
    assert said.startswith("nothing found")
    assert ("no document passes the filter" in said) == is_the_filters
