"""Runs the commands that benchmarks measure and score with."""

import resource
import subprocess
import sys
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import psutil


def run(*command: str | Path, given: str | None = None, allowed: Container[int] = ()) -> str:
    """Its output. If it fails, the benchmark ends with its errors."""
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode and done.returncode not in allowed:
        sys.exit(done.stderr)
    return done.stdout


def run_script(shared: Path, name: str, *arguments: str | Path) -> str:
    """One of the scorers or peers in `bench/`."""
    return run("uv", "run", "--quiet", "--script", shared / "bench" / name, *arguments)


def children_seconds() -> float:
    """Of CPU, that the finished child processes have taken so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def family(parent: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [parent, *parent.children(recursive=True)]
    return []


def megabytes(parent: psutil.Process) -> float:
    """The proportional set size of it and all below it."""
    total = 0
    for process in family(parent):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6
