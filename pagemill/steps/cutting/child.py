"""The process that cuts pages. `cutters.py` is its other end."""

import os
import signal
import sys

from pagemill.errors import describe
from pagemill.readers.messages import receive, send
from pagemill.steps.cutting.pieces import Cut, Uncut


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # libraries print, even as they are imported
    from pagemill.steps.cutting.page import PageCutter

    cutter = PageCutter()
    while page := receive(sys.stdin.buffer, Uncut):
        try:
            cut = Cut(tuple(cutter.cut(page.image)))
        except Exception as error:  # the boundary around a page
            cut = Cut(error=describe(error))
        send(replies, cut)


if __name__ == "__main__":
    main()
