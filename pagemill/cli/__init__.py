"""The command line: arguments in, a report out."""

from pagemill.cli.app import commands as _group
from pagemill.cli.app import main
from pagemill.cli.check import check
from pagemill.cli.search import index, search
from pagemill.cli.serve import serve, view

for _command in (check, index, search, serve, view):
    _group.add_command(_command)

__all__ = ["main"]
