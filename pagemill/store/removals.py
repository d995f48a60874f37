"""What a run does about the stored documents that its listing did not find."""

import hashlib
import os
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.config import Config, Limits
from pagemill.errors import PagemillError
from pagemill.sources.fetcher import content_hashes
from pagemill.sources.listing import STORAGE_THREADS, FileListing, has_vanished, is_empty_folder
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source, address_of
from pagemill.sources.storage import storage_errors, with_retries, write_atomically
from pagemill.stages.report import RunStats
from pagemill.store.change_detection import ChangeSet
from pagemill.store.committer import Committer
from pagemill.store.rows import SOURCE_COLUMNS, source_of
from pagemill.store.tables import CACHE, Store
from pagemill.store.updates import fail_as_gone, prune, update_metadata

FOLDERS_NAMED = 10
OVERRULE = "if that is right, add --set max_prune_share=1"


class RemovalPlan:
    def __init__(
        self,
        files: FileListing | Manifest,
        selection: ChangeSet,
        store: Store,
        config: Config,
        stats: RunStats,
    ) -> None:
        self._url, self._selection, self._config, self._stats = files.url, selection, config, stats
        self._store = store
        self._causes = [*files.errors, *files.prune_blockers, *selection.collisions]
        self._missing = selection.stored_text_of(files.missing)  # listed, with no such file
        self._dropped: list[Source] = []
        try:
            self._dropped = selection.dropped(files.has_dropped, files.missing)
        except PagemillError as error:
            self._causes.append(str(error))
        self.moves = Moves(store, files.url, selection.absent(files.missing))
        self.moves.consider(selection.new_content())

    def preview(self) -> None:
        """Tells the report what `apply` would do."""
        self._decide(self.moves.foreseen(self._surely_dropped(), self._config.limits))

    def apply(self, committer: Committer) -> None:
        """After the reading, so that a moved file's text is never absent from OUT."""
        moved = self.moves.settled(self._surely_dropped())
        renamed = self._settle_ids(committer)
        ids = {source.doc_id for source in renamed}
        self._dropped = [source for source in self._dropped if source.doc_id not in ids]
        removed = {*moved, *self._decide(moved), *renamed}
        # One that its manifest still lists stays as a failed document.
        if listed := removed.intersection(self._missing):
            fail_as_gone(listed, committer, self._config)
        if removed:
            prune(removed - listed, committer, self._config)
        self.moves.forget()

    def absent_ids(self) -> set[str]:
        """The ids of those whose files were not found."""
        return {source.doc_id for source in (*self._dropped, *self._missing)}

    def _surely_dropped(self) -> list[Source]:
        return [] if self._causes else self._dropped

    def _settle_ids(self, committer: Committer) -> list[Source]:
        """Returns those whose text is by now stored under a new id."""
        changes, unlisted = self._selection.id_changes, self._selection.unlisted
        if not (self._config.manifest and (changes.reassigned or unlisted.num_rows)):
            return []
        current = self._store.current_documents([*SOURCE_COLUMNS, "status"])
        labels: dict[str, Source] = {}
        withdrawn, renamed = {}, []
        for file, row, may_stay in changes.unread(current):
            if not may_stay:
                withdrawn[file] = row["source_uri"]
            elif (file.metadata, file.manifest) != (row["metadata"], row["manifest"]):
                labels[file.doc_id] = file
        for old, new in changes.successors(current, unlisted):
            if new["status"] != "failed":
                renamed.append(old)
            elif old.metadata != new["metadata"]:  # its last good text, under the newest metadata
                labels[old.doc_id] = source_of(new)
        if labels:
            update_metadata(labels, self._store, committer)
            self._stats.relabelled += len(labels)
        if withdrawn:
            fail_as_gone(withdrawn, committer, self._config, "its `id` was another file's")
            ids = {file.doc_id for file in withdrawn}
            self._missing = [source for source in self._missing if source.doc_id not in ids]
            self._stats.problems += (
                f"the `id` of {old} now names {file.uri}, which was not read; the old text is "
                "taken from under that id, since it may be another document's"
                for file, old in withdrawn.items()
            )
        if labels or withdrawn:
            committer.sweep()
        return renamed

    def _decide(self, moved: Mapping[Source, str]) -> list[Source]:
        stats, config = self._stats, self._config
        dropped = [source for source in self._dropped if source not in moved]
        missing = [source for source in self._missing if source not in moved]
        vanished, unlisted = (missing, dropped) if config.manifest else (dropped, [])
        gone = Gone(vanished, unlisted, len(self._dropped) + self._selection.known, moved)
        pruned: list[Source] = []
        if config.prune and self._causes:
            stats.problems.append(
                f"nothing was pruned, since the listing failed: {self._causes[0]}"
            )
        elif config.prune:
            pruned, problem = prunable(gone, self._url, config)
            stats.problems += filter(None, [problem])
        stats.moved = dict(sorted((old.uri, new) for old, new in moved.items()))
        stats.removed = sorted(source.uri for source in pruned)
        stats.gone = len(dropped) + len(missing) - len(pruned)
        return pruned


class Moves:
    """A new file's id is noted in OUT until its move is settled, since the run may be stopped
    after storing it, and the next would not take it for new."""

    def __init__(self, store: Store, source_url: str, absent: pa.Table) -> None:
        """`absent` has the rows of `documents` whose files this run's listing did not find."""
        self._store, self._absent = store, absent.filter(pc.field("content_sha256").is_valid())
        name = hashlib.sha256(source_url.encode()).hexdigest()
        self._path = f"{store.path}/{CACHE}/arrivals-{name}"
        self._arrivals: list[Source] = []
        self._noted: set[str] = set()
        with storage_errors(f"read {store.name}"), suppress(FileNotFoundError):
            self._noted = set(
                with_retries(store.fs, lambda: store.fs.cat_file(self._path)).decode().split()
            )

    def consider(self, new: Iterable[Source]) -> None:
        sizes = set(pc.unique(self._absent["source_size"]).to_pylist())
        self._arrivals = [source for source in new if source.size in sizes] if sizes else []

    def save(self) -> None:
        if self._arrivals:
            self._noted.update(source.doc_id for source in self._arrivals)
            with storage_errors(f"write to {self._store.name}"):
                write_atomically(self._store.fs, self._path, "\n".join(self._noted).encode())

    def forget(self) -> None:
        if self._noted:
            with storage_errors(f"write to {self._store.name}"), suppress(FileNotFoundError):
                with_retries(self._store.fs, lambda: self._store.fs.rm_file(self._path))

    def settled(self, dropped: Collection[Source]) -> dict[Source, str]:
        """Each old document, and the URI under which OUT now holds its bytes."""
        if not self._noted:
            return {}
        rows = self._store.current_documents([*SOURCE_COLUMNS, "status", "content_sha256"])
        holds_text = (pc.field("status") != "failed") & pc.field("out_of_date").is_null()
        rows = rows.filter(holds_text & pc.field("doc_id").isin(self._noted))
        rows = rows.filter(~pc.field("doc_id").isin(self._absent["doc_id"].combine_chunks()))
        columns = rows["content_sha256"].to_pylist(), rows["source_uri"].to_pylist()
        return self._matched(dict(zip(*columns, strict=True)), dropped)

    def foreseen(self, dropped: Collection[Source], limits: Limits) -> dict[Source, str]:
        """For a dry run, which has stored none of the new files."""
        hashes = content_hashes(self._arrivals, limits)
        found = self._matched({own: source.uri for source, own in hashes.items()}, dropped)
        return found | self.settled(dropped)

    def _matched(self, uris: dict[str, str], dropped: Collection[Source]) -> dict[Source, str]:
        """One of another SOURCE is gone if its storage says so."""
        rows = self._absent.filter(pc.field("content_sha256").isin(pa.array(uris, pa.string())))
        twins = {source_of(row): uris[row["content_sha256"]] for row in rows.to_pylist()}
        known = {source.doc_id for source in dropped}
        with ThreadPoolExecutor(STORAGE_THREADS) as pool:
            verdicts = pool.map(lambda old: old.doc_id in known or has_vanished(old.address), twins)
            gone = [old for old, is_gone in zip(twins, verdicts, strict=True) if is_gone]
        return {old: twins[old] for old in gone if old.uri != twins[old]}


class Gone(NamedTuple):
    vanished: Sequence[Source]  # their files are not there
    unlisted: Sequence[Source]  # their manifest has dropped them
    stored: int  # SOURCE's documents in OUT, these included
    moved: Collection[Source]


def prunable(gone: Gone, url: str, config: Config) -> tuple[list[Source], str | None]:
    """And why the others are spared. A disk that is not mounted looks like an empty folder."""
    every = [*gone.vanished, *gone.unlisted]
    if config.max_prune_share == 1:
        return every, None
    if len(every) > config.max_prune_share * gone.stored:
        share = f"{len(every):,} of {gone.stored:,} documents are gone from {url}"
        return [], f"nothing was pruned: {share}; {OVERRULE}"
    counts = Counter(map(_folder, gone.vanished))
    # A folder out of which most files have moved was emptied on purpose.
    moves = Counter(map(_folder, gone.moved))
    folders = sorted(folder for folder, count in counts.items() if moves[folder] <= count)
    with ThreadPoolExecutor(STORAGE_THREADS) as pool:
        verdicts = pool.map(is_empty_folder, map(address_of, folders))
        emptied = [folder for folder, is_empty in zip(folders, verdicts, strict=True) if is_empty]
    # A manifest that is made from a disk drops the rows of whatever is not mounted.
    unlisted = Counter(map(_folder, gone.unlisted))
    emptied += (own for own in sorted(unlisted) if own not in counts and _is_on_bare_mount(own))
    counts += unlisted
    if not emptied:
        return every, None
    more = f" and {len(emptied) - FOLDERS_NAMED:,} more" if len(emptied) > FOLDERS_NAMED else ""
    problem = (
        f"{sum(counts[folder] for folder in emptied):,} of the documents that are gone were not "
        f"pruned, since nothing at all is left in {', '.join(emptied[:FOLDERS_NAMED])}{more}, as "
        f"when a disk is not mounted; {OVERRULE}"
    )
    spared = set(emptied)
    return [source for source in every if _folder(source) not in spared], problem


def _is_on_bare_mount(folder: str) -> bool:
    """Whether the nearest folder that exists on its path is empty."""
    if not folder.startswith("file://"):
        return False
    path = Path(os.fsdecode(address_of(folder)).removeprefix("file://"))
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    return is_empty_folder(os.fsencode(nearest))


def _folder(source: Source) -> str:
    return posixpath.dirname(source.uri)
