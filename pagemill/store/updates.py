"""Changes stored documents without reading their files: metadata, file times and removal."""

from collections.abc import Collection, Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Config
from pagemill.errors import Code, Failure
from pagemill.sources.source import Source
from pagemill.sources.storage import storage_errors
from pagemill.stages.records import Output
from pagemill.store.committer import Committer
from pagemill.store.reader import in_groups, sql_for_documents
from pagemill.store.rows import SOURCE_COLUMNS, FailedVersion, is_same_file, to_rows, with_constants
from pagemill.store.schema import DOCUMENT_TABLES, SCHEMAS
from pagemill.store.tables import Store, scan


def update_metadata(sources: Mapping[str, Source], store: Store, committer: Committer) -> None:
    """Rewrites each document as a new version, so that all its tables change at once."""
    documents = store.current_documents(
        ["relative_path", "source_uri", "page_count", "chunk_count"]
    )
    documents = documents.filter(pc.is_in(documents["doc_id"], pa.array(list(sources))))
    with storage_errors(f"read {store.name}"):
        tables = {name: store.open(name) for name in DOCUMENT_TABLES}
        for group in in_groups(documents):
            found = {
                name: _by_document(scan(table, name, None, sql_for_documents(group)))
                for name, table in tables.items()
            }
            for row in group:
                key, source = (row["doc_id"], row["batch_id"]), sources[row["doc_id"]]
                rows = {name: found[name].get(key) or _no_rows(name) for name in tables}
                labels = {"metadata": source.metadata, "manifest": source.manifest}
                rows["documents"] = with_constants(rows["documents"], **labels)
                rows["chunks"] = with_constants(rows["chunks"], metadata=source.metadata)
                committer.add(rows)
            committer.commit_if_due()
    committer.commit()


def update_file_times(sources: Iterable[Source], committer: Committer) -> None:
    """Stores the new times of files whose bytes are unchanged. No chunk or index changes."""
    rows = [(source.doc_id, source.version, source.ctime) for source in sources]
    names = ("doc_id", "source_version", "source_ctime", "out_of_date")
    if rows:
        columns = [*zip(*rows, strict=True), [None] * len(rows)]
        committer.update(pa.table([pa.array(each, pa.string()) for each in columns], names))


def mark_out_of_date(failed: Mapping[Source, Failure], store: Store, committer: Committer) -> None:
    """Flags the documents that keep their stored text because their changed files failed."""
    if not failed:
        return
    files = {source.doc_id: source for source in failed}
    stored = store.current_documents(SOURCE_COLUMNS).filter(pc.field("doc_id").isin(list(files)))
    notes = {}
    for row in stored.to_pylist():
        file = files[row["doc_id"]]
        note = FailedVersion.of(file, failed[file]).encoded()
        if not (file.version and is_same_file(file, row)) and note != row["out_of_date"]:
            notes[file.doc_id] = note
    if notes:
        committer.update(pa.table({"doc_id": list(notes), "out_of_date": list(notes.values())}))


def fail_as_gone(
    sources: Iterable[Source], committer: Committer, config: Config, cause: str = "the file is gone"
) -> None:
    gone = Failure(Code.SOURCE_CHANGED, cause)
    for source in sources:
        source = replace(source, out_of_date=None)
        committer.add(to_rows(Output.failed(source, gone), config))
        committer.commit_if_due()
    committer.commit()


def prune(sources: Collection[Source], committer: Committer, config: Config) -> None:
    """Deletes documents. Each first becomes a failed one, so that a kill leaves none half there."""
    fail_as_gone(sources, committer, config)
    committer.sweep()
    committer.delete_documents([source.doc_id for source in sources])


def _by_document(rows: pa.Table) -> dict[tuple[str, int], pa.RecordBatch]:
    rows = rows.append_column("row", pa.array(range(rows.num_rows), pa.int64()))
    places = rows.group_by(["doc_id", "batch_id"], use_threads=False).aggregate([("row", "list")])
    rows = rows.drop_columns("row").combine_chunks()
    return {
        (place["doc_id"], place["batch_id"]): rows.take(place["row_list"]).to_batches()[0]
        for place in places.to_pylist()
    }


def _no_rows(name: str) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], SCHEMAS[name])
