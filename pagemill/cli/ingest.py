"""The commands that fill an OUT, or try whether they could."""

from typing import Any, get_args

import click

from pagemill.cli.options import (
    conclude,
    config_options,
    embedding_options,
    flag,
    manifest_option,
    out_option,
    reading_options,
    settings_from,
)
from pagemill.cli.progress import progress
from pagemill.cli.summary import (
    estimate_lines,
    finding_line,
)
from pagemill.cli.watch import run_watch
from pagemill.config import Redo, build_config
from pagemill.errors import PagemillError
from pagemill.stages.report import raise_problems


@click.command()
@click.argument("source")
@out_option
@reading_options
@manifest_option
@flag("--watch", help="Stay up, and follow SOURCE's changes until stopped.")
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
    if build_config(settings).watch:
        run_watch(source, out, settings)
        return
    with progress() as observer:
        from pagemill.commands.ingest import run_ingest

        report = run_ingest(source, out, settings, observer)
    if report.estimate:
        click.echo("\n".join(estimate_lines(report, report.estimate)))
        raise_problems(report)
    else:
        conclude(report, too_many=report.too_many_failures)


@click.command()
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


@click.command()
@click.argument("source")
@out_option
@reading_options
@manifest_option
@flag("--watch", help="Changes nothing, so that `ingest`'s arguments can be given as they are.")
@embedding_options
@click.option("--index", metavar="TARGET", help="Try lancedb, qdrant://… or postgresql://… too.")
@config_options
def check(source: str, out: str, **options: Any) -> None:
    """Try what `ingest` would need on each kind of node, and store nothing."""
    settings = settings_from(**options)
    from pagemill.preflight.checks import run_checks

    if not run_checks(source, out, settings, lambda finding: click.echo(finding_line(finding))):
        raise PagemillError("not every check passed")


COMMANDS = (ingest, rebuild, check)
