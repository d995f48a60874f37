"""How long `pagemill view` takes to answer what its page asks.

Without OUT, it makes one of FAKE documents, with a small real file for each. One in a hundred has
each sign that needs a look, and the counts that the inspector gives are checked. The peer reads the
same columns with deltalake alone, and asks the disk for each file.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import write_deltalake

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from pagemill.sources.listing import FileListing
from pagemill.store.tables import Store
from tests.samples import BODY, write
from tests.server.outs import ingested
from tests.server.servers import command, eventually

BLOCKS, BATCH = 20, 10_000  # in a document; documents in a commit
EVERY = 100
LOOKS = ("unsure", "unread", "hidden", "changed", "gone")


def make_fake_out(folder: Path, count: int) -> Path:
    """Copies the rows of one real document."""
    ingested(write(folder / "one", {"a.txt": f"{BODY}\n\n".encode() * BLOCKS}), folder / "out")
    store = Store(folder / "out")
    real = {name: store.read(name) for name in ("documents", "blocks", "chunks", "regions")}
    real["regions"] = pa.Table.from_pylist([{"outcome": "failed"}], real["regions"].schema)
    write(folder / "docs", {f"{n // 1000}/{n}.txt": b"fake" for n in range(count)})
    files = list(FileListing(folder / "docs"))
    for batch, start in enumerate(range(0, count, BATCH), 1):
        some = files[start : start + BATCH]
        ids = pa.array([file.doc_id for file in some])
        for name, rows in reversed(real.items()):
            owners = np.arange(len(some)).repeat(rows.num_rows)
            own = {"doc_id": ids.take(owners), "batch_id": np.full(len(owners), batch)}
            if name == "blocks":
                own["confidence"] = np.where(owners % EVERY == 0, 0.5, 0.99)
                own["hidden"] = owners % EVERY == 2
            elif name == "chunks":
                own["chunk_id"] = [f"{start}-{n}" for n in range(len(owners))]
            elif name == "documents":
                own |= {
                    "source_uri": [file.uri for file in some],
                    "relative_path": [file.relative_path for file in some],
                    "source_size": [file.size for file in some],
                    "source_version": [file.version for file in some],
                    "source_ctime": [file.ctime for file in some],
                }
            copies = rows.take(np.tile(np.arange(rows.num_rows), len(some)))
            table = pa.table({n: own.get(n, copies[n]) for n in rows.column_names}, rows.schema)
            table = table.filter(owners % EVERY == 1) if name == "regions" else table
            write_deltalake(store.create(name), table, mode="append")
    for changed, gone in zip(files[3::EVERY], files[4::EVERY], strict=True):
        Path(changed.locate()[1]).write_bytes(b"changed")
        Path(gone.locate()[1]).unlink()
    return folder / "out"


def peer_seconds(out: Path) -> float:
    started, store = time.process_time(), Store(out)
    uris = store.read("documents", ["doc_id", "relative_path", "source_uri"])["source_uri"]
    blocks = store.read("blocks", ["doc_id", "confidence", "hidden"])
    blocks.group_by("doc_id").aggregate([("confidence", "min"), ("hidden", "sum")])
    store.read("regions", ["doc_id", "outcome"])
    for path in pc.utf8_slice_codeunits(uris, len("file://")).to_pylist():
        os.access(path, os.F_OK)
    return time.process_time() - started


def measure(out: str | Path, query: str | None) -> tuple[dict[str, int], float]:
    """Returns the count of each sign, and the server's CPU seconds until it had them all."""
    with command("view", out) as client:
        server = psutil.Process(client.pid)

        def timed(what: str, work: Any) -> Any:
            clock, cpu = time.monotonic(), sum(server.cpu_times()[:2])
            result = work()
            cpu = sum(server.cpu_times()[:2]) - cpu
            print(f"{time.monotonic() - clock:6.2f} s {cpu:6.2f} CPU s  {what}", flush=True)
            return result

        def ask(route: str = "documents", **query: Any) -> Any:
            return client.get(f"/inspect/{route}", params=query).raise_for_status().json()

        def checked(check: str) -> Any:
            time.sleep(0.7)  # as the page does
            return check not in (listed := ask())["checking"] and listed

        before = sum(server.cpu_times()[:2])
        total = timed("the first list", ask)["total"]
        timed("until the signs are counted", lambda: eventually(lambda: checked("content")))
        listed = timed("and the sources checked", lambda: eventually(lambda: checked("sources")))
        seconds = sum(server.cpu_times()[:2]) - before
        timed("the list again", ask)
        timed("by name", lambda: ask(name="1"))
        timed("in a folder", lambda: ask(path="1"))
        timed("with a source that is gone", lambda: ask(look="gone"))
        middle = timed("by confidence", lambda: ask(order="unsure", offset=total // 2))
        timed("the filters' choices", lambda: ask("choices"))
        document = f"documents/{middle['documents'][0]['doc_id']}"
        timed("a document", lambda: (ask(f"{document}/relatives"), ask(document)))
        timed("a page", lambda: ask(f"{document}/pages/1"))
        timed("its image", lambda: client.get(f"/inspect/{document}/pages/1/image"))
        for which in ("the first", "the next") if query else ():
            timed(f"{which} search", lambda: ask("search", q=query))
        print(f"{total:,} documents, {server.memory_info().rss >> 20} MB; {listed['looks']}")
    return listed["looks"], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?")
    parser.add_argument("--documents", type=int, default=100_000, help="a multiple of 100")
    parser.add_argument("--query")
    options = parser.parse_args()
    if options.out:
        measure(options.out, options.query)
        return
    with tempfile.TemporaryDirectory() as work:
        out = make_fake_out(Path(work), options.documents)
        looks, seconds = measure(out, options.query)
        assert [looks[look] for look in LOOKS] == [options.documents // EVERY] * len(LOOKS)
        peer = peer_seconds(out)
        print(f"all signs: {seconds:.1f} CPU s, {seconds / peer:.1f} times the peer's {peer:.1f}")


if __name__ == "__main__":
    main()
