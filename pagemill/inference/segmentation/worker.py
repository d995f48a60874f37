"""The process that segments pages. `pool.py` is its other end."""

import sys

from pagemill.errors import describe
from pagemill.formats.sandbox.messages import become_child, receive, send
from pagemill.inference.segmentation.pool import PageImage, Segmentation


def main() -> None:
    replies = become_child()  # first: libraries print even as they are imported
    from pagemill.inference.segmentation.segmenter import PageSegmenter

    segmenter = PageSegmenter()
    while page := receive(sys.stdin.buffer, PageImage):
        try:
            result = Segmentation(tuple(segmenter.segment(page.image)))
        except Exception as error:  # the boundary around a page
            result = Segmentation(error=describe(error))
        send(replies, result)


if __name__ == "__main__":
    main()
