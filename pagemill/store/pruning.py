"""Which of the documents whose files are gone `--prune` may remove."""

import os
import posixpath
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pagemill.config import Config
from pagemill.sources.listing import LOOKS_AT_ONCE, is_empty_folder
from pagemill.sources.source import Source, address_of

FOLDERS_NAMED = 10
OVERRULE = "if that is right, add --set max_prune_share=1"


class Gone(NamedTuple):
    vanished: Sequence[Source]  # their files are not there
    unlisted: Sequence[Source]  # their manifest has dropped them
    stored: int  # SOURCE's documents in OUT, these included
    moved: Collection[Source]


def prunable(gone: Gone, url: str, config: Config) -> tuple[list[Source], str | None]:
    """And why the others are spared. A disk that is not mounted looks like an empty folder."""
    every = [*gone.vanished, *gone.unlisted]
    if config.max_prune_share == 1:
        return every, None
    if len(every) > config.max_prune_share * gone.stored:
        share = f"{len(every):,} of {gone.stored:,} documents are gone from {url}"
        return [], f"nothing was pruned: {share}; {OVERRULE}"
    counts = Counter(map(_folder, gone.vanished))
    # A folder out of which most files have moved was emptied on purpose.
    moves = Counter(map(_folder, gone.moved))
    folders = sorted(folder for folder, count in counts.items() if moves[folder] <= count)
    with ThreadPoolExecutor(LOOKS_AT_ONCE) as pool:
        verdicts = pool.map(is_empty_folder, map(address_of, folders))
        emptied = [folder for folder, is_empty in zip(folders, verdicts, strict=True) if is_empty]
    # A manifest that is made from a disk drops the rows of whatever is not mounted.
    unlisted = Counter(map(_folder, gone.unlisted))
    emptied += (own for own in sorted(unlisted) if own not in counts and _is_on_bare_mount(own))
    counts += unlisted
    if not emptied:
        return every, None
    more = f" and {len(emptied) - FOLDERS_NAMED:,} more" if len(emptied) > FOLDERS_NAMED else ""
    problem = (
        f"{sum(counts[folder] for folder in emptied):,} of the documents that are gone were not "
        f"pruned, since nothing at all is left in {', '.join(emptied[:FOLDERS_NAMED])}{more}, as "
        f"when a disk is not mounted; {OVERRULE}"
    )
    spared = set(emptied)
    return [source for source in every if _folder(source) not in spared], problem


def _is_on_bare_mount(folder: str) -> bool:
    """Whether the nearest folder that exists on its path is empty."""
    if not folder.startswith("file://"):
        return False
    path = Path(os.fsdecode(address_of(folder)).removeprefix("file://"))
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    return is_empty_folder(os.fsencode(nearest))


def _folder(source: Source) -> str:
    return posixpath.dirname(source.uri)
