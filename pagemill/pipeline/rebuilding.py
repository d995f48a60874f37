"""`rebuild`: chunks and embeds the blocks of one OUT into another, with no source and no OCR."""

from contextlib import nullcontext

import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Settings, StrPath, build_config
from pagemill.errors import UsageError
from pagemill.pipeline.cluster import will_start_cluster
from pagemill.pipeline.environment import private_environment
from pagemill.pipeline.running import Run
from pagemill.readers.content import IMAGES
from pagemill.sources.source import SourceList
from pagemill.steps.images import ImageFolder
from pagemill.steps.report import Report, Tally, Watcher
from pagemill.store.rows import SOURCE_COLUMNS, source_of
from pagemill.store.tables import Store

_SAME = ("doc_id", "reading_fingerprint", "status", *SOURCE_COLUMNS)


def run_rebuild(out: StrPath, new: StrPath, settings: Settings, watcher: Watcher | None) -> Report:
    """Run again, it does only what the new one lacks."""
    tally = Tally(watcher)
    with private_environment() if will_start_cluster() else nullcontext():
        old, store = Store.existing(out), Store(new)
        if old.url == store.url:
            raise UsageError("--out must be a new place; `ingest --redo stale` works in place")
        inherited = dict(old.remembered_settings)
        if "embed_model" in settings or store.exists:  # the old model's prefixes are its own
            inherited.pop("embedding", None)
        config = build_config(inherited, store.remembered_settings, settings)
        if config.reading_fingerprint != build_config(old.remembered_settings).reading_fingerprint:
            raise UsageError("`rebuild` reads nothing, so it cannot change how files are read")
        run = Run(store, config, tally)
        made = config.chunking_fingerprint, config.embedding_fingerprint
        rows = store.current_documents([*_SAME, "chunking_fingerprint", "embedding_fingerprint"])
        done = {
            hash(tuple(row[name] for name in _SAME))
            for batch in rows.to_batches()
            for row in batch.to_pylist()
            if (row["chunking_fingerprint"], row["embedding_fingerprint"]) == made
        }
        # In the order of their batches, so that a worker's documents lie in few files.
        documents, sources = old.current_documents(_SAME).sort_by("batch_id"), SourceList()
        for row in (row for batch in documents.to_batches(1024) for row in batch.to_pylist()):
            if hash(tuple(row[name] for name in _SAME)) not in done:
                sources.append(source_of(row))
        tally.listed, tally.skipped = documents.num_rows, documents.num_rows - len(sources)
        tally.begin(len(sources))
        with run.recorded(old.url):
            _copy_images(old, store, tally)
            if sources:
                run.process(sources, old=old)
                run.committer.sweep()
            run.committer.compact()
        # A document that failed to be read is the failure of the run that read it.
        return replace(run.report(), too_many_failures=False)


def _copy_images(old: Store, store: Store, tally: Tally) -> None:
    if not old.fs.exists(f"{old.path}/{IMAGES}"):
        return
    paths = old.read("blocks", ["image"])["image"]
    source, target = ImageFolder(old.url), ImageFolder(store.url)
    for path in pc.unique(paths).drop_null().to_pylist():
        try:
            target.copy(path, source)
        except FileNotFoundError:
            tally.problems.append(f"{old.name} lacks its image {path}")
