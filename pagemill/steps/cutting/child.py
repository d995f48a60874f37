"""The process that cuts pages. `cutters.py` is its other end."""

import sys

from pagemill.errors import describe
from pagemill.readers.messages import become_child, receive, send
from pagemill.steps.cutting.pieces import Cut, Uncut


def main() -> None:
    replies = become_child()  # first: libraries print even as they are imported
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
