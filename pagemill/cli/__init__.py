"""The command line: arguments in, a report out."""

from pagemill.cli.checking import check
from pagemill.cli.commands import commands as _group
from pagemill.cli.commands import main
from pagemill.cli.searching import index, search
from pagemill.cli.serving import serve, view

for _command in (check, index, search, serve, view):
    _group.add_command(_command)

__all__ = ["main"]
