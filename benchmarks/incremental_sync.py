"""Many small syncs of the embedded index, each followed by a search that must find the new text.

It prints the CPU time of a sync and of that search in a large OUT, over that in a small one. For
the small one, it also prints memory and the index's disk in the last third over the first third.
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.generated_chunks import CHUNKS, FOLDERS, GeneratedOut
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.sync import IndexFollower, sync_index
from pagemill.store import maintenance
from pagemill.store.fencing import FencedWriter
from tests.inference.embedding.fake_model import write_fake_model

SMALL = 100  # documents
SWEEP_EVERY = 20  # changes


def follow(out: Path, model: str, documents: int, changes: int) -> dict[str, list[float]]:
    generated, random = GeneratedOut(out, model), np.random.default_rng(0)
    generated.put(range(documents), 1)
    sync_index(out)
    figures: dict[str, list[float]] = {name: [] for name in ("sync", "search", "memory", "disk")}
    with (
        closing(IndexFollower(generated.store, None)) as follower,
        closing(Corpus(out, {})) as corpus,
    ):
        for change in range(changes):
            number = int(random.integers(FOLDERS, documents))
            generated.put([number], change + 2)
            if change % SWEEP_EVERY == 0:
                writer = FencedWriter(generated.store)
                maintenance.sweep(writer)
                maintenance.compact(writer)
                generated.reopen()
            started = time.process_time()
            assert not follower.sync()
            synced, view = time.process_time(), corpus.current()
            hits = view.by_keyword([str(number)], Filter(), 2 * CHUNKS)  # a term of its name
            assert len(view.rows(hits, Filter())) == CHUNKS
            figures["sync"].append(synced - started)
            figures["search"].append(time.process_time() - synced)
            figures["memory"].append(psutil.Process().memory_info().rss)
            figures["disk"].append(sum(file.stat().st_size for file in (out / "index").rglob("*")))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=2000)
    parser.add_argument("--chunks", type=int, default=100_000, help="of the large OUT; 0 for none")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, third = Path(temporary), arguments.changes // 3
        model = write_fake_model(folder / "model")
        small = follow(folder / "small", model, SMALL, arguments.changes)
        figures = {f"{name}_cpu_ms": np.median(small[name]) * 1000 for name in ("sync", "search")}
        for name, own in small.items():
            figures[f"{name}_last_third"] = np.float64(sum(own[-third:]) / sum(own[:third]))
        if arguments.chunks:
            large = follow(folder / "large", model, arguments.chunks // CHUNKS, 2 * SWEEP_EVERY)
            for name in ("sync", "search"):
                figures[f"{name}_large_out"] = np.median(large[name]) / np.median(small[name])
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
