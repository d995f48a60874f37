"""The commands. Each imports its work when it runs, so that none pays for another's libraries."""

import logging
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from pagemill.cli import documents, ingest, search, servers
from pagemill.cli.options import EXIT_ERROR, EXIT_USAGE
from pagemill.cli.summary import plain
from pagemill.errors import PagemillError, UsageError


@click.group(
    commands=[*ingest.COMMANDS, *documents.COMMANDS, *search.COMMANDS, *servers.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pagemill")
def commands() -> None:
    """PDFs, scans, Office and HWP files, mail and web pages in, embedding-ready chunks out."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    logging.getLogger("pagemill").addHandler(logging.StreamHandler())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `ray job stop` acts like Ctrl-C
    try:
        commands.main(arguments, prog_name="pagemill")
    except PagemillError as error:
        click.echo(f"pagemill: {plain(str(error))}", err=True)
        sys.exit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_ERROR)
