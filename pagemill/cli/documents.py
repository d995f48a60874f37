"""The commands that read documents or show those of an OUT."""

import sys
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from pagemill.cli.options import (
    conclude,
    config_options,
    embedding_options,
    format_option,
    reading_options,
    settings_from,
)
from pagemill.cli.progress import progress
from pagemill.cli.summary import (
    status_lines,
)
from pagemill.config import build_config
from pagemill.errors import PagemillError, UsageError


@click.command()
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


@click.command()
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


@click.command()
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


@click.command()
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


COMMANDS = (parse, status, export, vacuum)
