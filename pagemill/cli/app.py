"""The commands. Each imports its work when it runs, so that none pays for another's libraries."""

import logging
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn, TypeVar, get_args

import click
import msgspec

from pagemill.cli.progress import progress
from pagemill.cli.summary import (
    estimate_lines,
    finding_line,
    hit_lines,
    index_line,
    plain,
    status_lines,
    summary_lines,
)
from pagemill.config import Ocr, Redo, build_config, given_settings
from pagemill.errors import PagemillError, UsageError
from pagemill.exports.writer import FORMATS
from pagemill.inference.registry import MODELS
from pagemill.inference.vlm.models import ADAPTERS
from pagemill.stages.report import Report, raise_problems

EXIT_ERROR, EXIT_USAGE, EXIT_FAILURES = 1, 2, 3
LOOPBACK = "127.0.0.1"
Command = TypeVar("Command", bound=Callable[..., Any])

say = partial(click.echo, err=True)


def config_options(command: Command) -> Command:
    command = click.option(
        "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="One setting, as a.b=1."
    )(command)
    return click.option("--config", metavar="FILE", help="A YAML file of settings.")(command)


def reading_options(command: Command) -> Command:
    command = click.option(
        "--lang", metavar="ko,en", help="The languages of scans; chooses a model that reads them."
    )(command)
    command = click.option(
        "--ocr",
        type=click.Choice(get_args(Ocr)),
        help="What goes to the model: scans and pictures (auto), nothing, or every PDF page.",
    )(command)
    command = click.option(
        "--endpoint", metavar="URL", help="An OpenAI-compatible server that runs the model."
    )(command)
    models = f"{', '.join([*MODELS, *ADAPTERS])} [rapidocr]."
    return click.option("--model", metavar="NAME", help=models)(command)


flag = partial(click.option, is_flag=True, default=None)  # None leaves it to the config


def embedding_options(command: Command) -> Command:
    command = click.option(
        "--embed-model", metavar="NAME", help="A model on the Hugging Face hub, or a folder."
    )(command)
    return click.option("--embed", is_flag=True, default=None, help="Add vectors.")(command)


index_option = click.option(
    "--index", metavar="TARGET", help="lancedb (in OUT), qdrant://… or postgresql://… [lancedb]."
)
out_option = click.option("--out", required=True, metavar="OUT", help="A folder or an s3:// URL.")
manifest_option = flag(
    "--manifest", help="SOURCE is a list of documents: text, CSV, JSON Lines or Parquet."
)
format_option = click.option("--format", type=click.Choice(FORMATS), default="markdown")


def port_option(default: int) -> Callable[[Command], Command]:
    help = f"With 0, any that is free [{default}]."
    return click.option(
        "--port", type=click.IntRange(0, 65535), default=default, metavar="N", help=help
    )


def settings_from(config: str | None, pairs: Sequence[str], **flags: Any) -> dict[str, Any]:
    """Merges the settings of a command: a flag beats `--set`, which beats the file."""
    overrides: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not `{pair}`")
        overrides[key.strip()] = value.strip()
    overrides |= {name: value for name, value in flags.items() if value is not None}
    # It checks them too: a typing mistake should not wait for Ray to be imported.
    return dict(given_settings(config, overrides, click.get_current_context().command.name))


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pagemill")
def commands() -> None:
    """PDFs, scans, Office and HWP files, mail and web pages in, embedding-ready chunks out."""


@commands.command()
@click.argument("source")
@out_option
@reading_options
@manifest_option
@flag("--dry-run", help="Estimate pages, regions and hours from a sample, and write nothing.")
@flag("--prune", help="Remove the documents that are gone from SOURCE.")
@click.option("--limit", type=int, metavar="N", help="Read at most N documents.")
@click.option("--redo", type=click.Choice(get_args(Redo)), help="Read these documents again.")
@click.option("--max-failure-rate", type=float, help="Exit with 3 above this share [0.05].")
@embedding_options
@click.option(
    "--index", metavar="TARGET", help="Then update lancedb, qdrant://… or postgresql://…."
)
@config_options
def ingest(source: str, out: str, **options: Any) -> None:
    """Read what is new under SOURCE into the tables at OUT.

    SOURCE is a file, a folder, a glob or a URL such as s3://bucket/prefix.
    """
    settings = settings_from(**options)
    with progress() as observer:
        from pagemill.commands.ingest import run_ingest

        report = run_ingest(source, out, settings, observer)
    if report.estimate:
        click.echo("\n".join(estimate_lines(report, report.estimate)))
        raise_problems(report)
    else:
        conclude(report, too_many=report.too_many_failures)


@commands.command()
@click.argument("old", metavar="OUT")
@click.option("--out", required=True, metavar="NEW", help="A folder or an s3:// URL.")
@embedding_options
@config_options
def rebuild(old: str, out: str, **options: Any) -> None:
    """Chunk and embed what OUT holds again, with no source and no OCR."""
    settings = settings_from(**options)
    with progress() as observer:
        from pagemill.commands.rebuild import run_rebuild

        report = run_rebuild(old, out, settings, observer)
    conclude(report, too_many=False)


@commands.command()
@click.argument("out")
@click.option(
    "--retain-hours",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Spare what was replaced within so many hours, for readers of older versions [0].",
)
@config_options
def vacuum(out: str, retain_hours: int, **options: Any) -> None:
    """Erase deleted and replaced text and images from OUT for good."""
    from pagemill.commands.vacuum import vacuum as erase

    scratch = build_config(settings_from(**options)).pipeline.scratch
    click.echo(f"erased     {erase(out, retain_hours, scratch):,} files", err=True)


@commands.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@reading_options
@click.option("--to", metavar="DIR", help="Write files here instead of printing.")
@format_option
@click.option("--workers", type=int, metavar="N", help="Cores to use [all].")
@embedding_options
@config_options
def parse(paths: Sequence[str], to: str | None, format: str, **options: Any) -> None:
    """Read documents with no Ray, for a quick look."""
    from pagemill.commands.parse import parse_to

    if (options["embed"] or options["embed_model"]) and format != "chunks":
        raise UsageError("only chunks have vectors: add --format chunks")
    config = build_config(settings_from(**options))
    with progress(bar=to is not None or not sys.stdout.isatty()) as observer:
        report = parse_to(paths, to, format, config, observer)
    conclude(report, too_many=bool(report.failures))


@commands.command()
@click.argument("out")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@config_options
def status(out: str, as_json: bool, **options: Any) -> None:
    """Show what OUT holds, and what failed."""
    from pagemill.commands.status import status_with

    found = status_with(out, settings_from(**options))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(found)))
    else:
        click.echo("\n".join(status_lines(found)))


@commands.command()
@click.argument("out")
@click.option("--to", required=True, metavar="DIR", help="The folder to write.")
@format_option
@config_options
def export(out: str, to: str, format: str, **options: Any) -> None:
    """Write what OUT holds as the files that `parse` would."""
    from pagemill.commands.export import export_to

    settings = settings_from(**options)
    with progress() as observer:
        report = export_to(out, to, format, settings, observer)
    conclude(report, too_many=False, skipped="that failed to be read")
    if report.failures:
        raise PagemillError(f"could not write {len(report.failures)} of the files")


def conclude(report: Report, *, too_many: bool, skipped: str = "already done") -> None:
    click.echo("\n".join(summary_lines(report, skipped)), err=True)
    raise_problems(report)
    if too_many:
        sys.exit(EXIT_FAILURES)


@commands.command()
@click.argument("source")
@out_option
@reading_options
@manifest_option
@embedding_options
@click.option("--index", metavar="TARGET", help="Try lancedb, qdrant://… or postgresql://… too.")
@config_options
def check(source: str, out: str, **options: Any) -> None:
    """Try what `ingest` would need on each kind of node, and store nothing."""
    settings = settings_from(**options)
    from pagemill.preflight.checks import run_checks

    if not run_checks(source, out, settings, lambda finding: click.echo(finding_line(finding))):
        raise PagemillError("not every check passed")


@commands.command()
@click.argument("out")
@index_option
@click.option("--forget", is_flag=True, help="Stop keeping it in sync; lancedb is deleted.")
@config_options
def index(out: str, forget: bool, **options: Any) -> None:
    """Sync a vector database with OUT's chunks."""
    target = build_config(settings_from(**options)).index
    from pagemill.retrieval.databases.registry import without_secrets
    from pagemill.retrieval.sync import sync_index
    from pagemill.store import indexes
    from pagemill.store.tables import Store

    if forget and not target:
        raise UsageError("--forget needs --index TARGET; `pagemill status` lists them")
    if forget and target:
        indexes.unregister_index(Store.existing(out), without_secrets(target))
        click.echo("index      forgotten: runs no longer keep it in sync", err=True)
    else:
        click.echo(index_line(sync_index(out, target or "lancedb")), err=True)


@commands.command()
@click.argument("out")
@click.argument("query")
@click.option("-k", type=click.IntRange(min=1), default=5, metavar="N", help="Hits to show [5].")
@click.option("--where", multiple=True, metavar="KEY=VALUE", help="Only chunks with this metadata.")
@index_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of chunks.")
@config_options
def search(
    out: str, query: str, k: int, where: Sequence[str], as_json: bool, **options: Any
) -> None:
    """Find the passages of OUT that answer QUERY."""
    settings, pairs = settings_from(**options), [_pair(text) for text in where]
    from pagemill.retrieval.search import Searcher

    hits = Searcher(out, settings).search(query, k, pairs)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(hits)))
    elif hits:
        click.echo("\n\n".join("\n".join(hit_lines(n, hit)) for n, hit in enumerate(hits, 1)))
    else:
        click.echo("nothing found", err=True)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise UsageError(f"--where takes KEY=VALUE, not `{text}`")
    return key.strip(), value.strip()


@commands.command()
@reading_options
@click.option("--host", default=LOOPBACK, help=f"The address to listen on [{LOOPBACK}].")
@port_option(8000)
@embedding_options
@config_options
def serve(host: str, port: int, **options: Any) -> None:
    """Read uploaded documents over HTTP, with the inspector at the root.

    With PAGEMILL_SERVE_KEY set, requests must carry it as `Authorization: Bearer KEY`.
    """
    settings = settings_from(**options)
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # a closed terminal frees the model too
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    from pagemill.server.app import open_port

    with open_port(host, port) as listener, suppress(KeyboardInterrupt):
        from pagemill.server.serve import run_service

        run_service(settings, listener, say)


@commands.command()
@click.argument("out")
@port_option(8001)
@config_options
def view(out: str, port: int, **options: Any) -> None:
    """Look at what OUT holds in a browser, beside the pages that it came from."""
    settings = settings_from(**options)
    from pagemill.server.app import open_port
    from pagemill.server.view import run_viewer

    with open_port(LOOPBACK, port) as listener, suppress(KeyboardInterrupt):
        run_viewer(out, settings, listener, say)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    logging.getLogger("pagemill").addHandler(logging.StreamHandler())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `ray job stop` acts like Ctrl-C
    try:
        commands.main(arguments, prog_name="pagemill")
    except PagemillError as error:
        click.echo(f"pagemill: {plain(str(error))}", err=True)
        sys.exit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_ERROR)
