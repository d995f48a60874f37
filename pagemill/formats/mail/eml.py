"""Reads a `.eml` file: one MIME message."""

from itertools import islice
from typing import BinaryIO

from pagemill.errors import Code, Failure
from pagemill.formats.mail.mbox import message_starts
from pagemill.formats.mail.mime import read_mime
from pagemill.formats.mail.reader import MessageReader
from pagemill.formats.reader import ReadOptions

_SEVERAL = Failure(
    Code.WRONG_FORMAT, "the file is a mailbox, and only its first message is read; name it .mbox"
)


class EmlReader(MessageReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        starts = list(islice(message_starts(file), 2))
        is_mailbox = len(starts) == 2 and starts[0].separator == 0
        file.seek(0)
        message = read_mime(file.read(starts[1].separator if is_mailbox else -1))
        if is_mailbox:
            message = message._replace(content=message.content._replace(omitted=_SEVERAL))
        super().__init__(message, options)
