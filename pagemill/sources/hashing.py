"""The digest of a file's bytes, to tell a file that was touched or moved from a new one."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from pagemill.config import Limits
from pagemill.errors import DocumentError
from pagemill.sources.fetching import Fetcher
from pagemill.sources.listing import LOOKS_AT_ONCE
from pagemill.sources.source import Source


def content_hashes(sources: Sequence[Source], limits: Limits) -> dict[Source, str]:
    """As in `documents.content_sha256`. One that cannot be read is left out."""

    def digest(source: Source) -> str | None:
        try:
            with fetcher.fetch(source) as path, path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except (DocumentError, OSError):
            return None

    with closing(Fetcher(limits)) as fetcher, ThreadPoolExecutor(LOOKS_AT_ONCE) as pool:
        digests = zip(sources, pool.map(digest, sources), strict=True)
        return {source: own for source, own in digests if own}
