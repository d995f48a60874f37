"""The manual's commands and snippets, as they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import ray

import pagemill
from pagemill.cli.app import commands
from pagemill.store.tables import Store
from tests.runners.ray_data.test_job import python_on
from tests.samples import ROOT, write
from tests.server.servers import command

PAGES = sorted([*ROOT.glob("README*.md"), *(ROOT / "docs").rglob("*.md")])
TUTORIAL = ROOT / "docs/tutorial.md"
SEARCH = ROOT / "docs/search.md"
GUIDES = [page for page in PAGES if page != TUTORIAL]
# Commands that are tested elsewhere: CI installs, test_job.py runs jobs on a bucket and a deployed
# model, tests/deployment starts Ray heads, and tests/real_vllm checks the flags of vLLM servers.
ELSEWHERE = re.compile(
    r"\b(?:SOURCE|DIR|s3://|install|micromamba|serve deploy|vllm serve|ray start|ray get-auth)"
)
# In a command's place, and not as the name of a stack or an image.
COMMAND = re.compile(r"(?:^(?:\w+=\S+ )*|(?:--|&&|\|) +|bin/)pagemill (.*)")


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def lines(page):
    return [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]


def runnable(page):
    if page.name == "clusters.md":  # its commands are for a cloud; tests/deployment stands in
        return []
    found = [line for line in lines(page) if line[0] != "#" and not ELSEWHERE.search(line)]
    if page.name == "README.ko.md":  # the commands that it shares with README.md run there
        english = [shlex.split(line, comments=True) for line in lines(ROOT / "README.md")]
        return [line for line in found if shlex.split(line, comments=True) not in english]
    return found


def named(pages):
    return [pytest.param(page, id=str(page.relative_to(ROOT))) for page in pages]


def test_every_command_takes_the_arguments_that_it_is_shown_with():
    shown = [
        shlex.split(found[1], comments=True)
        for page in PAGES
        for line in lines(page)
        if (found := COMMAND.search(line.replace("python jobs/ingest.py", "pagemill ingest")))
    ]
    assert len(shown) > 15
    for name, *arguments in shown:
        commands.commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", named(PAGES))
def test_every_link_leads_somewhere(page):
    prose = re.sub("`[^`\n]+`", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.fixture(scope="module")
def first_out(cluster, tmp_path_factory):
    """What the README's first command leaves."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "examples").symlink_to(ROOT / "examples")
    pagemill.ingest(folder / "examples", folder / "out")
    return folder / "out"


@pytest.fixture
def terminal(first_out, forked_commands, tmp_path):
    script = f'#!/bin/sh\nexec {shlex.join(forked_commands)} -m pagemill "$@"\n'
    programs = write(tmp_path / ".bin", {"pagemill": script.encode()})
    (programs / "pagemill").chmod(0o755)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    shutil.copytree(first_out, tmp_path / "out")
    own = {
        "PATH": f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "RAY_ADDRESS": ray.get_runtime_context().gcs_address,
        "no_proxy": "127.0.0.1",
    }
    return {"cwd": tmp_path, "env": os.environ | own}


@pytest.mark.slow
@pytest.mark.parametrize("page", named(filter(runnable, GUIDES)))
def test_the_commands_work(page, terminal):
    """Servers get a free port in place of the usual one."""
    if "--lang ko" in " ".join(runnable(page)) and not shutil.which("tesseract"):
        pytest.skip("Tesseract is not installed")
    script = "\n".join(runnable(page)) + "\n"
    servers = re.compile(r"^pagemill ((?:serve|view)\b[^#\n]*).*\n", re.M)
    with ExitStack() as stack:
        for arguments in map(shlex.split, servers.findall(script)):
            client = stack.enter_context(command(*arguments, **terminal))
            assert "<title>pagemill" in client.get("/").text
            if arguments[0] == "serve":
                script = script.replace(":8000", f":{client.base_url.port}")
        shell = ["bash", "-o", "pipefail", "-ec", servers.sub("", script)]
        done = subprocess.run(shell, capture_output=True, text=True, **terminal)
    assert done.returncode == 0, done.stderr
    assert ("pagemill search" in script) == bool(re.search(r"^1\. ", done.stdout, re.M))


@pytest.mark.slow
def test_the_search_snippet_finds_and_reads(terminal, monkeypatch, capsys):
    monkeypatch.chdir(terminal["cwd"])
    exec("\n".join(blocks(SEARCH, "python")), {})
    label, section = capsys.readouterr().out.split("\n", 1)
    assert label == "report.pdf, p. 2" and "Replace the gearbox" in section


@pytest.mark.slow
@pytest.mark.parametrize("page", named(p for p in GUIDES if p != SEARCH and blocks(p, "python")))
def test_the_snippets_work(page, terminal, first_out, monkeypatch):
    """Each ends with the examples' chunks, as an Arrow table or a Ray dataset."""
    monkeypatch.chdir(terminal["cwd"])
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    chunks = names["chunks"]
    rows = chunks.take_all() if isinstance(chunks, ray.data.Dataset) else chunks.to_pylist()
    stored = Store(str(first_out)).read("chunks")["embed_text"].to_pylist()
    assert stored and sorted(row["embed_text"] for row in rows) == sorted(stored)


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(cluster, terminal, first_out, monkeypatch, capsys):
    """`out` is already ingested, so only the job on the tests' cluster reads the examples."""
    terminal["cwd"] = first_out.parent
    script = "\n".join(runnable(TUTORIAL)).replace("127.0.0.1:8265", cluster.dashboard_url)
    script = script.replace("-- pagemill", f"-- {python_on(cluster)} -m pagemill")
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, **terminal)
    assert done.returncode == 0, done.stdout + done.stderr
    monkeypatch.chdir(terminal["cwd"])
    exec("\n".join(blocks(TUTORIAL, "python")), {})
    printed = done.stdout + done.stderr + capsys.readouterr().out
    shown = blocks(TUTORIAL, "text")
    assert len(shown) > 4
    for output in shown:
        assert re.search(re.escape(output).replace("…", ".*"), printed), printed
