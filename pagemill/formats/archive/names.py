"""Decodes the names in an archive, which are in the code page of the machine that made it."""

import re
from collections.abc import Sequence

import chardet

ENCODINGS = ["utf-8", "cp949", "cp932", "gb18030", "big5hkscs", "cp437", "cp850", "cp866"]
# Any Korean word is valid Chinese too, and a name or two are too little for chardet to tell.
KOREAN_WEIGHT = 2.0
_WORD = re.compile(rb"(?:[A-Za-z]|[\x80-\xff][@-~\x80-\xff]?)+")  # with the second bytes of pairs
# Syllables such as 책 and 표 are valid UTF-8 too, but for accents with no letter beside them.
_LIKE_UTF_8 = re.compile(rb"(?:[\xc2-\xc8][\xa1-\xbf]|[ -@\[-`])+(?:\.[A-Za-z0-9]+)?")


def decoded_names(names: Sequence[bytes]) -> list[str]:
    own = [name for name in names if not name.isascii()]
    if own and all(map(_LIKE_UTF_8.fullmatch, own)):
        return [name.decode("cp949") for name in names]
    # Only the words that tell: a thousand `IMG_0001.jpg` would outweigh their folder's name.
    words = dict.fromkeys(_WORD.findall(b"/".join(names)))
    sample = b" ".join(word for word in words if not word.isascii())
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=ENCODINGS,
        compat_names=False,
        no_match_encoding="cp437",
    )
    best = max(
        guesses, key=lambda g: g["confidence"] * (KOREAN_WEIGHT if g["encoding"] == "cp949" else 1)
    )
    return [name.decode(best["encoding"] or "utf-8", "replace") for name in names]
