"""`parse`: the same stages as `ingest`, with no Ray and nothing stored."""

import logging
from collections.abc import Sequence
from typing import Any

from pagemill.config import Config, StrPath, build_config, given_settings
from pagemill.document import Document, with_visible_title
from pagemill.errors import DocumentError, UsageError
from pagemill.exports.folder import origin_of
from pagemill.exports.writer import open_output
from pagemill.inference.registry import checked_model, embedding_record
from pagemill.runners.local import BlockingRunner
from pagemill.sources.listing import FileListing, list_files
from pagemill.sources.selection import Selection
from pagemill.stages.context import RunSpec
from pagemill.stages.report import Observer, RangeDone, Report, RunStats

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
    checked_model(resolved, here=True)
    with BlockingRunner(RunSpec(resolved, chunks=False)) as runner:
        (document,) = (output.document for output in runner.outputs(files))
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
    checked_model(config, here=True)
    chunked = format == "chunks"
    spec = RunSpec(config, embedding_record(config) if chunked else None, chunks=chunked)
    with open_output(to, format) as output, BlockingRunner(spec, output.images) as runner:
        others = [f for f in files.values() if not (output.images and output.images.holds(f))]
        if output.folder:
            named = {place.url for place in places}
            others = [f for f in others if f.uri in named or not output.folder.holds_result(f)]
            output.folder.spare(others)
        selection = Selection(config.limit)
        documents = selection.add(sorted(others, key=lambda file: (file.relative_path, file.uri)))
        stats.listed, stats.ignored = selection.listed, selection.ignored
        stats.begin(len(selection.to_read))
        if output.folder:
            # A PATH that has lost everything, or was not wholly listed, may be only unmounted.
            whole = {origins[source.doc_id] for source in documents}
            whole -= {origin_of(place.url) for place in places if place.errors}
            output.folder.remove(
                lambda mark: mark.origin in whole and mark.doc_id not in origins and bool(mark.stem)
            )
        for own in runner.outputs(selection.to_read, lambda r: stats.range_done(RangeDone.of(r))):
            origin = origins[own.document.doc_id]
            stats.document_done(output.write(own.document, own.chunks, config.visibility, origin))
        output.finish(origin_of(*{place.url for place in places}))
    return stats.report(max_failure_rate=0)
