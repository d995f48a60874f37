"""Handles the stored documents whose files a run did not find: moves, and `--prune`."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pagemill.config import Config, Limits
from pagemill.errors import PagemillError
from pagemill.formats.reader import MEMBER_MARK
from pagemill.sources.fetcher import content_hashes
from pagemill.sources.listing import (
    STORAGE_THREADS,
    FileListing,
    folders_above,
    has_vanished,
    is_empty_folder,
)
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source, address_of
from pagemill.stages.report import RunStats
from pagemill.store.change_detection import ChangeSet
from pagemill.store.checkpoint import CacheFile
from pagemill.store.child_documents import with_all_text
from pagemill.store.committer import Committer
from pagemill.store.rows import SOURCE_COLUMNS, source_of
from pagemill.store.tables import Store
from pagemill.store.updates import fail_as_gone, prune, update_metadata

FOLDERS_NAMED = 10
OVERRIDE_HINT = "if that is right, add --set max_prune_share=1"


class RemovalPlan:
    def __init__(
        self,
        files: FileListing | Manifest,
        changes: ChangeSet,
        store: Store,
        config: Config,
        stats: RunStats,
    ) -> None:
        self._url, self._changes, self._config, self._stats = files.url, changes, config, stats
        self._store, self._named = store, set(files.only or ())
        self._is_whole = files.only is None
        self._prune_blockers = [*files.errors, *files.prune_blockers, *changes.collisions]
        self._missing = changes.stored_text_of(files.missing)  # listed, with no such file
        self._dropped: list[Source] = []
        try:
            self._dropped = changes.dropped(files.has_dropped, files.missing)
        except PagemillError as error:
            self._prune_blockers.append(str(error))
        self.moves = MoveDetector(store, files.url, changes.absent(files.missing))
        self.moves.add_new_files(changes.new_content())

    def preview(self) -> None:
        """Records in the report what `apply` would do."""
        self._decide(self.moves.predicted(self._surely_dropped(), self._config.limits))

    def apply(self, committer: Committer) -> None:
        """Removes moved and pruned documents. Call it after reading, so that no text is absent."""
        moved = self.moves.completed(self._surely_dropped())
        renamed = self._apply_id_changes(committer)
        renamed += self._never_read() if self._config.watch else []
        ids = {source.doc_id for source in renamed}
        self._dropped = [source for source in self._dropped if source.doc_id not in ids]
        removed = {*moved, *self._decide(moved), *renamed}
        # A document that its manifest still lists stays as a failed document.
        if listed := removed.intersection(self._missing):
            fail_as_gone(listed, committer, self._config)
        if removed:
            prune(removed - listed, committer, self._config)
        if self._is_whole:  # or the new file of a stopped run may not have been listed
            self.moves.clear()

    def absent_ids(self) -> set[str]:
        """Returns the ids of the documents whose files were not found."""
        return {source.doc_id for source in (*self._dropped, *self._missing)}

    def _with_children(self, moved: Mapping[Source, str]) -> dict[str, str]:
        """Maps old URIs to new ones, for the moved files and for the documents in them."""
        uris = {old.uri: new for old, new in moved.items()}
        for child in self._changes.child_uris(moved):
            marks = (found.start() for found in re.finditer(MEMBER_MARK, child))
            end = next(at for at in marks if child[:at] in uris)
            uris[child] = uris[child[:end]] + child[end:]
        return uris

    def _surely_dropped(self) -> list[Source]:
        return [] if self._prune_blockers else self._dropped

    def _never_read(self) -> list[Source]:
        """The files that went before they could be read. They have no text to lose."""
        is_lost = (pc.field("status") == "failed") & (pc.field("error_code") == "source_changed")
        ids = set(self._changes.unlisted.filter(is_lost)["doc_id"].to_pylist())
        return [source for source in self._surely_dropped() if source.doc_id in ids]

    def _apply_id_changes(self, committer: Committer) -> list[Source]:
        """Returns the documents whose text is now stored under a new id."""
        id_changes, unlisted = self._changes.id_changes, self._changes.unlisted
        if not (self._config.manifest and (id_changes.reassigned or unlisted.num_rows)):
            return []
        current = self._store.current_documents([*SOURCE_COLUMNS, "status", "run_id"])
        labels, withdrawn, renamed = id_changes.resolve(current, unlisted)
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

    def _seen_deleted(self, vanished: list[Source]) -> list[Source]:
        """Those whose deletion a watch saw: of the file, or of a whole folder, as to the trash."""
        if not self._named:
            return []
        above = {source: self._named.intersection(folders_above(source.uri)) for source in vanished}
        gone = {own for own in set().union(*above.values()) if has_vanished(address_of(own))}
        return [own for own in vanished if own.uri in self._named or above[own] & gone]

    def _decide(self, moved: Mapping[Source, str]) -> list[Source]:
        stats, config = self._stats, self._config
        dropped = [source for source in self._dropped if source not in moved]
        missing = [source for source in self._missing if source not in moved]
        vanished, unlisted = (missing, dropped) if config.manifest else (dropped, [])
        deleted = self._seen_deleted(vanished)
        stored = len(self._dropped) + self._changes.known
        gone = GoneDocuments(vanished, unlisted, stored, moved, deleted)
        pruned: list[Source] = []
        if config.prune and self._prune_blockers:
            stats.problems.append(
                f"nothing was pruned, since the listing failed: {self._prune_blockers[0]}"
            )
        elif config.prune:
            pruned, problem = prunable(gone, self._url, config)
            stats.problems += filter(None, [problem])
        stats.moved = dict(sorted(self._with_children(moved).items()))
        stats.removed = sorted([*(own.uri for own in pruned), *self._changes.child_uris(pruned)])
        stats.gone = len(dropped) + len(missing) - len(pruned)
        return pruned


class MoveDetector:
    """Finds moved files: the same bytes, new in one place and gone from another.

    A new file's id is saved in OUT until its move is applied, since the run may be stopped after
    storing it, and the next would not take it for new.
    """

    def __init__(self, store: Store, source_url: str, absent: pa.Table) -> None:
        """`absent` has the rows of `documents` whose files this run's listing did not find."""
        self._store, self._absent = store, absent.filter(pc.field("content_sha256").is_valid())
        self._file = CacheFile(store, "arrivals", source_url)
        self._arrivals: list[Source] = []
        self._arrival_ids = set(self._file.read().decode().split())

    def add_new_files(self, new: Iterable[Source]) -> None:
        sizes = set(pc.unique(self._absent["source_size"]).to_pylist())
        self._arrivals = [source for source in new if source.size in sizes] if sizes else []

    def save(self) -> None:
        if self._arrivals:
            self._arrival_ids.update(source.doc_id for source in self._arrivals)
            self._file.write("\n".join(self._arrival_ids).encode())

    def clear(self) -> None:
        if self._arrival_ids:
            self._file.delete()

    def completed(self, dropped: Collection[Source]) -> dict[Source, str]:
        """Maps each moved document to the URI under which OUT now holds its bytes."""
        if not self._arrival_ids:
            return {}
        every = self._store.current_documents([*SOURCE_COLUMNS, "status", "content_sha256"])
        holds_text = (pc.field("status") != "failed") & pc.field("out_of_date").is_null()
        rows = every.filter(holds_text & pc.field("doc_id").isin(self._arrival_ids))
        rows = rows.filter(~pc.field("doc_id").isin(self._absent["doc_id"].combine_chunks()))
        columns = rows["content_sha256"].to_pylist(), rows["source_uri"].to_pylist()
        return with_all_text(self._matched(dict(zip(*columns, strict=True)), dropped), every)

    def predicted(self, dropped: Collection[Source], limits: Limits) -> dict[Source, str]:
        """Returns the moves that a dry run foresees, by hashing the new files."""
        hashes = content_hashes(self._arrivals, limits)
        found = self._matched({own: source.uri for source, own in hashes.items()}, dropped)
        return found | self.completed(dropped)

    def _matched(self, uris: dict[str, str], dropped: Collection[Source]) -> dict[Source, str]:
        """Pairs the absent documents with `uris` (by hash), if their files are really gone."""
        rows = self._absent.filter(pc.field("content_sha256").isin(pa.array(uris, pa.string())))
        new_uris = {source_of(row): uris[row["content_sha256"]] for row in rows.to_pylist()}
        known = {source.doc_id for source in dropped}
        with ThreadPoolExecutor(STORAGE_THREADS) as pool:
            results = pool.map(
                lambda old: old.doc_id in known or has_vanished(old.address), new_uris
            )
            gone = [old for old, is_gone in zip(new_uris, results, strict=True) if is_gone]
        return {old: new_uris[old] for old in gone if old.uri != new_uris[old]}


class GoneDocuments(NamedTuple):
    vanished: Sequence[Source]  # their files are not there
    unlisted: Sequence[Source]  # their manifest has dropped them
    stored: int  # the number of SOURCE's documents in OUT, these included
    moved: Collection[Source]
    deleted: Collection[Source] = ()  # among the vanished: a watch saw them being deleted


def prunable(gone: GoneDocuments, url: str, config: Config) -> tuple[list[Source], str | None]:
    """Returns the documents that may be pruned, and why any others are spared.

    The guards exist because a disk that is not mounted looks like an empty folder.
    """
    every = [*gone.vanished, *gone.unlisted]
    if config.max_prune_share == 1:
        return every, None
    if len(every) > config.max_prune_share * gone.stored:
        share = f"{len(every):,} of {gone.stored:,} documents are gone from {url}"
        return [], f"nothing was pruned: {share}; {OVERRIDE_HINT}"
    counts = Counter(map(_folder, gone.vanished))
    # A folder was emptied on purpose if most of its files have moved, or all were seen deleted.
    moves, deletions = Counter(map(_folder, gone.moved)), Counter(map(_folder, gone.deleted))
    folders = sorted(own for own, n in counts.items() if moves[own] <= n and deletions[own] < n)
    if config.watch:  # it sees no deletion in a bucket, where a prefix goes with its last object
        folders = [own for own in folders if own.startswith("file://")]
    with ThreadPoolExecutor(STORAGE_THREADS) as pool:
        results = pool.map(is_empty_folder, map(address_of, folders))
        emptied = [folder for folder, is_empty in zip(folders, results, strict=True) if is_empty]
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
        f"when a disk is not mounted; {OVERRIDE_HINT}"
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
