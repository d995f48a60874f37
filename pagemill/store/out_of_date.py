"""The note on a document whose text is kept, because a newer version of its file failed."""

from typing import Self

import msgspec
from msgspec import Struct

from pagemill.errors import Code, Failure
from pagemill.sources.source import Source


class FailedVersion(Struct, frozen=True):
    """`documents.out_of_date` holds one as JSON."""

    source_uri: str
    source_size: int
    source_version: str
    source_ctime: str | None
    error_code: Code
    error: str

    @classmethod
    def of(cls, source: Source, failure: Failure) -> Self:
        file = source.uri, source.size, source.version, source.ctime
        return cls(*file, failure.code, failure.message)

    @classmethod
    def decoded(cls, text: str) -> Self:
        return msgspec.json.decode(text, type=cls)

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()

    def would_fail_again(self, source: Source) -> bool:
        is_same = self == self.of(source, Failure(self.error_code, self.error))
        return is_same and bool(source.version) and not self.error_code.retryable
