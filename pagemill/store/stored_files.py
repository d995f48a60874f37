"""Questions about the files that OUT holds, for change detection."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pagemill.config import Config
from pagemill.sources.fetcher import content_hashes
from pagemill.sources.source import Source, printable
from pagemill.sources.storage import locate
from pagemill.store.fingerprints import is_stale
from pagemill.store.reader import Row
from pagemill.store.rows import is_same_file


def at_or_under(rows: pa.Table, places: Collection[str]) -> pa.Table:
    uris = rows["source_uri"]
    found = pc.is_in(uris, pa.array(places, pa.string()))
    for folder in set(places).difference(uris.filter(found).to_pylist()):
        found = pc.or_(found, pc.starts_with(uris, f"{folder}/"))
    return rows.filter(found)


def replaced_manifest(config: Config) -> str | None:
    if not config.replaces:
        return None
    fs, path = locate(config.replaces)
    return printable(fs.unstrip_protocol(path))


def unchanged_files(stored: dict[Source, Row], config: Config) -> set[Source]:
    """Returns the files that hold their stored bytes, hashing where the listing cannot tell.

    A disk's times change at a touch or a chmod too, and some web hosts give no version at all.
    """
    same, to_hash = set(), []
    for file, row in stored.items():
        if (file.uri, file.size) != (row["source_uri"], row["source_size"]):
            continue
        if is_same_file(file, row) and (file.version or not row["content_sha256"]):
            same.add(file)
        elif row["content_sha256"] and (file.ctime or not file.version):
            to_hash.append(file)
        elif row["source_ctime"] is None and file.version == row["source_version"]:
            same.add(file)  # it failed to open, and was stored with no ctime
    hashes = content_hashes(to_hash, config.limits)
    return same | {file for file, own in hashes.items() if own == stored[file]["content_sha256"]}


def with_given_ids(files: list[Source], stored: pa.Table) -> list[Source]:
    """Gives each file of a folder the id that a manifest once gave it, if any."""
    uris = pa.array([file.uri for file in files if not file.manifest], pa.string())
    named = stored.filter(pc.field("manifest").is_valid() & pc.field("source_uri").isin(uris))
    ids = dict(zip(named["source_uri"].to_pylist(), named["doc_id"].to_pylist(), strict=True))
    return [replace(file, own_id=ids[file.uri]) if file.uri in ids else file for file in files]


def redo_filter(config: Config, redone_after: int | None) -> pc.Expression:
    """Selects the rows that `redo` names and, with `embed`, the rows that have no vectors."""
    again = pc.scalar(config.redo == "all")
    if redone_after is not None:
        again = pc.field("batch_id") <= redone_after
    if config.redo == "stale":
        again = is_stale(config)
    if config.redo in ("failed", "partial"):
        again = pc.field("status") == config.redo
    unembedded = pc.field("embedding_fingerprint").is_null() & (pc.field("status") != "failed")
    return again | unembedded if config.embed else again
