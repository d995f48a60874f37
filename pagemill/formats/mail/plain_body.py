"""Undoes what mail programs do to plain text: soft line breaks, and PGP's armour."""

import re

from pagemill.formats.mail.message import Body, Content, encrypted

_PGP_MESSAGE = re.compile(
    r"^-----BEGIN PGP MESSAGE-----$.*?(?:^-----END PGP MESSAGE-----$|\Z)", re.M | re.S
)
_PGP_SIGNED = re.compile(
    r"^-----BEGIN PGP SIGNED MESSAGE-----\n(?:[\w-]+: .*\n)*\n"
    r"(?s:(.*?)(?:^-----BEGIN PGP SIGNATURE-----$.*?(?:^-----END PGP SIGNATURE-----$|\Z)|\Z))",
    re.M,
)


def plain_content(text: str) -> Content:
    text, secrets = _PGP_MESSAGE.subn("", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = _PGP_SIGNED.sub(lambda signed: re.sub(r"(?m)^- ", "", signed[1]), text)
    bodies = [Body("plain", text)] if text.strip() else []
    return Content(bodies, omitted=encrypted("PGP") if secrets else None)


def unflowed(text: str, *, delete_space: bool) -> str:
    """In `format=flowed`, a line that ends in a space goes on in the next."""
    pieces: list[str] = []
    flowing: str | None = None  # the quote marks of the line that goes on
    for line in text.replace("\r\n", "\n").split("\n"):
        marks = line[: len(line) - len(line.lstrip(">"))]
        line = line.removeprefix(marks).removeprefix(" ")
        is_signature_mark = line == "-- "
        if marks != flowing or is_signature_mark or not line:
            pieces.append(f"\n{marks} " if marks else "\n")
        flowing = marks if line.endswith(" ") and not is_signature_mark else None
        pieces.append(line[:-1] if delete_space and flowing is not None else line)
    return "".join(pieces)[1:]
