"""What a run does about the stored documents that its listing did not find."""

from collections.abc import Mapping

from pagemill.config import Config
from pagemill.errors import PagemillError
from pagemill.sources.listing import Files
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source
from pagemill.steps.report import Tally
from pagemill.store.amending import fail_as_gone, prune
from pagemill.store.committer import Committer
from pagemill.store.moves import Moves
from pagemill.store.pruning import Gone, prunable
from pagemill.store.selection import Selection
from pagemill.store.tables import Store


class Removals:
    def __init__(
        self,
        files: Files | Manifest,
        selection: Selection,
        store: Store,
        config: Config,
        tally: Tally,
    ) -> None:
        self._url, self._selection, self._config, self._tally = files.url, selection, config, tally
        self._causes = [*files.faults, *files.doubts, *selection.collisions]
        self._missing = selection.stored_text_of(files.missing)  # listed, with no such file
        self._dropped: list[Source] = []
        try:
            self._dropped = (
                [] if self._causes else selection.dropped(files.has_dropped, files.missing)
            )
        except PagemillError as error:
            self._causes.append(str(error))
        self.moves = Moves(store, files.url, selection.absent(files.missing))
        self.moves.consider(selection.new_content())

    def foresee(self) -> None:
        """Tells the report what `apply` would do."""
        self._decide(self.moves.foreseen(self._dropped, self._config.limits))

    def apply(self, committer: Committer) -> None:
        """After the reading, so that a moved file's text is never absent from OUT."""
        moved = self.moves.settled(self._dropped)
        renamed = self._selection.renamed()
        ids = {source.doc_id for source in renamed}
        self._dropped = [source for source in self._dropped if source.doc_id not in ids]
        removed = {*moved, *self._decide(moved), *renamed}
        # One that its manifest still lists stays as a failed document.
        if listed := removed.intersection(self._missing):
            fail_as_gone(listed, committer, self._config)
        if removed:
            prune(removed - listed, committer, self._config)
        self.moves.forget()

    def _decide(self, moved: Mapping[Source, str]) -> list[Source]:
        tally, config = self._tally, self._config
        dropped = [source for source in self._dropped if source not in moved]
        missing = [source for source in self._missing if source not in moved]
        vanished, unlisted = (missing, dropped) if config.manifest else (dropped, [])
        gone = Gone(vanished, unlisted, len(self._dropped) + self._selection.known, moved)
        pruned: list[Source] = []
        if config.prune and self._causes:
            tally.problems.append(
                f"nothing was pruned, since the listing failed: {self._causes[0]}"
            )
        elif config.prune:
            pruned, problem = prunable(gone, self._url, config)
            tally.problems += filter(None, [problem])
        tally.moved = dict(sorted((old.uri, new) for old, new in moved.items()))
        tally.removed = sorted(source.uri for source in pruned)
        tally.gone = len(dropped) + len(missing) - len(pruned)
        return pruned
