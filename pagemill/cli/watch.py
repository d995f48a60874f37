"""What `ingest --watch` prints."""

import logging

from pagemill.cli.options import say
from pagemill.cli.summary import plain, summary_lines
from pagemill.config import Settings


class _Stamped(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')}  {plain(record.getMessage())}"


def run_watch(source: str, out: str, settings: Settings) -> None:
    """A stop is how a watch ends, so the exit status is 0 whatever files have failed."""
    for handler in logging.getLogger("pagemill").handlers:
        handler.setFormatter(_Stamped())
    for name in ("pagemill.commands.watch", "pagemill.watching"):
        logging.getLogger(name).setLevel(logging.INFO)
    try:
        from pagemill.commands.ingest import run_ingest

        total = run_ingest(source, out, settings, None)
    except KeyboardInterrupt:  # before it began, or again while it stopped
        return
    say("\n".join(summary_lines(total, "already done")))
