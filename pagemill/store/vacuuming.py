"""`vacuum`: erases from storage what the tables no longer hold."""

import posixpath
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from pagemill.errors import PagemillError
from pagemill.readers.content import IMAGES
from pagemill.sources.storage import is_local, storage_errors
from pagemill.steps.images import is_kept_image
from pagemill.store import upkeep
from pagemill.store.heartbeat import is_being_written
from pagemill.store.schema import DOCUMENT_TABLES
from pagemill.store.scratch import clear_dead_runs
from pagemill.store.tables import Store
from pagemill.store.writing import Writer

_LOG_RETENTION = "delta.logRetentionDuration"


def erase_unused(store: Store, retain_hours: int, scratch: str | None = None) -> int:
    """Returns the number of files."""
    if is_being_written(store):
        raise PagemillError(f"a run is writing to {store.name}; vacuum it when that has ended")
    with storage_errors(f"write to {store.name}"):
        store.describe(store.remembered_settings)  # the tables gain today's columns
    writer = Writer(store)
    writer.run(lambda: upkeep.sweep(writer))
    writer.run(lambda: upkeep.compact(writer))
    clear_dead_runs(store, scratch)
    erased = writer.run(partial(_erase_images, writer, retain_hours))
    for name in DOCUMENT_TABLES:
        erased += writer.run(partial(_erase_files, writer, name, retain_hours))
    return erased + _erase_drafts(store)


def _erase_drafts(store: Store) -> int:
    """What a killed run was writing to a disk. Delta's vacuum passes over them."""
    patterns = [*(f"{name}/*#[0-9]*" for name in DOCUMENT_TABLES), f"{IMAGES}/.{'[0-9a-f]' * 32}"]
    drafts = [p for own in patterns if is_local(store.fs) for p in Path(store.path).glob(own)]
    with storage_errors(f"write to {store.name}"):
        for draft in drafts:
            draft.unlink()
    return len(drafts)


def _erase_files(writer: Writer, name: str, hours: int) -> int:
    erased = writer.table(name).vacuum(
        hours, False, enforce_retention_duration=False, full=True, commit_properties=writer.tag
    )
    # The log of a table of format 1 holds the least and greatest text of each file.
    table = writer.table(name)
    usual = table.metadata().configuration.get(_LOG_RETENTION, "interval 30 days")
    table.alter.set_table_properties(
        {_LOG_RETENTION: f"interval {hours} hours"}, commit_properties=writer.tag
    )
    table.create_checkpoint()
    table.cleanup_metadata()
    table.alter.set_table_properties({_LOG_RETENTION: usual}, commit_properties=writer.tag)
    return len(erased)


def _erase_images(writer: Writer, hours: int) -> int:
    """Keeps those that any version within the retention may name."""
    fs, folder = writer.store.fs, f"{writer.store.path}/{IMAGES}"
    if not fs.exists(folder):
        return 0
    blocks = writer.table("blocks")
    since = datetime.now(UTC) - timedelta(hours=hours)
    deletes = [c for c in blocks.history() if c.get("operation") in ("MERGE", "DELETE")]
    recent = [c["version"] - 1 for c in deletes if c["timestamp"] / 1000 > since.timestamp()]
    used: set[str] = set()
    for version in [None, *recent]:
        table = writer.store.create("blocks")
        if version is not None:
            table.load_as_version(version)
        used |= upkeep.distinct(table, "image")
    names = (f"{IMAGES}/{posixpath.basename(path)}" for path in fs.ls(folder, detail=False))
    unused = [name for name in names if is_kept_image(name) and name not in used]
    for name in unused:
        fs.rm_file(f"{writer.store.path}/{name}")
    return len(unused)
