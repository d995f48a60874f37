"""`pagemill mcp`, asked by the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys
from uuid import uuid4

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from pagemill.retrieval.filters import Filter
from pagemill.server.mcp_transports import create_mcp_app
from pagemill.server.served_out import OutOptions, served_out
from tests.server.servers import CLAUSE, SECRET, bearer, serving


@pytest.fixture(scope="module")
def server(drive):
    with (
        served_out(OutOptions(drive.out, Filter(), drive.keys), {}) as out,
        serving(create_mcp_app(out, "127.0.0.1", None)) as client,
    ):
        yield client


async def lists_searches_and_reads_within_its_filter(client, drive, base_url):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        (content,) = result.content
        assert SECRET not in content.text
        assert result.is_error or json.loads(content.text) == result.structured_content
        return content.text if result.is_error else result.structured_content

    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["search", "read_section", "list_filters"]
    assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)
    groups = {"groups": ["hr", f"{SECRET}-board"]}
    (hit,) = (await call("search", query="annual leave", any=groups))["hits"]
    assert (CLAUSE in hit["text"], hit["citation"].endswith("leave.pdf, p. 1")) == (True, True)
    assert hit["url"].startswith(f"{base_url}/#doc={drive.ids['leave.pdf']}&")
    section = await call("read_section", doc_id=hit["doc_id"], position=hit["position"])
    assert "Parking costs nothing." in section["text"]
    assert (await call("list_filters"))["formats"] == {"md": 1, "pdf": 1}
    ids = drive.ids["plan.pdf"], str(uuid4())
    refusals = {(await call("read_section", doc_id=id)).replace(id, "ID") for id in ids}
    assert refusals == {"there is no chunk 0 of a document ID"}
    assert "`filter` is unknown" in await call("search", query="leave", filter={"year": 2024})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_each_key_has_its_own_filter(server, drive, mode):
    async def ask():
        url = str(server.base_url).rstrip("/")
        async with (
            httpx2.AsyncClient(headers=bearer("staff"), trust_env=False) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
        ):
            await lists_searches_and_reads_within_its_filter(client, drive, url)
            http.headers.update(bearer("admin"))
            found = await client.call_tool("read_section", {"doc_id": drive.ids["plan.pdf"]})
            assert found.structured_content["text"].endswith(f"No leave in the {SECRET}.")

    asyncio.run(ask())


def test_over_http_no_key_and_other_sites_are_refused(server, drive):
    def status(headers):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return server.post("/mcp", json=call, headers=headers).status_code

    key = bearer("staff")
    foreign = key | {"Host": "other.example"}, key | {"Origin": "http://other.example"}
    assert [*map(status, (key, {}, bearer("wrong"), *foreign))] == [200, 401, 401, 421, 403]
    opened = (f"/inspect/documents/{drive.ids[name]}" for name in ("leave.pdf", "plan.pdf"))
    assert [server.get(url, headers=key).status_code for url in opened] == [200, 404]


@pytest.mark.slow
def test_over_stdio_the_flags_fix_the_filter(drive):
    async def ask():
        flags = "--any", "groups=all", "--base-url", "https://docs.example/"
        arguments = ["-m", "pagemill", "mcp", str(drive.out), *flags]
        started = StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ})
        async with Client(started) as client:
            await lists_searches_and_reads_within_its_filter(client, drive, "https://docs.example")

    asyncio.run(ask())


@pytest.mark.long
def test_over_stdio_a_signal_ends_it_quietly_while_its_input_is_open(drive):
    line = [sys.executable, "-m", "pagemill", "mcp", drive.out]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate()
        assert (server.wait(60), server.stdout.read(), server.stderr.read()) == (0, b"", b"")
