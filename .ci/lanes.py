#!/usr/bin/env python3
"""Runs the lanes whose inputs have changed since they last passed, or the lanes that are named.

A lane is the script of its name in this folder. When it passes, the digest of its inputs goes into
`passed/`. Commit that, and CI skips the lane until an input changes. This needs no git history.
"""

import ast
import hashlib
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODEL_EXTRAS = ("vllm", "transformers", "chandra")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def paths(*patterns: str) -> list[Path]:
    found = []
    for pattern in patterns:
        matches = [path for top in ROOT.glob(pattern) for path in (top, *top.rglob("*"))]
        if not matches:  # or a file that moves would silently stop being an input
            sys.exit(f".ci/lanes.py names {pattern}, and there is no such file")
        found += (path for path in matches if path.is_file() and "__pycache__" not in path.parts)
    return sorted(found)


def contents(*patterns: str) -> Iterator[object]:
    return ((path.relative_to(ROOT).as_posix(), path.read_bytes()) for path in paths(*patterns))


def matches(expression: str, *patterns: str) -> list[str]:
    texts = (path.read_text("utf-8").replace("\\\n", " ") for path in paths(*patterns))
    return [found for text in texts for found in re.findall(expression, text, re.MULTILINE)]


def pins(*names: str) -> list[str]:
    project = PROJECT["project"]
    every = chain(project["dependencies"], *project["optional-dependencies"].values())
    return sorted(pin for pin in every if re.split(r"[^\w-]", pin)[0] in names)


def imported_libraries() -> list[str]:
    names = set()
    for path in paths("pagemill/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module or "")
    return sorted({name.partition(".")[0] for name in names} - sys.stdlib_module_names)


def vllm() -> Iterator[object]:
    """The code that loads and calls real models, what it is given, and the libraries it runs on."""
    yield from contents("pagemill/inference/*.py", "pagemill/inference/vlm")
    yield from contents("pagemill/inference/embedding", "pagemill/inference/reranking")
    yield from contents("pagemill/runners/ray_serve")
    yield from contents("tests/real_vllm", "tests/inference/embedding/test_real_models.py")
    yield matches(
        r"^class (?:EngineSettings|EncoderSettings|Embedding|Reranking)\(.*\n(?:(?: .*)?\n)+",
        "pagemill/config/*.py",
    )
    yield matches(r"^(?:\w+=\S+ +)*vllm serve .*", "docs/models/*.md")
    yield [PROJECT["project"]["optional-dependencies"][extra] for extra in MODEL_EXTRAS]
    yield pins(
        "huggingface-hub", "numpy", "onnx", "onnxruntime", "ray", "safetensors", "tokenizers"
    )


def installed() -> Iterator[object]:
    """What decides whether a wheel is whole: its metadata, its data files and what it imports."""
    yield PROJECT["build-system"], PROJECT["project"], PROJECT["tool"]["hatch"]
    yield from contents(".gitignore", "tests/test_installed.py")
    yield [path.relative_to(ROOT).as_posix() for path in paths("pagemill") if path.suffix != ".py"]
    yield imported_libraries()


def deployment() -> Iterator[object]:
    """The cluster files, their commands, and the code for nodes, jobs and metrics."""
    yield from contents("cluster.yaml", "Dockerfile", "jobs", "serve", "pipelines/*.yaml")
    yield from contents("tests/deployment", "tests/runners/ray_data/test_job.py")
    yield from contents("pagemill/commands/run.py", "pagemill/runners/ray_data/dataset.py")
    yield from contents("pagemill/runners/choice.py", "pagemill/runners/ray_data/live_input.py")
    yield from contents("pagemill/serving", "pagemill/runners/ray_serve")
    yield from contents("pagemill/preflight", "pagemill/runners/ray_cluster")
    yield from contents("benchmarks/local_cluster.py", "tests/preflight/test_nodes.py")
    yield from contents("*/runners/ray_data/*metrics.py")
    yield matches(
        r".*(?:[Mm]etrics|Metered).*", "pagemill/commands/*.py", "pagemill/runners/*/*.py"
    )
    yield matches(r"^```.*\n(?:(?!```).*\n)*```", "docs/clusters.md")
    yield pins("ray", "botocore", "moto", "cfn-lint")


def manual() -> Iterator[object]:
    """The manual's commands, their files and models, and the code that takes their arguments."""
    yield matches(r"^```sh\n(?:(?!```).*\n)*```", "README*.md", "docs/**/*.md")
    yield from contents("examples", "tests/test_manual.py", "pagemill/inference/embedding")
    yield from contents("pagemill/cli", "pagemill/commands", "pagemill/config")
    yield from contents("pagemill/server/*.py")


LANES = {lane.__name__: lane for lane in (deployment, installed, manual, vllm)}


def digest(name: str) -> str:
    inputs = [*contents(f".ci/{name}"), *LANES[name]()]
    return hashlib.sha256(repr(inputs).encode()).hexdigest() + "\n"


def main(named: list[str]) -> None:
    if unknown := set(named) - {*LANES, "all"}:
        sys.exit(f"no lane is called {unknown.pop()}; name any of {', '.join(LANES)}, or all")
    failed = []
    for name in LANES if not named or "all" in named else named:
        record, current = ROOT / ".ci/passed" / name, digest(name)
        if not named and record.exists() and record.read_text() == current:
            print(f"lane {name}: skipped, since it has passed with these inputs", flush=True)
        elif subprocess.run([ROOT / ".ci" / name], check=False).returncode:
            failed.append(name)
        else:
            record.parent.mkdir(exist_ok=True)
            record.write_text(current)
            print(f"lane {name}: passed; commit .ci/passed/{name}", flush=True)
    sys.exit(f"failed lanes: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
