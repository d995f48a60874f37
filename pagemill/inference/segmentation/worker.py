"""The process that segments pages. `pool.py` is its other end."""

import sys

from pagemill.errors import PagemillError, describe
from pagemill.formats.sandbox.messages import become_child, receive, send
from pagemill.inference.segmentation.pool import PageImage, Segmentation


def main(layout_model: str | None = None) -> None:
    replies = become_child()  # first: libraries print even as they are imported
    from pagemill.inference.segmentation.segmenter import PageSegmenter

    try:
        segmenter = PageSegmenter(layout_model)
    except Exception as error:
        cause = str(error) if isinstance(error, PagemillError) else describe(error)
        send(replies, Segmentation(error=cause))
        return
    send(replies, Segmentation())
    while page := receive(sys.stdin.buffer, PageImage):
        try:
            result = Segmentation(tuple(segmenter.segment(page.image)))
        except Exception as error:  # the boundary around a page
            result = Segmentation(error=describe(error))
        send(replies, result)


if __name__ == "__main__":
    main(*sys.argv[1:])
