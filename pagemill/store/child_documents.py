"""Keeps child documents in step with the listed files that hold them, which are their roots.

Children and their root are committed apart, so a killed run may leave them at odds. Each function
here works from the stored rows alone, and so finishes whatever an earlier run left undone.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Config
from pagemill.errors import Failure
from pagemill.sources.source import Source
from pagemill.stages.report import DocumentDone
from pagemill.store.committer import Committer
from pagemill.store.rows import SOURCE_COLUMNS, Rows, source_of
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store
from pagemill.store.updates import fail_as_gone, mark_out_of_date, prune, update_metadata

IS_CHILD = pc.field("root_id").is_valid()
# It was read from other bytes than those that its root's row describes.
IS_OF_OTHER_VERSION = pc.coalesce(pc.field("root_sha256") != pc.field("root content_sha256"), True)
_ROOT_COLUMNS = ("content_sha256", "status", "metadata", "manifest")


@dataclass
class Family:
    """A listed file and its children, as they come out of the pipeline in any order."""

    root: tuple[DocumentDone, Rows] | None = None
    arrived: int = 0  # children
    kept: dict[Source, Failure] = field(default_factory=dict)  # those whose stored text stays


class Families:
    """Holds the rows of each root back until all its children have arrived."""

    def __init__(self, *, wait: bool = True) -> None:
        self._wait, self._waiting = wait, defaultdict[str, Family](Family)

    def add(self, done: DocumentDone, rows: Rows, *, is_kept: bool) -> Family | None:
        """Returns the family that this document completes, if any."""
        if not (self._wait and (done.root_id or done.descendants)):
            return None
        family = self._waiting[root_id := done.root_id or done.doc_id]
        if done.descendants:
            family.root = done, rows
        else:
            family.arrived += 1
        if is_kept and done.failure:
            family.kept[source_of(rows["documents"].to_pylist()[0])] = done.failure
        is_whole = family.root and family.arrived == family.root[0].descendants
        return self._waiting.pop(root_id) if is_whole else None


def with_root_columns(documents: pa.Table, columns: Collection[str]) -> pa.Table:
    """The children among `documents`, each with these columns of its root as `root NAME`."""
    children = documents.filter(IS_CHILD)
    roots = pc.index_in(children["root_id"], documents["doc_id"].combine_chunks())
    for name in columns:
        children = children.append_column(f"root {name}", documents[name].take(roots))
    return children


def inherit_metadata(store: Store, committer: Committer, config: Config) -> int:
    """Gives each child the metadata of its root. Returns how many changed.

    A child of another version loses its text instead, since the root's id may have passed to
    another file. It is read again with its root, or pruned.
    """
    differs = (_differs("metadata") | _differs("manifest")) & pc.field("root status").is_valid()
    children = _children(store).filter(differs)
    changed, outdated = (
        [
            replace(source_of(row), metadata=row["root metadata"], manifest=row["root manifest"])
            for row in children.filter(which).to_pylist()
        ]
        for which in (~IS_OF_OTHER_VERSION, IS_OF_OTHER_VERSION)
    )
    if changed:
        update_metadata({child.doc_id: child for child in changed}, store, committer)
    if children.num_rows:
        fail_as_gone(outdated, committer, config, "the file around it has changed")
        committer.sweep()
    return len(changed)


def prune_children(
    store: Store, committer: Committer, config: Config, read: Collection[str]
) -> list[Source]:
    """Removes the children of roots that are gone or have failed, and those that are no longer in
    a root that this run has `read`. Returns the latter."""
    children = _children(store)
    is_orphan = pc.coalesce(pc.field("root status"), "failed") == "failed"
    has_left = IS_OF_OTHER_VERSION & pc.field("root_id").isin(pa.array(read, pa.string()))
    orphans, left = (
        list(map(source_of, children.filter(which).to_pylist()))
        for which in (is_orphan & ~has_left, has_left)
    )
    if orphans or left:
        prune([*orphans, *left], committer, config)
    return left


def keep_children(failed: Mapping[Source, Failure], store: Store, committer: Committer) -> None:
    """Lets the stored text of children that now fail stay in the new version of their root."""
    mark_out_of_date(failed, store, committer)
    hashes = {child.doc_id: child.root_sha256 for child in failed}
    children = store.read("documents", ["doc_id", "parent_id"], "root_id IS NOT NULL").to_pylist()
    # A member that is an archive itself keeps its own children, at any depth.
    while inner := {
        row["doc_id"]: hashes[row["parent_id"]]
        for row in children
        if row["parent_id"] in hashes and row["doc_id"] not in hashes
    }:
        hashes |= inner
    committer.update(pa.table({"doc_id": list(hashes), "root_sha256": list(hashes.values())}))


def with_all_text(moved: Mapping[Source, str], documents: pa.Table) -> dict[Source, str]:
    """Leaves out the moves in which a child that had text has none at its new URI."""
    children = documents.filter(IS_CHILD & (pc.field("status") != "failed"))
    uris, roots = children["source_uri"].to_pylist(), children["root_id"].to_pylist()
    have_text, by_id = set(uris), {old.doc_id: old for old in moved}
    lossy = {
        old
        for uri, root_id in zip(uris, roots, strict=True)
        if (old := by_id.get(root_id)) and moved[old] + uri.removeprefix(old.uri) not in have_text
    }
    return {old: new for old, new in moved.items() if old not in lossy}


def _children(store: Store) -> pa.Table:
    columns = [*SOURCE_COLUMNS, "content_sha256", "status"]
    if store.read("documents", ["doc_id"], "root_id IS NOT NULL").num_rows:
        return with_root_columns(store.current_documents(columns), _ROOT_COLUMNS)
    return with_root_columns(SCHEMAS["documents"].empty_table(), _ROOT_COLUMNS)


def _differs(column: str) -> pc.Expression:
    return pc.coalesce(pc.field(column), "") != pc.coalesce(pc.field(f"root {column}"), "")
