"""`parse`: the same steps as `ingest`, with no Ray and nothing stored."""

import logging
from collections.abc import Sequence
from typing import Any

from pagemill.chunking.chunker import chunk_document
from pagemill.chunking.tokens import TokenCounter
from pagemill.config import Config, StrPath, build_config, given_settings
from pagemill.document import Document, with_visible_title
from pagemill.errors import DocumentError, UsageError
from pagemill.exports.folder import origin_of
from pagemill.exports.writer import open_output
from pagemill.runners.local import LocalWorkers
from pagemill.sources.listing import FileListing, classify_files, list_files
from pagemill.stages.report import Observer, Report, RunStats

log = logging.getLogger(__name__)
_NOWHERE = "`images` is set, but no picture is kept: that takes `parse --to DIR` or `ingest`"


def parse(path: StrPath, *, config: StrPath | None = None, **settings: Any) -> Document:
    """Reads one file or URL. Raises DocumentError if none of it can be read."""
    resolved = build_config(given_settings(config, settings, "pagemill.parse"))
    files = list_files(path)
    if len(files) != 1:
        raise UsageError(f"{path} holds {len(files)} files, and `parse` reads one")
    if resolved.images:
        log.warning(_NOWHERE)
    with LocalWorkers(resolved, RunStats()) as workers:
        (document,) = workers.documents(files)
    if document.status == "failed" and document.failure:
        raise DocumentError(document.failure.code, f"{path}: {document.failure.message}")
    return with_visible_title(document, hidden=resolved.hidden)


def parse_to(
    paths: Sequence[StrPath], to: StrPath | None, format: str, config: Config, observer: Observer
) -> Report:
    stats = RunStats(observer)
    # Reversed, so that a file named twice keeps the relative path of its first mention.
    places = [FileListing(path) for path in reversed(paths)]
    listed = [(file, origin_of(place.url)) for place in places for file in place]
    files = {file.uri: file for file, _ in listed}
    origins = {file.doc_id: origin for file, origin in listed}
    if config.images and to is None:
        log.warning(_NOWHERE)
    with open_output(to, format) as output, LocalWorkers(config, stats, output.images) as workers:
        others = [f for f in files.values() if not (output.images and output.images.holds(f))]
        listing = classify_files(sorted(others, key=lambda file: (file.relative_path, file.uri)))
        sources = listing.documents[: config.limit]
        stats.listed = len(listing.documents)
        stats.begin(len(sources), listing.ignored)
        if output.folder:
            # A PATH that has lost everything, or was not wholly listed, may be only unmounted.
            whole = {origins[source.doc_id] for source in listing.documents}
            whole -= {origin_of(place.url) for place in places if place.errors}
            output.folder.remove(
                lambda mark: mark.origin in whole and mark.doc_id not in origins and bool(mark.stem)
            )
        chunked, visibility = format == "chunks", config.visibility
        tokens = model_tokens(config) if chunked else None
        for document in workers.documents(sources):
            chunks = (
                chunk_document(document, config.chunking, tokens, visibility) if chunked else []
            )
            stats.document_done(
                output.write(document, chunks, visibility, origins[document.doc_id])
            )
        output.finish(origin_of(*{place.url for place in places}))
    return stats.report(max_failure_rate=0)


def model_tokens(config: Config) -> TokenCounter | None:
    if not config.embed:
        return None
    from pagemill.inference.embedding.embedder import (
        load_embedder,  # late: `parse` should start quickly
    )

    return load_embedder(config)
