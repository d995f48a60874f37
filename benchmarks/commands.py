"""Runs the commands that benchmarks measure and score with."""

import resource
import subprocess
import sys
from pathlib import Path


def run(*command: str | Path, given: str | None = None) -> str:
    """Its output. If it fails, the benchmark ends with its errors."""
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def run_script(shared: Path, name: str, *arguments: str | Path) -> str:
    """One of the scorers or peers in `bench/`."""
    return run("uv", "run", "--quiet", "--script", shared / "bench" / name, *arguments)


def children_seconds() -> float:
    """Of CPU, that the finished child processes have taken so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
