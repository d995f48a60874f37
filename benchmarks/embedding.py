"""The CPU time of the default embedder and of the fast preset, beside float32.

CHUNKS is the `chunks.jsonl` of `pagemill parse --format chunks`. Each side is a process, and they
take turns at every chunk, so that all meet the same load on the machine. `--baseline` names another
checkout, such as an earlier release, whose default is measured too.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
SIDES = {
    "float32": {"embedding.precision": "float32"},
    "default": {},
    "fast": {"embed_model": "fast"},
}
WORKER = """
import json, sys, time
from pagemill.config import build_config
from pagemill.inference.embedding.embedder import load_embedder
model = load_embedder(build_config(json.loads(sys.argv[1])))
model.passages(["."])
for line in sys.stdin:
    started = time.process_time()
    (vector,) = model.passages([json.loads(line)])
    print(json.dumps([time.process_time() - started, vector.tolist()]), flush=True)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chunks", type=Path)
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--baseline", type=Path)
    options = parser.parse_args()
    with options.chunks.open(encoding="utf-8") as file:
        texts = [json.loads(line)["embed_text"] for line in file]
    texts = random.Random(0).sample(texts, min(options.sample, len(texts)))
    sides: dict[str, tuple[Path, dict[str, str]]] = {}
    if options.baseline:
        sides["baseline"] = options.baseline.resolve(), {}
    sides |= {name: (ROOT, settings) for name, settings in SIDES.items()}

    seconds = dict.fromkeys(sides, 0.0)
    vectors: dict[str, list[list[float]]] = {name: [] for name in sides}
    with ExitStack() as stack:
        workers = {name: stack.enter_context(start(*side)) for name, side in sides.items()}
        for text in texts:
            for name, worker in workers.items():
                assert worker.stdin and worker.stdout
                print(json.dumps(text), file=worker.stdin, flush=True)
                took, vector = json.loads(worker.stdout.readline())
                seconds[name] += took
                vectors[name].append(vector)

    first = next(iter(sides))
    for name, took in seconds.items():
        line = f"{name:9} {len(texts) / took:5.1f} a CPU second, {took / seconds[first]:.2f}x"
        if name not in (first, "fast"):
            cosines = (np.array(vectors[name]) * vectors[first]).sum(1)
            line += f"; cosine to {first} {cosines.mean():.4f}, least {cosines.min():.4f}"
        print(line)


def start(checkout: Path, settings: dict[str, str]) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-c", WORKER, json.dumps(settings)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"},
    )


if __name__ == "__main__":
    main()
