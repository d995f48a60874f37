"""Signs of a bad reply that need no grammar."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

LOOP_CHARACTERS = 4000
INK_CONTRAST = 24  # grey levels of 255


def is_looping(text: str) -> bool:
    """Whether the text ends in a loop. It looks only at the end, so call it as a reply grows."""
    tail = text[-LOOP_CHARACTERS:]
    if len(tail) < LOOP_CHARACTERS or re.search(r"<(nl|td)>", tail):
        return False
    period = tail.find(tail[: LOOP_CHARACTERS // 2], 1)
    return period > 0 and tail[period:] == tail[:-period]


def is_blank(image: "Image") -> bool:
    """Whether the image has no mark that could be a character."""
    shades = [shade for shade, count in enumerate(image.convert("L").histogram()) if count]
    return shades[-1] - shades[0] < INK_CONTRAST
