"""Takes the content out of S/MIME's signed envelope, which is not encrypted. Verifies nothing."""

from pagemill.errors import Code, DocumentError

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")  # its object identifier, in BER
_CONSTRUCTED, _SEQUENCE, _OCTET_STRING, _INDEFINITE = 0x20, 0x30, 0x04, 0x80


def signed_content(data: bytes) -> bytes | None:
    """Returns None for any other envelope, and nothing for one that holds only a signature."""
    if (found := data.find(_SIGNED_DATA, 0, 32)) < 0:
        return None
    try:
        _, place, _ = _header(data, found + len(_SIGNED_DATA))  # into the explicit tag
        _, place, _ = _header(data, place)  # into SignedData
        while data[place] != _SEQUENCE:  # past the version and the digests
            place = _walk(data, place, [])
        _walk(data, place, pieces := list[bytes]())
    except (IndexError, RecursionError):
        raise DocumentError(Code.DAMAGED, "the message's S/MIME envelope is damaged") from None
    return b"".join(pieces)


def _header(data: bytes, start: int) -> tuple[int, int, int | None]:
    """A value's tag, and where its content begins and ends. Two zeros end one of no length."""
    tag, length, start = data[start], data[start + 1], start + 2
    if length == _INDEFINITE:
        return tag, start, None
    if length > _INDEFINITE:
        digits = length - _INDEFINITE
        length, start = int.from_bytes(data[start : start + digits]), start + digits
    return tag, start, start + length


def _walk(data: bytes, start: int, pieces: list[bytes]) -> int:
    """Adds the octet strings in a value to `pieces`, and returns where the value ends."""
    tag, place, end = _header(data, start)
    if tag == _OCTET_STRING:
        pieces.append(data[place:end])
    while tag & _CONSTRUCTED and (data[place] if end is None else place < end):
        place = _walk(data, place, pieces)
    return place + 2 if end is None else end
