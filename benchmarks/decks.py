"""Words kept and CPU time on real decks, beside markitdown in the same run.

SHARED holds `corpus/` and the scorers in `bench/`, which run through `uv`. Our time is the whole
command's, start-up and child processes included; markitdown's is that of its parsing alone.
"""

import argparse
import re
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import children_seconds, run, run_script

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 3  # the two take turns, and each one's median counts
PARSE = (sys.executable, "-m", "pagemill", "parse", "--workers", "1")


def measure(shared: Path, work: Path) -> None:
    script = partial(run_script, shared)
    decks, cases = shared / "corpus/decks", shared / "corpus/cases"
    ours, theirs = [], []
    for _ in range(ROUNDS):
        peer = script("peers.py", "markitdown", decks, work / "markitdown")
        milliseconds, slides = map(float, re.findall(r"[\d.]+", peer))
        theirs.append(milliseconds)
        before = children_seconds()
        run(*PARSE, decks, "--ocr", "off", "--to", work / "pagemill")
        ours.append(1000 * (children_seconds() - before) / slides)
    kept = {}
    for name, times in (("pagemill", ours), ("markitdown", theirs)):
        kept[name] = script("score.py", "words", decks, work / name).strip()
        print(f"{name}: {kept[name]}, {statistics.median(times):.1f} CPU ms a slide")

    run(*PARSE, *cases.glob("*.pptx"), "--to", work / "cases")
    scored = script("score.py", "cases", cases, work / "cases", "-v")
    verdicts = re.findall(r"\.pptx: (.*)", scored)
    ratio = statistics.median(ours) / statistics.median(theirs)
    print(
        f"{kept['pagemill'].split()[0]} of words kept in {ratio:.2f} of markitdown's time; "
        f"{verdicts.count('ok')} of {len(verdicts)} cases right"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    with tempfile.TemporaryDirectory() as work:
        measure(parser.parse_args().shared, Path(work))


if __name__ == "__main__":
    main()
