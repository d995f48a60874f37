"""`parse`: the same steps as `ingest`, with no Ray and nothing stored."""

import logging
from collections.abc import Sequence
from typing import Any

from pagemill.chunking.chunks import chunk_document
from pagemill.chunking.tokens import TokenCounter
from pagemill.config import Config, StrPath, build_config, given_settings
from pagemill.document import Document, titled
from pagemill.errors import DocumentError, UsageError
from pagemill.local.folder import origin_of
from pagemill.local.output import open_output
from pagemill.local.workers import LocalWorkers
from pagemill.sources.listing import Files, list_files, sort_out
from pagemill.steps.report import Report, Tally, Watcher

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
    with LocalWorkers(resolved, Tally()) as workers:
        (document,) = workers.documents(files)
    if document.status == "failed" and document.failure:
        raise DocumentError(document.failure.code, f"{path}: {document.failure.message}")
    return titled(document, hidden=resolved.hidden)


def parse_to(
    paths: Sequence[StrPath], to: StrPath | None, format: str, config: Config, watcher: Watcher
) -> Report:
    tally = Tally(watcher)
    # Reversed, so that a file named twice keeps the relative path of its first mention.
    places = [Files(path) for path in reversed(paths)]
    listed = [(file, origin_of(place.url)) for place in places for file in place]
    files = {file.uri: file for file, _ in listed}
    origins = {file.doc_id: origin for file, origin in listed}
    if config.images and to is None:
        log.warning(_NOWHERE)
    with open_output(to, format) as output, LocalWorkers(config, tally, output.images) as workers:
        others = [f for f in files.values() if not (output.images and output.images.holds(f))]
        listing = sort_out(sorted(others, key=lambda file: (file.relative_path, file.uri)))
        sources = listing.documents[: config.limit]
        tally.listed = len(listing.documents)
        tally.begin(len(sources), listing.ignored)
        if output.folder:
            # A PATH that has lost everything, or was not wholly listed, may be only unmounted.
            whole = {origins[source.doc_id] for source in listing.documents}
            whole -= {origin_of(place.url) for place in places if place.faults}
            output.folder.remove(
                lambda mark: mark.origin in whole and mark.doc_id not in origins and bool(mark.stem)
            )
        chunked, showing = format == "chunks", config.showing
        tokens = model_tokens(config) if chunked else None
        for document in workers.documents(sources):
            chunks = chunk_document(document, config.chunking, tokens, showing) if chunked else []
            tally.document_done(output.write(document, chunks, showing, origins[document.doc_id]))
        output.finish(origin_of(*{place.url for place in places}))
    return tally.report(max_failure_rate=0)


def model_tokens(config: Config) -> TokenCounter | None:
    if not config.embed:
        return None
    from pagemill.embedding.embedder import load_embedder  # late: `parse` should start quickly

    return load_embedder(config)
