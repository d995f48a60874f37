"""A setting that a call cannot honour is an error, unless a shared file holds it."""

import pkgutil

import pytest
import yaml
from click.testing import CliRunner

import pagemill
from pagemill import UsageError
from pagemill.cli.app import commands
from tests.samples import BODY, ROOT, pdf, write
from tests.test_docs import config_keys

ARGUMENTS = {
    "ingest": "in --out out",
    "check": "in --out out",
    "parse": "in",
    "rebuild": "out --out new",
    "status": "out",
    "export": "out --to to",
    "vacuum": "out",
    "index": "out",
    "search": "out words",
    "serve": "--port 0",
    "view": "out --port 0",
}


def error_of(command, *options):
    return CliRunner().invoke(commands, [command, *ARGUMENTS[command].split(), *options]).exception


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "setting"),
    [
        ("ingest", "service.queue=1"),
        ("check", "service.queue=1"),
        *(("parse", own) for own in ("index=lancedb", "prune=true", "manifest=true", "redo=all")),
        *(("rebuild", own) for own in ("limit=1", "prune=true", "dry_run=true")),
        ("status", "redo=all"),
        ("export", "chunking.max_tokens=50"),
        ("vacuum", "dry_run=true"),
        ("index", "embed=true"),
        ("search", "limit=1"),
        ("serve", "index=lancedb"),
        ("view", "ocr=off"),
    ],
)
def test_a_command_refuses_what_it_cannot_honour(command, setting):
    error = error_of(command, "--set", setting)
    assert isinstance(error, UsageError)
    assert f"{command} cannot honour the setting `{setting.partition('=')[0]}`" in str(error)


@pytest.mark.parametrize(
    ("name", "arguments", "settings"),
    [
        ("read_chunks", ["in"], {"dry_run": True}),
        ("read_chunks", ["in"], {"index": "lancedb"}),
        ("parse", ["in"], {"index": "lancedb"}),
        ("parse", ["in"], {"chunking": {"max_tokens": 50}}),
        ("search", ["out", "words"], {"hidden": True}),
    ],
)
def test_a_function_refuses_what_it_cannot_honour(name, arguments, settings):
    with pytest.raises(UsageError, match=f"cannot honour the setting `{next(iter(settings))}"):
        getattr(pagemill, name)(*arguments, **settings)


def test_an_application_refuses_what_it_cannot_honour():
    for own in yaml.safe_load((ROOT / "serve/api.yaml").read_text())["applications"]:
        with pytest.raises(UsageError, match="cannot honour the setting `prune`"):
            pkgutil.resolve_name(own["import_path"])(own["args"] | {"prune": True})


def test_a_shared_file_and_a_default_suit_every_call(tmp_path):
    shared = (ROOT / "pipelines/cpu.yaml").read_bytes() + b"index: lancedb\nprune: true\n"
    write(tmp_path, {"a.pdf": pdf([BODY]), "shared.yaml": shared})
    assert pagemill.parse("a.pdf", config="shared.yaml", dry_run=False).blocks[0].text == BODY
    for command in ARGUMENTS.keys() - {"serve", "check"}:  # which would start Ray
        error = str(error_of(command, "--config", "shared.yaml"))
        assert "nothing found at in" in error or "no pagemill.json" in error


def test_a_dry_run_in_a_shared_file_stops_what_would_write(tmp_path):
    write(tmp_path, {"dry.yaml": b"dry_run: true"})
    assert "cannot honour the setting `dry_run`" in str(error_of("vacuum", "--config", "dry.yaml"))
    assert "no pagemill.json" in str(error_of("status", "--config", "dry.yaml"))


def test_every_command_has_a_scope_of_settings_that_exist():
    from pagemill.config.scopes import SCOPES

    assert commands.commands.keys() - SCOPES.keys() == {"ingest", "check"}
    known = {name for key in config_keys() for name in (key, key.partition(".")[0])}
    assert set().union(*SCOPES.values()) <= known
