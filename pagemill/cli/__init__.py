"""The command line: arguments in, a report out."""

from pagemill.cli.commands import main

__all__ = ["main"]
