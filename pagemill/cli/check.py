"""The command `check`."""

from typing import TYPE_CHECKING, Any

import click

from pagemill.cli.app import (
    config_options,
    embedding_options,
    flag,
    reading_options,
    settings_from,
)
from pagemill.cli.summary import plain
from pagemill.errors import PagemillError

if TYPE_CHECKING:
    from pagemill.preflight.findings import Finding


@click.command()
@click.argument("source")
@click.option("--out", required=True, metavar="OUT", help="A folder or an s3:// URL.")
@reading_options
@flag("--manifest", help="SOURCE is a list of documents: text, CSV, JSON Lines or Parquet.")
@embedding_options
@click.option("--index", metavar="TARGET", help="Try lancedb, qdrant://… or postgresql://… too.")
@config_options
def check(source: str, out: str, **options: Any) -> None:
    """Try what `ingest` would need on each kind of node, and store nothing."""
    settings = settings_from(**options)
    from pagemill.preflight.checking import run_checks

    if not run_checks(source, out, settings, lambda finding: click.echo(_line(finding))):
        raise PagemillError("not every check passed")


def _line(finding: "Finding") -> str:
    remedy = f". Remedy: {finding.remedy}" if finding.remedy else ""
    text = f"{finding.place}: {finding.text.rstrip('.')}{remedy}"
    return f"{finding.outcome:<4}  {finding.subject:<8}  {plain(text)}"
