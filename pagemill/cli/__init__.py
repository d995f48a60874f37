"""The command line: arguments in, a report out."""

from pagemill.cli.commands import commands as _group
from pagemill.cli.commands import main
from pagemill.cli.searching import add_commands

add_commands(_group)

__all__ = ["main"]
