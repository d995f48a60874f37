"""The commands. Each imports its work when it runs, so that none pays for another's libraries."""

import logging
import resource
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import click

from pagemill.cli import documents, ingest, search, servers
from pagemill.cli.options import EXIT_ERROR, EXIT_USAGE
from pagemill.cli.summary import plain
from pagemill.errors import PagemillError, UsageError

OPEN_FILES = 10_240  # the most that every macOS allows


@click.group(
    commands=[*ingest.COMMANDS, *documents.COMMANDS, *search.COMMANDS, *servers.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pagemill")
def commands() -> None:
    """PDFs, scans, Office and HWP files, mail and web pages in, embedding-ready chunks out."""


def _allow_more_open_files() -> None:
    """A few searches at once open more files than the 256 that a shell on macOS starts with."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    logging.getLogger("pagemill").addHandler(logging.StreamHandler())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `ray job stop` acts like Ctrl-C
    _allow_more_open_files()
    try:
        commands.main(arguments, prog_name="pagemill")
    except PagemillError as error:
        click.echo(f"pagemill: {plain(str(error))}", err=True)
        sys.exit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_ERROR)
