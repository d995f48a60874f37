"""`serve OUT` on a real server: search, sections, and filters that no caller can widen."""

import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from click.testing import CliRunner
from fastapi.routing import iter_route_contexts

from pagemill.cli.app import commands
from pagemill.errors import UsageError
from pagemill.retrieval.filters import Filter
from pagemill.server.served_out import OutOptions, served_out
from tests.samples import picture
from tests.server.servers import CLAUSE, SECRET, api, bearer, command, ended, problem, send, submit

OPEN = ("/health", "/ready", "/openapi.json", "/static/")


@pytest.fixture(scope="module")
def server(drive):
    with served_out(OutOptions(drive.out, Filter(), drive.keys), {}) as out, api(out=out) as client:
        yield client


@pytest.fixture
def client(server):
    server.headers = bearer("staff")
    return server


def search(client, query="leave", **fields):
    return client.post("/v1/search", json={"query": query, **fields})


def names(reply):
    hits = [own for hit in reply.json() for own in (hit, *hit["duplicates"])]
    return sorted({hit["relative_path"].rpartition("/")[2] for hit in hits})


def test_a_search_answers_what_the_command_prints(client, drive):
    client.headers = bearer("admin")
    flags = ["-k2", "--format=pdf", "--context=section", "--any=groups=hr", "--any=year>=2020"]
    printed = CliRunner().invoke(commands, ["search", str(drive.out), "leave", "--json", *flags])
    fields = {"any": [["groups", "hr"], ["year", {"gte": 2020}]], "format": "pdf", "k": 2}
    with ThreadPoolExecutor() as threads:
        replies = threads.map(lambda _: search(client, context="section", **fields), range(4))
    assert [reply.json() for reply in replies] == [json.loads(printed.stdout)] * 4
    assert names(search(client, **fields)) == ["leave.pdf"]
    assert "/v1/search" in client.get("/openapi.json").json()["paths"]


def test_a_hit_leads_to_its_section_and_to_its_place_in_the_inspector(client):
    (hit,) = search(client, "연차 휴가", where={"year": {"lt": 2020}}).json()
    section = f"/v1/documents/{hit['doc_id']}/section?position={hit['position']}"
    assert "연차 휴가는 15일이다." in client.get(section).json()["text"]
    assert problem(client.get(f"{section}&where=year>=2020")) == (404, "not_found")
    assert problem(client.get(f"{section}&wehre=year>=2020")) == (400, "bad_request")
    assert hit["citation"]["url"].startswith(f"/#doc={hit['doc_id']}&chunk={hit['chunk_id']}")
    assert client.get(f"/inspect/documents/{hit['doc_id']}/chunks/{hit['chunk_id']}").is_success


def test_the_filters_are_those_of_the_documents_that_the_key_sees(client):
    found = client.get("/v1/filters").json()
    assert (found["documents"], found["formats"]) == (2, {"md": 1, "pdf": 1})
    assert found["metadata"]["groups"] == {"distinct": 2, "values": {"all": 2, "hr": 2}}
    assert [found["metadata"]["year"][end] for end in ("min", "max")] == ["2019", "2024"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"filter": {"year": 2024}}, "`filter` is unknown; the fields are where, any,"),
        ({"where": {"yaer": 2024}}, "no document has the metadata key `yaer`"),
        ({"where": "year=2024"}, "`where` takes an object"),
        ({"any": {}}, "`any` is empty"),
        ({"k": 101}, "`k`: Input should be less than or equal to 100"),
        ({"query": " "}, "the query is empty"),
        ({"query": "a" * 4001}, "`query`: String should have at most 4000"),
        ({"where": {"year": "9" * (1 << 20)}}, "the request has over 1,048,576 bytes"),
    ],
    ids=range(8),
)
def test_a_wrong_search_is_told_what_is_wrong(client, fields, said):
    reply = search(client, **fields)
    assert (reply.is_client_error, reply.json()["message"][: len(said)]) == (True, said)


def test_a_caller_can_only_narrow_its_filter(client):
    assert names(search(client)) == names(search(client, path="**", fold=False)) == ["leave.pdf"]
    assert names(search(client, any={"groups": [f"{SECRET}-board", "hr"]})) == ["leave.pdf"]
    assert names(search(client, where={"groups": f"{SECRET}-board"})) == []
    hidden, absent = (search(client, where={key: 1}).text for key in (f"{SECRET}_code", "unheard"))
    assert hidden == absent.replace("unheard", f"{SECRET}_code")
    assert SECRET not in search(client, where={f"{SECRET[1:]}_code": 1}).text
    client.headers = bearer("admin")
    assert names(search(client)) == [f"copy-{SECRET}.pdf", "leave.pdf", "plan.pdf"]


def test_no_route_shows_a_key_what_is_outside_its_filter(client, drive):
    """A new route fails here until it checks the key, and this test can fill its parameters."""

    def ask(method, path, doc_id, job, key):
        id = job if path.startswith("/v1/jobs") else doc_id
        url = path.format(id=id, doc_id=id, chunk=0, number=1)
        options = {"json": {"query": "leave", "context": "document"}} if method == "POST" else {}
        options |= {"params": {"q": "leave"}} if path.startswith("/inspect") else {}
        headers = {"Pagemill-Owner": "same"} | (bearer(key) if key else {"Authorization": ""})
        reply = client.request(method, url, headers=headers, **options)
        return reply.status_code, reply.text.replace(id, "ID")

    client.headers = bearer("admin") | {"Pagemill-Owner": "same"}
    job = ended(client, submit(client, SECRET.encode(), f"{SECRET}.txt"))["id"]
    routes = [
        (method, route.path)
        for route in iter_route_contexts(client.app.routes)
        for method in route.methods - {"HEAD"}
        if route.path != "/" and not route.path.startswith(OPEN)
    ]
    assert len(routes) > 15
    for route in sorted(routes, key=lambda route: route[0] == "DELETE"):
        hidden, names_one = (drive.ids["plan.pdf"], job), "{" in route[1]
        assert ask(*route, *hidden, None)[0] == 401, route
        status, text = ask(*route, *hidden, "staff")
        assert (status, text) == ask(*route, str(uuid4()), uuid4().hex, "staff"), route
        assert (SECRET in text, status == 404) == (False, names_one), route
        if names_one:
            assert ask(*route, *hidden, "admin")[0] == 200, route
            assert ask(*route, *hidden, "staff") == (status, text), route  # now that it is cached


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "it must hold names"),
        ("a: hush", "each name needs a `key`"),
        ("a: {key: hush}", "`a` needs either a filter"),
        ("a: {key: hush, all: false}", "`a` needs either a filter"),
        ("a: {key: hush, all: true, path: handbook}", "`a` needs either a filter"),
        ("a: {key: hush, wehre: {year: 2024}}", "`a` has `wehre`, which is none of"),
        ("a: {key: hush, where: {}}", "the `where` of `a` is empty"),
        ("a:\n  key: hush\n  any:\n", "the `any` of `a` is empty"),
        ("a: {key: hush, any: {groups: []}}", "the `any` of `a` is empty"),
        ("a: {key: '', all: true}", "the `key` of `a` is empty"),
        ("a: {key: hush, where: {yaer: 2024}}", "no document has the metadata key `yaer`"),
        ("a: {key: hush, path: handbook, path: '**'}", "a name is repeated"),
        ("a: {key: hush, path: handbook}\nb: {key: hush, all: true}", "a key is given twice"),
        ("a: {key: hush", "it is not YAML at line 1"),
    ],
)
def test_a_doubtful_file_of_keys_stops_the_start(drive, tmp_path, text, said):
    (keys := tmp_path / "keys.yaml").write_text(text)
    options = OutOptions(drive.out, Filter(), str(keys))
    with pytest.raises(UsageError, match=said) as raised, served_out(options, {}):
        pass
    assert "hush" not in str(raised.value)


@pytest.mark.slow
def test_the_command_fixes_a_filter_for_every_key_and_still_reads_uploads(drive, monkeypatch):
    monkeypatch.setenv("PAGEMILL_SERVE_KEY", "main-key")
    flags = "--keys", drive.keys, "--any", "groups=hr", "--model", "tesseract"
    with command("serve", drive.out, *flags) as client:
        for key in ("main", "admin"):
            client.headers = bearer(key)
            assert [hit["text"].count(CLAUSE) for hit in search(client).json()] == [1]
            assert client.get("/inspect/documents").text.count(SECRET) == 0
        assert send(client, picture("Mind the gap"), "a.png").text.endswith("Mind the gap\n")
