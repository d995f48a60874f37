"""The folder of `parse --to` and `export`, which may hold earlier results and the user's files."""

import hashlib
import logging
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from pagemill.exports.ownership import OwnerMark, OwnerMarks, folded, sha256_of
from pagemill.formats.reader import IMAGES
from pagemill.formats.registry import has_document_name
from pagemill.render import RENDERERS
from pagemill.sources.source import Source, printable
from pagemill.stages.image_folder import is_kept_image

CHUNKS = "chunks.jsonl"
CHUNK_FIELDS = {"chunk_id", "doc_id", "block_positions", "embed_text", "token_count"}
FILES_NAMED = 10  # files in a warning
OPEN_JOURNALS = 64  # of the folders above a file
_SUFFIXES = tuple(renderer.suffix for renderer in RENDERERS.values())
_TEMP_NAME = re.compile(r"\.pagemill-[0-9a-f]{32}")
_IMAGE = re.compile(rf"{IMAGES}/[0-9a-f]{{64}}\.[a-z]+".encode())

log = logging.getLogger(__name__)


def stem_of(relative_path: str) -> str:
    """Makes a relative path safe to write under a folder: an object's key may hold `..`."""
    steps = relative_path.replace(os.sep, "/").split("/")
    return "/".join("_" if step in ("", ".", "..") else step for step in steps)


def origin_of(*urls: str) -> str:
    return hashlib.sha256(os.fsencode("\n".join(sorted(urls)))).hexdigest()[:16]


def not_exported(files: Iterable[Source], out: str) -> Iterator[Source]:
    """Leaves out the files that `export` wrote from this OUT, which it must not read back."""
    marks_in = lru_cache(OPEN_JOURNALS)(OwnerMarks)
    for file in files:
        is_local = file.uri.startswith("file://") and not file.manifest
        if is_local and file.uri.endswith(_SUFFIXES):
            path = Path(file.uri.removeprefix("file://"))
            marks = (marks_in(top).get(path.relative_to(top).as_posix()) for top in path.parents)
            with suppress(PermissionError):
                if any(mark and mark.is_from(origin_of(out)) for mark in marks):
                    continue
        yield file


class ExportFolder:
    """Removes and replaces only the files that have an `OwnerMark` and have not been edited."""

    def __init__(self, path: Path) -> None:
        self.path, self._marks = path, OwnerMarks(path)
        self.own: dict[str, OwnerMark] = {}  # by the name on the disk
        self._foreign: set[str] = set()  # with a suffix of ours
        self._temps: list[str] = []
        for name in self._walk():
            if mark := self._marks.get(name):
                self.own[name] = mark
            elif not is_kept_image(name):
                self._foreign.add(name)
        self._names: dict[tuple[str, str], str] | None = None
        self._taken: set[str] = set()
        self._sources: set[str] = set()
        self._adopted: defaultdict[str, set[str]] = defaultdict(set)
        self._used_images: set[str] = set()
        self._freed_images: set[str] = set()
        self._notes: defaultdict[str, list[str]] = defaultdict(list)

    def unmarked(self) -> dict[str, list[str]]:
        """Returns the unmarked files, which an older pagemill may have written, by their stems."""
        stems = defaultdict(list)
        for name in sorted(self._foreign - {CHUNKS}):
            stems[folded(_stem_in(name))].append(name)
        return stems

    def holds_result(self, file: Source) -> bool:
        """Whether a listed file is an earlier result, which must not be read as a document."""
        name = self._name_of(file)
        if name is None or name in self.own:
            return name is not None
        # One that has lost its mark, in a folder of results within the folder that is read.
        is_in_subfolder = file.relative_path.count("/") > name.count("/")
        return is_in_subfolder and name in self._foreign and has_document_name(_stem_in(name))

    def spare(self, sources: Iterable[Source]) -> None:
        """Keeps results from taking the names of these files."""
        names = (name for name in map(self._name_of, sources) if name and has_document_name(name))
        self._sources.update(map(folded, names))

    def _name_of(self, file: Source) -> str | None:
        if not (file.uri.startswith("file://") and file.uri.endswith(_SUFFIXES)):
            return None
        path, folder = Path(file.uri.removeprefix("file://")).resolve(), self.path.resolve()
        return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else None

    def adopt(self, mark: OwnerMark, contents: Iterable[bytes]) -> None:
        """Marks an unmarked file as pagemill's if it holds one of `contents`."""
        path = self.path / mark.name
        base, suffix = mark.name.rsplit(".", 1)
        # Two documents of one path and one text must not both be given to the first of them.
        siblings = (
            self.own.get(f"{each}.{suffix}") for each in self._adopted[mark.doc_id] - {base}
        )
        if mark.name in self._foreign and not any(siblings) and path.read_bytes() in contents:
            self._record(replace(mark, sha256=sha256_of(path)), path)
            self._adopted[mark.doc_id].add(base)

    def remove(self, is_outdated: Callable[[OwnerMark], bool]) -> None:
        for name, mark in list(self.own.items()):
            if not is_kept_image(name) and is_outdated(mark):
                self._remove(name)

    def remove_document(self, doc_id: str, stem: str) -> None:
        if base := self._bases().get((doc_id, stem)):
            for name in self.own.keys() & {base + suffix for suffix in _SUFFIXES}:
                self._remove(name)

    def name_for(self, doc_id: str, stem: str, suffix: str) -> str:
        """Returns a document's file name: the one it had in any format, or the first free one."""
        bases = self._bases()
        if (doc_id, stem) not in bases or folded(bases[doc_id, stem] + suffix) in self._sources:
            path = self._past_files(stem)
            choices = (f"{path}~{copy}" if copy > 1 else path for copy in count(1))
            free = (c for c in choices if folded(c + suffix) not in self._sources)
            bases[doc_id, stem] = base = next(c for c in free if folded(c) not in self._taken)
            self._taken.add(folded(base))
            if base != stem:
                self.note("numbered, since another document has the name", base + suffix)
        return bases[doc_id, stem] + suffix

    @contextmanager
    def temp_file(self, name: str) -> Iterator[BinaryIO]:
        """Opens a temporary file for `place`, so that a stop leaves the earlier file whole."""
        path = self._temp_of(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("wb") as file:
                yield file
        finally:
            path.unlink(missing_ok=True)

    def place(self, file: BinaryIO, mark: OwnerMark) -> None:
        file.close()
        temp, target = self._temp_of(mark.name), self.path / mark.name
        mark = replace(mark, sha256=sha256_of(temp))
        if target.is_file():
            before = sha256_of(target)
            if before == mark.sha256 and not target.is_symlink():
                return self._record(mark, target)
            shutil.copymode(target, temp)
            if self._may_replace(mark, before):
                self._freed_images |= _images_in(target)
            else:
                self._set_aside(mark.name)
        self._record(mark, temp)
        temp.replace(target)
        return None

    def use_images(self, names: Iterable[str]) -> None:
        for name in set(filter(is_kept_image, names)) - self._used_images:
            self._used_images.add(name)
            if name not in self.own and (self.path / name).is_file():
                self._record(OwnerMark(name), self.path / name)

    def remove_unused_images(self) -> None:
        if (self.path / "pagemill.json").exists():  # an OUT, whose tables name them
            return
        unused = {*filter(is_kept_image, self.own), *self._freed_images} - self._used_images
        for name in {*self.own, *self._foreign} if unused else ():
            unused -= _images_in(self.path / name)
        for name in unused:
            with suppress(FileNotFoundError):
                if sha256_of(self.path / name) == Path(name).stem:
                    self._unlink(name)

    def clear_up(self) -> None:
        """Tidies after `export`. `parse` does not, as several may be writing to one folder."""
        for name in self._temps:
            (self.path / name).unlink(missing_ok=True)
        self._marks.keep_only(self.own.values())
        for stem, names in self.unmarked().items():
            for name in names if has_document_name(stem) else ():
                self.note("left, though of no document in OUT; delete any that was exported", name)

    def note(self, what: str, name: str) -> None:
        self._notes[what].append(name)

    def log_notes(self) -> None:
        for what, names in self._notes.items():
            more = f" and {len(names) - FILES_NAMED:,} more" if len(names) > FILES_NAMED else ""
            log.warning(
                "%s: %s: %s%s", self.path, what, ", ".join(map(repr, names[:FILES_NAMED])), more
            )

    def _walk(self) -> Iterator[str]:
        for parent, folders, files in os.walk(self.path):
            folders[:] = [name for name in folders if name != "_delta_log"]
            for path in (Path(parent, file) for file in files):
                name = path.relative_to(self.path).as_posix()
                if _TEMP_NAME.fullmatch(path.name):
                    self._temps.append(name)
                may_be_own = name == CHUNKS or name.endswith(_SUFFIXES) or is_kept_image(name)
                if may_be_own and name == printable(name) and path.is_file():
                    yield from () if path.is_symlink() else [name]

    def _bases(self) -> dict[tuple[str, str], str]:
        """Maps documents to names without a suffix. Built on first use, after `remove`."""
        if self._names is None:
            marks = [(name.rpartition(".")[0], m) for name, m in self.own.items() if m.doc_id]
            self._names = {(mark.doc_id, mark.stem): base for base, mark in marks}
            self._taken = {folded(base) for base, _ in marks}
        return self._names

    def _temp_of(self, name: str) -> Path:
        own = hashlib.sha256(name.encode()).hexdigest()[:32]
        return (self.path / name).with_name(f".pagemill-{own}")

    def _past_files(self, stem: str) -> str:
        """Numbers a folder that a file has the name of, as an archive beside its results does."""
        folder, name = Path(), stem.rpartition("/")[2]
        for step in stem.split("/")[:-1]:
            folder /= f"{step}~2" if (self.path / folder / step).is_file() else step
        return (folder / name).as_posix()

    def _record(self, mark: OwnerMark, file: Path) -> None:
        if self.own.get(mark.name) != mark or file != self.path / mark.name:
            self._marks.put(mark, file)
        self.own[mark.name] = mark
        self._foreign.discard(mark.name)

    def _may_replace(self, new: OwnerMark, sha256: str) -> bool:
        old = self.own.get(new.name) or self._marks.get(new.name)
        if not old:
            return new.name == CHUNKS and _holds_chunks(self.path / CHUNKS)
        is_same = old.doc_id == new.doc_id if new.doc_id else old.is_from(new.origin)
        return is_same and old.sha256 == sha256

    def _set_aside(self, name: str) -> None:
        choices = (f"{name}.bak{copy if copy > 1 else ''}" for copy in count(1))
        aside = next(choice for choice in choices if not os.path.lexists(self.path / choice))
        (self.path / name).rename(self.path / aside)
        self._foreign.discard(name)
        self.note("renamed, since a file that is edited or another's was in the way", aside)

    def _remove(self, name: str) -> None:
        if sha256_of(self.path / name) == self.own[name].sha256:
            self._freed_images |= _images_in(self.path / name)
            self._unlink(name)
            self.note("removed, since the document is gone, has failed or has changed", name)
        else:
            self.note("left, since it was edited, though its document is gone or changed", name)

    def _unlink(self, name: str) -> None:
        (self.path / name).unlink()
        self.own.pop(name, None)
        with suppress(OSError):  # one that is not empty
            for parent in Path(name).parents[:-1]:
                (self.path / parent).rmdir()


def _stem_in(name: str) -> str:
    """Returns the relative path of the document that a result of this name would be of."""
    return re.sub(r"(~\d+)?\.\w+\Z", "", name)


def _images_in(path: Path) -> set[str]:
    with suppress(FileNotFoundError, PermissionError):
        if path.suffix in _SUFFIXES:
            return {name.decode() for name in _IMAGE.findall(path.read_bytes())}
    return set()


def _holds_chunks(path: Path) -> bool:
    """Whether a file holds chunks as an older pagemill wrote them, with no mark."""
    with path.open("rb") as file, suppress(msgspec.DecodeError):
        line = file.readline()
        return not line or set(msgspec.json.decode(line, type=dict)) >= CHUNK_FIELDS
    return False
