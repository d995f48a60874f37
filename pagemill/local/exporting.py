"""`export`: what OUT holds, as the files that `parse` would write."""

import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Settings, StrPath, build_config
from pagemill.document import Document
from pagemill.errors import Code, Failure, UsageError
from pagemill.local.output import open_output
from pagemill.steps.images import ImageFolder
from pagemill.steps.report import Report, Tally, Watcher
from pagemill.store.loading import load_rows
from pagemill.store.tables import Store


def export(out: StrPath, to: StrPath, *, format: str = "markdown") -> Report:
    """Writes a file for each document under `to`, or one `chunks.jsonl`."""
    return export_to(out, to, format, {}, None)


def export_to(
    out: StrPath, to: StrPath, format: str, settings: Settings, watcher: Watcher | None
) -> Report:
    tally = Tally(watcher)
    store = Store.existing(out)
    remembered = build_config(store.remembered_settings).showing
    showing = build_config(store.remembered_settings, settings).showing
    if format == "chunks" and showing != remembered:
        raise UsageError(
            "`export` writes chunks as they are stored; to change `hidden` or `notes` for them, "
            "use `ingest --redo stale` or `rebuild`"
        )
    kept = ImageFolder(store.url)
    documents = store.current_documents()
    # A document that failed to be read is the failure of the run that read it, not of this one.
    rows = documents.filter(pc.field("status") != "failed")
    tally.listed, tally.skipped = documents.num_rows, documents.num_rows - rows.num_rows
    with open_output(to, format) as output:
        tally.begin(rows.num_rows)
        loaded = load_rows(store, rows, "chunks" if format == "chunks" else "blocks")
        for _, document, chunks in loaded:
            done = output.write(document, chunks, showing)
            if output.images and (failure := _copy_images(document, kept, output.images)):
                done = replace(done, status="failed", failure=failure)
            tally.document_done(done)
    return tally.report(max_failure_rate=0)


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
