"""The command line: arguments in, a report out."""

from pagemill.cli.app import main

__all__ = ["main"]
