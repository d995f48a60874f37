"""`parse`: the same stages as `ingest`, with no Ray and nothing stored."""

import logging
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import Any

from pagemill.config import Config, StrPath, build_config, given_settings
from pagemill.document import Document, as_tree, with_visible_title
from pagemill.errors import DocumentError, UsageError
from pagemill.exports.folder import ExportFolder, origin_of, stem_of
from pagemill.exports.ownership import OwnerMark
from pagemill.exports.writer import open_output
from pagemill.inference.registry import checked_model, embedding_record
from pagemill.runners.local import BlockingRunner
from pagemill.sources.listing import FileListing, list_files
from pagemill.sources.selection import Selection
from pagemill.sources.source import Source
from pagemill.stages.context import RunSpec
from pagemill.stages.report import Observer, RangeDone, Report, RunStats

log = logging.getLogger(__name__)
_NOWHERE = "`images` is set, but no picture is kept: that takes `parse --to DIR` or `ingest`"


def parse(path: StrPath, *, config: StrPath | None = None, **settings: Any) -> Document:
    """Reads one file or URL, with any `children`. Raises DocumentError if it cannot be read."""
    resolved = build_config(given_settings(config, settings, "pagemill.parse"))
    files = list_files(path)
    if len(files) != 1:
        raise UsageError(f"{path} holds {len(files)} files, and `parse` reads one")
    if resolved.images:
        log.warning(_NOWHERE)
    checked_model(resolved, here=True)
    with BlockingRunner(RunSpec(resolved, chunks=False)) as runner:
        outputs = list(runner.outputs(files))
    document = as_tree([with_visible_title(o.document, hidden=resolved.hidden) for o in outputs])
    if document.status == "failed" and document.failure:
        raise DocumentError(document.failure.code, f"{path}: {document.failure.message}")
    return document


def parse_to(
    paths: Sequence[StrPath],
    to: StrPath | None,
    format: str,
    config: Config,
    observer: Observer | None,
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
        named = {place.url for place in places}
        if output.folder:
            others = [f for f in others if f.uri in named or not output.folder.holds_result(f)]
            output.folder.spare(others)
        selection = Selection(config.limit)
        others.sort(key=lambda file: (file.relative_path, file.uri))
        documents = selection.add(others, named)
        stats.listed, stats.ignored = selection.listed, selection.ignored
        stats.begin(len(selection.to_read))
        if output.folder:
            # A PATH that has lost everything, or was not wholly listed, may be only unmounted.
            whole = {origins[source.doc_id] for source in documents}
            whole -= {origin_of(place.url) for place in places if place.errors}
            _remove_unlisted(output.folder, files.values(), whole)
        read, reopened = set(), set()
        for own in runner.outputs(selection.to_read, lambda r: stats.range_done(RangeDone.of(r))):
            document, root_id = own.document, own.range.source.root_id
            origin = origins[root_id or document.doc_id]
            done = output.write(document, own.chunks, config.visibility, origin)
            stats.document_done(done.in_family(own.range))
            read.add(document.doc_id)
            if not (root_id or (document.failure and document.failure.code.retryable)):
                reopened.add((origin, stem_of(document.relative_path)))
        if output.folder:
            _remove_former_children(output.folder, reopened, read)
        output.finish(origin_of(*named))
    return stats.report(max_failure_rate=0)


def _remove_unlisted(folder: ExportFolder, files: Collection[Source], origins: set[str]) -> None:
    """Removes the results from `origins` that are neither of these files nor of their children."""
    ids, stems = {file.doc_id for file in files}, {stem_of(file.relative_path) for file in files}

    def is_unlisted(mark: OwnerMark) -> bool:
        is_listed = mark.doc_id in ids or not stems.isdisjoint(_folders_of(mark))
        return mark.origin in origins and bool(mark.stem) and not is_listed

    folder.remove(is_unlisted)


def _remove_former_children(
    folder: ExportFolder, roots: set[tuple[str, str]], read: set[str]
) -> None:
    """Removes the results inside `roots`, each an origin and a stem, whose ids were not `read`."""

    def has_left(mark: OwnerMark) -> bool:
        is_inside = any((mark.origin, stem) in roots for stem in _folders_of(mark))
        return is_inside and mark.doc_id not in read

    folder.remove(has_left)


def _folders_of(mark: OwnerMark) -> list[str]:
    """A child's results lie in a folder that has the name of its root."""
    return list(map(str, PurePosixPath(mark.stem).parents))
