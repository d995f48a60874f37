"""`export`: what OUT holds, as the files that `parse` would write."""

import hashlib
import re

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Settings, StrPath, Visibility, build_config
from pagemill.document import Document
from pagemill.errors import Code, Failure, UsageError
from pagemill.exports.folder import CHUNKS, ExportFolder, origin_of, stem_of
from pagemill.exports.history import document_versions
from pagemill.exports.ownership import OwnerMark, folded
from pagemill.exports.writer import open_output
from pagemill.render import RENDERERS
from pagemill.stages.image_folder import ImageFolder
from pagemill.stages.report import Observer, Report, RunStats
from pagemill.store.reader import PinnedStore, load_rows
from pagemill.store.tables import Store

_WHOLE = ("", "")  # `chunks.jsonl` is of no one document
_NEWER_JSON_FIELDS = re.compile(rb',"(cell_range|part_kind)":(null|"\w+")')


def export(out: StrPath, to: StrPath, *, format: str = "markdown") -> Report:
    """Writes a file for each document under `to`, or one `chunks.jsonl`."""
    return export_to(out, to, format, {}, None)


def export_to(
    out: StrPath, to: StrPath, format: str, settings: Settings, observer: Observer | None
) -> Report:
    stats = RunStats(observer)
    store = PinnedStore.existing(out).pin()
    remembered = build_config(store.stored_settings).visibility
    visibility = build_config(store.stored_settings, settings).visibility
    if format == "chunks" and visibility != remembered:
        raise UsageError(
            "`export` writes chunks as they are stored; to change `hidden` or `notes` for them, "
            "use `ingest --redo stale` or `rebuild`"
        )
    kept = ImageFolder(store.url)
    documents = store.current_documents()
    # A document that failed to be read is the failure of the run that read it, not of this one.
    rows = documents.filter(pc.field("status") != "failed")
    stats.listed, stats.skipped = documents.num_rows, documents.num_rows - rows.num_rows
    # It is the same OUT if it has moved, and if it was made anew in its place.
    table = store.open("documents")
    origin = f"{origin_of(store.real_url)} {origin_of(str(table.metadata().id if table else out))}"
    versions = _versions(rows)
    with open_output(to, format) as output:
        folder = output.folder
        assert folder
        _adopt_unmarked(folder, store, visibility, origin)
        # First, so that what was withdrawn is gone even if the export is stopped.
        _remove_outdated(folder, format, origin, versions, documents)
        stats.begin(rows.num_rows)
        loaded = load_rows(store, rows, "chunks" if format == "chunks" else "blocks", vectors=True)
        for row, document, chunks in loaded:
            failure = output.images and _copy_images(document, kept, output.images)
            done = output.write(document, chunks, visibility, origin, str(row["batch_id"]))
            stats.document_done(
                replace(done, status="failed", failure=failure) if failure else done
            )
        output.finish(origin, versions[_WHOLE], even_empty=True)
        folder.clear_up()
    return stats.report(max_failure_rate=0)


def _versions(rows: pa.Table) -> dict[tuple[str, str], str]:
    """The stored version of each document, by the `doc_id` and `stem` of its file's mark."""
    listed = rows.select(["doc_id", "relative_path", "batch_id"]).to_pylist()
    each = {(r["doc_id"], stem_of(r["relative_path"])): str(r["batch_id"]) for r in listed}
    return each | {_WHOLE: hashlib.sha256(repr(sorted(each.items())).encode()).hexdigest()}


def _adopt_unmarked(
    folder: ExportFolder, store: Store, visibility: Visibility, origin: str
) -> None:
    """Marks the files that an export wrote but that have no mark, as when a folder was copied."""
    if not (unmarked := folder.unmarked()):
        return
    renderers = {renderer.suffix: renderer.render for renderer in RENDERERS.values()}
    for batch_id, document in document_versions(
        store, lambda path: folded(stem_of(path)) in unmarked
    ):
        stem, doc_id = stem_of(document.relative_path), document.doc_id
        for name in unmarked[folded(stem)]:
            render = renderers[f".{name.rpartition('.')[2]}"]
            # An older pagemill wrote hidden text too, and fewer fields.
            texts = [render(document, v).encode() for v in (visibility, Visibility(hidden=True))]
            texts += [_NEWER_JSON_FIELDS.sub(b"", text) for text in texts if name.endswith(".json")]
            folder.adopt(OwnerMark(name, "", origin, doc_id, stem, str(batch_id)), texts)


def _remove_outdated(
    folder: ExportFolder,
    format: str,
    origin: str,
    versions: dict[tuple[str, str], str],
    held: pa.Table,
) -> None:
    """Removes the outdated files of every format, but for those about to be written anew."""
    suffix = CHUNKS if format == "chunks" else RENDERERS[format].suffix
    ids = set(held["doc_id"].to_pylist())

    def is_outdated(mark: OwnerMark) -> bool:
        version = versions.get((mark.doc_id, mark.stem))
        is_old = not version or (version != mark.version and not mark.name.endswith(suffix))
        return mark.is_from(origin) and is_old

    folder.remove(is_outdated)
    for name, mark in folder.own.items():
        if mark.doc_id and not mark.is_from(origin) and mark.doc_id not in ids:
            folder.note("left, since `parse` or the export of another OUT wrote it", name)


def _copy_images(document: Document, source: ImageFolder, target: ImageFolder) -> Failure | None:
    missing = []
    for path in dict.fromkeys(block.image for block in document.blocks if block.image):
        try:
            target.copy(path, source)
        except FileNotFoundError:
            missing.append(path)
    if not missing:
        return None
    message = f"OUT lacks {len(missing)} of its images, such as {missing[0]}; ingest --redo all"
    return Failure(Code.UNWRITABLE, message)
