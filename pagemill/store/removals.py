"""What a run does about the stored documents that its listing did not find."""

from collections.abc import Mapping

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.sources.listing import Files
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source
from pagemill.stages.report import RunStats
from pagemill.store.change_detection import ChangeSet
from pagemill.store.committer import Committer
from pagemill.store.moves import Moves
from pagemill.store.pruning import Gone, prunable
from pagemill.store.rows import SOURCE_COLUMNS, source_of
from pagemill.store.tables import Store
from pagemill.store.updates import fail_as_gone, prune, relabel


class Removals:
    def __init__(
        self,
        files: Files | Manifest,
        selection: ChangeSet,
        store: Store,
        config: Config,
        stats: RunStats,
    ) -> None:
        self._url, self._selection, self._config, self._stats = files.url, selection, config, stats
        self._store = store
        self._causes = [*files.faults, *files.doubts, *selection.collisions]
        self._missing = selection.stored_text_of(files.missing)  # listed, with no such file
        self._dropped: list[Source] = []
        try:
            self._dropped = selection.dropped(files.has_dropped, files.missing)
        except PagemillError as error:
            self._causes.append(str(error))
        self.moves = Moves(store, files.url, selection.absent(files.missing))
        self.moves.consider(selection.new_content())

    def foresee(self) -> None:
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

    def left(self) -> set[str]:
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
            relabel(labels, self._store, committer)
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
