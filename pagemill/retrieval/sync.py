"""Syncs an index with OUT.

No log of changes is kept. Every row of an index bears its document's stamp, so comparing the two
sides finds all that is left to do, however the last attempt ended.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from pagemill.config import StrPath
from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.analyzer import passage_terms
from pagemill.retrieval.databases.protocol import FIELDS, Description, Index, IndexEntry
from pagemill.retrieval.databases.registry import masked, open_index, without_secrets
from pagemill.retrieval.snapshot import BATCH_ROWS, Snapshot, metadata_of
from pagemill.retrieval.tags import tags_of
from pagemill.store.indexes import EMBEDDED, register_index, registered_indexes
from pagemill.store.tables import Store


class IndexReport(Struct, frozen=True):
    chunks: int  # that the index holds now
    written: int  # chunks
    documents_written: int
    documents_removed: int


def sync_index(out: StrPath, target: str = EMBEDDED) -> IndexReport:
    current = Snapshot(out)
    with open_index(target, current.store, "update") as index:
        found = index.description()
        if found and (target != EMBEDDED or not found.out_id):  # OUT's own is made anew
            require_same_out(found, current.description, current.store.name, target)
        register_index(current.store, without_secrets(target))  # before it can fall behind
        if found != current.description:
            index.create(current.description)
        held, wanted = index.stamps(), current.counts
        missing = [stamp for stamp, count in wanted.items() if held[stamp] != count]
        known = {_doc_id(stamp) for stamp in held}
        removed = known - current.stamps.keys()
        # What must not be found goes first; an old version stays until the new one is there.
        _delete(index, [s for s in held if _doc_id(s) in removed or 0 < wanted[s] < held[s]])
        written = 0
        for entries in _entries(current, [_doc_id(stamp) for stamp in missing]):
            index.upsert(entries, new=all(e.fields["doc_id"] not in known for e in entries))
            written += len(entries)
        if written != sum(wanted[stamp] for stamp in missing):
            raise PagemillError(f"{out} changed while it was indexed; run `pagemill index` again")
        _delete(index, [s for s in held if s not in wanted and _doc_id(s) not in removed])
        index.finish()
    return IndexReport(wanted.total(), written, len(missing), len(removed))


def sync_all(store: Store, given: str | None) -> tuple[int | None, list[str]]:
    """Syncs `given` and every registered index. Returns the chunks written and the problems."""
    targets, problems = [given] if given else [], []
    for target, out in map(astuple, registered_indexes(store)):
        if given and target == without_secrets(given):
            continue
        if out == store.real_url:
            targets.append(target)
        else:
            problems.append(
                f"the index {target} was left behind: it followed {out}, and this OUT is a copy or "
                "has moved. Name it with --index once, or `pagemill index --forget` it"
            )
    written = []
    for target in targets:
        try:
            written.append(sync_index(store.url, target).written)
        except PagemillError as error:
            way_out = "" if target == given else ", or with --forget lets that index go"
            problems.append(f"{error}; OUT is whole, and `pagemill index` catches up{way_out}")
    return sum(written) if written else None, problems


def require_same_out(found: Description, wanted: Description, out: str, target: str) -> None:
    if not found.out_id:
        problem = "was not made by pagemill"
    elif found.embedding and found.embedding != wanted.embedding:
        problem = f"holds vectors of {found.embedding}, and OUT of {wanted.embedding or 'none'}"
    elif found.out_id != wanted.out_id:
        problem = f"follows another OUT than {out}"
    else:
        return
    raise UsageError(f"{masked(target)} {problem}; name another collection, or drop that one")


def _doc_id(stamp: str) -> str:
    return stamp.partition("/")[0]


def _delete(index: Index, stamps: Sequence[str]) -> None:
    for start in range(0, len(stamps), BATCH_ROWS):
        index.delete(stamps[start : start + BATCH_ROWS])


def _entries(current: Snapshot, doc_ids: Sequence[str]) -> Iterator[list[IndexEntry]]:
    columns = [*FIELDS, "embed_text", "metadata", *["embedding"] * bool(current.embedding)]
    entries: list[IndexEntry] = []
    for batch in current.chunks(current.rows_of(doc_ids), columns):
        for row in batch.to_pylist():
            fields = {name: row[name] for name in FIELDS} | {"stamp": current.stamps[row["doc_id"]]}
            metadata, terms = metadata_of(row["metadata"]), passage_terms(row["embed_text"])
            entries.append(
                IndexEntry(fields, metadata, tags_of(metadata), terms, row.get("embedding"))
            )
            if len(entries) == BATCH_ROWS:
                yield entries
                entries = []
    if entries:
        yield entries
