"""Checks that SOURCE can be read, and that OUT and its index can be written."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice, takewhile
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
from deltalake import write_deltalake

from pagemill.errors import PagemillError
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.preflight.findings import CheckError
from pagemill.retrieval.databases.protocol import Description
from pagemill.retrieval.databases.registry import masked, open_index
from pagemill.retrieval.index_writer import require_same_out
from pagemill.retrieval.snapshot import Snapshot
from pagemill.sources.listing import FileListing
from pagemill.sources.manifest import Manifest
from pagemill.sources.selection import Selection
from pagemill.sources.source import Source
from pagemill.sources.storage import is_local, locate, remove_tree, storage_errors, write_atomically
from pagemill.store.indexes import EMBEDDED
from pagemill.store.schema import SCHEMAS
from pagemill.store.tables import Store

FILES_AT_ONCE, MOST_FILES = 200, 10_000  # listed in search of documents
SAMPLES = 8
SAMPLE_BYTES = 1024
MARK = "mark"
SHARE_IT = "on a cluster, use a bucket, or a folder that every node mounts at the same path"


def sample_documents(files: FileListing | Manifest) -> list[Source]:
    """Picks a few documents from the start of the listing, which may be very long."""
    listing, documents = islice(files, MOST_FILES), list[Source]()
    while not documents and (some := list(islice(listing, FILES_AT_ONCE))):
        documents = [found for found in Selection().add(some) if found.size or found.version]
    if files.errors:
        raise PagemillError(files.errors[0])
    if not documents:
        problem = "no file that it lists exists" if files.missing else "it holds no document"
        raise CheckError(f"{files.url}: {problem}", "correct SOURCE, or its paths")
    return documents[:: max(1, len(documents) // SAMPLES)][:SAMPLES]


def read_documents(samples: Sequence[Source]) -> str:
    for sample in samples:
        fs, path = sample.locate()
        if is_local(fs) and not fs.exists(path):
            raise CheckError(f"it cannot see {sample.uri}", SHARE_IT)
        with storage_errors(f"read {sample.uri}"):
            fs.info(path)
            if sample.size:  # a bucket refuses a range of an empty file
                fs.cat_file(path, start=0, end=min(sample.size, SAMPLE_BYTES))
    return f"read from {len(samples)} of its documents"


@contextmanager
def trial_folder(parent: str) -> Iterator[str]:
    """Yields the URL of a new folder in `parent`, and then removes it and any new parents."""
    fs, path = locate(f"{parent}/_check-{uuid4().hex[:12]}")
    with _without_new_parents(Path(path)) if is_local(fs) else nullcontext():
        try:
            yield fs.unstrip_protocol(path)
        finally:
            with suppress(Exception):  # the check of deleting has said why
                if fs.exists(path):
                    remove_tree(fs, path)


@contextmanager
def _without_new_parents(path: Path) -> Iterator[None]:
    new = list(takewhile(lambda folder: not folder.exists(), path.parents))
    try:
        yield
    finally:
        for folder in new:
            with suppress(OSError):  # it was not made, or someone else has begun to use it
                folder.rmdir()


def begin_trial(folder: str, *, tables: bool) -> str:
    """Tries files and a Delta commit from the driver. Delta's S3 client may fail alone."""
    fs, path = locate(folder)
    if "/runtime_resources/working_dir_files/" in path:
        remedy = "give an s3:// URL or an absolute path"
        raise CheckError("it would lie in the job's temporary working folder", remedy)
    _try_files(folder)
    with storage_errors(f"write to {_parent(folder)}"):
        write_atomically(fs, f"{path}/{MARK}", b"")
    if tables:
        with storage_errors(f"commit to a Delta table in {_parent(folder)}"):
            store = Store(folder)
            row = pa.Table.from_pylist([{"run_id": MARK}], SCHEMAS["runs"])
            write_deltalake(store.create("runs"), row, mode="append")
    return "create-only writes, reads, deletes" + " and a Delta commit" * tables + " work"


def join_trial(folder: str, *, tables: bool) -> str:
    """Tries files and a Delta read from a worker, in the folder of `begin_trial`."""
    fs, path = locate(folder)
    with storage_errors(f"read {_parent(folder)}"):
        try:
            fs.ls(path)  # a bucket gives the cause of a refusal here, and none for a HEAD
            fs.cat_file(f"{path}/{MARK}")
        except FileNotFoundError:
            remedy = SHARE_IT if is_local(fs) else "give it the driver's AWS_ENDPOINT_URL"
            problem = f"it cannot see what the driver wrote in {_parent(folder)}"
            raise CheckError(problem, remedy) from None
    _try_files(folder)
    if tables and not Store(folder).read("runs").num_rows:
        raise CheckError("it does not see the driver's Delta commit", SHARE_IT)
    return "create-only writes, reads, deletes" + " and a Delta read" * tables + " work"


def _try_files(folder: str) -> None:
    fs, path = locate(folder)
    own, name = f"{path}/{uuid4().hex}", _parent(folder)
    with storage_errors(f"write to {name}"):
        write_atomically(fs, f"{own}/file", b"first", replace=False)
        with suppress(FileExistsError):
            write_atomically(fs, f"{own}/file", b"second", replace=False)
            raise CheckError(
                f"{name} lets a create-only write replace a file, so commits could be lost",
                "use storage that honours If-None-Match, or upgrade this server",
            )
    with storage_errors(f"read from {name}"):
        if not fs.ls(own) or fs.cat_file(f"{own}/file") != b"first":
            remedy = "use storage that is consistent, with no cache before it"
            raise CheckError(f"{name} does not give back what was just written", remedy)
    with storage_errors(f"delete from {name}"):
        remove_tree(fs, own)
        if fs.exists(f"{own}/file"):  # a bucket answers a refused delete of many keys with 200
            raise PermissionError("the file is still there")


def _parent(folder: str) -> str:
    return folder.rpartition("/")[0].removeprefix("file://")


def check_index(target: str, store: Store, trial: str, model: EmbeddingRecord | None) -> str:
    """Checks that an index is this OUT's and can be written. `trial` is a `trial_folder`."""
    stored = Snapshot(store.url).description if store.exists else Description(trial, None)
    wanted = Description(stored.out_id, model or stored.embedding)
    home = Store(trial) if target == EMBEDDED else store
    with open_index(target, home, "use") as index:
        if found := index.description():
            require_same_out(found, wanted, store.name, target)
        index.try_writing(wanted)
    return f"{masked(target)} can be {'updated' if found else 'written'}"
