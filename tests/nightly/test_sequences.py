"""Random nights on a drive, beside a simple model of who may see what.

Every version of every file says a word of its own, so any chunk can be traced to its file.
"""

import os
import random
import re
from collections import defaultdict
from itertools import count

import pyarrow.parquet as pq
import pytest

import pagemill
from pagemill.commands.vacuum import vacuum
from tests.nightly.drive import BROKEN, held, indexed, ingest, saying, words
from tests.samples import files_under, write

TEAMS = ("legal", "hr")  # each has a folder with a manifest; `drive` is read as a folder
NAMES = ("a.pdf", "b.pdf", "sub/a.pdf", "sub/b.pdf")
STEPS = 60


class World:
    def __init__(self, root, seed):
        self.root, self.out, self.random = root, root / "out", random.Random(seed)
        self.fresh = (f"word{number:04}" for number in count())
        self.says = {}  # by path; None if the file is broken
        self.rows = {team: {} for team in TEAMS}  # by id: the file's name, and the group
        self.had = defaultdict(set)  # by document: the words that its files had at its runs
        self.labels = {}  # by document: its metadata at its last run
        for folder in (*TEAMS, "drive"):
            write(root / folder, {"readme": b"hello"})
            for name in NAMES[:3]:
                self._write(root / folder / name)
        for team in TEAMS:
            self.rows[team] = {
                id: (NAMES[id - 1], "all") for id in self.random.sample([1, 2, 3], 2)
            }
        ingest(root / "drive/readme", self.out, index="lancedb")
        write(self.out, {"documents/mine.txt": b"mine"})

    def step(self):
        folder = self.random.choice((*TEAMS, "drive"))
        first, second = (self.root / folder / name for name in self.random.sample(NAMES, 2))
        weights = {self.run: 8, self.export: 1, self.vacuum: 0.5, self.unmount: 0.5}
        weights |= dict.fromkeys((self.edit, self.spoil, self.delete, self.move), 1.5)
        weights |= {self.relist: 3 * (folder in TEAMS)}
        (action,) = self.random.choices(list(weights), weights.values())
        print(action.__name__, first, second)
        action(folder, first, second)

    def _write(self, path, data=None):
        self.says[path] = None if data is not None else next(self.fresh)
        write(path.parent, {path.name: saying(self.says[path]) if data is None else data})

    def edit(self, _, path, __):
        """As `cp -p` would, where a file is there."""
        was = path.exists() and path.stat()
        self._write(path)
        if was:
            os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))

    def spoil(self, _, path, __):
        self._write(path, self.random.choice(list(BROKEN.values())))

    def delete(self, _, path, __):
        path.unlink(missing_ok=True)
        self.says.pop(path, None)

    def move(self, folder, path, other):
        if path.exists():
            other.parent.mkdir(exist_ok=True)
            self.says[path.replace(other)] = self.says.pop(path)
            for id, (name, group) in self.rows.get(folder, {}).items():
                if self.root / folder / name == path and self.random.random() < 0.7:
                    self.rows[folder][id] = str(other.relative_to(self.root / folder)), group

    def unmount(self, folder, *_):
        sub = self.root / folder / "sub"
        if sub.exists():
            away, says = sub.rename(self.root / "away"), self.says
            self.says = {path: word for path, word in says.items() if path.parent != sub}
            sub.mkdir()
            removed = self.run(folder, prune=True).removed
            assert folder in TEAMS or not any("/sub/" in uri for uri in removed)
            away.replace(sub)
            self.says = says

    def relist(self, team, path, _):
        id, rows = self.random.randint(1, 3), self.rows[team]
        name = self.random.choice([None, str(path.relative_to(self.root / team)), "same"])
        name = rows.get(id, [None])[0] if name == "same" else name
        rows.pop(id, None)
        if name:
            rows[id] = name, self.random.choice(["all", "board", "audit"])

    def run(self, folder, *_, prune=None):
        source, listed = self._listing(folder)
        before = held(self.out)
        report = ingest(source, self.out, prune=prune or self.random.random() < 0.4)
        print(report.problems, report.moved, report.removed)
        for document, (path, metadata) in listed.items():
            self.had[document].add(self.says.get(path))
            self.labels[document] = metadata
            # A file that gets another id takes its last good text along.
            self.had[document].update(word for word, uri, _ in before if uri == path.as_uri())
        now = held(self.out)
        assert indexed(self.out) == now
        for word, uri, metadata in now:
            assert word in self.had[document_of(uri, metadata)], "text of another document"
            assert metadata == self.labels[document_of(uri, metadata)], "a withdrawn permission"
        good = {doc: self.says[path] for doc, (path, _) in listed.items() if self.says.get(path)}
        found = {document_of(uri, metadata): word for word, uri, metadata in now}
        refused = any("gives it the `id`" in problem for problem in report.problems)
        for document, word in good.items():
            assert found.get(document) == word or (refused and document not in found), "not read"
        paths = {path.as_uri() for document, (path, _) in listed.items() if document in good}
        for word, uri, metadata in before:
            document = document_of(uri, metadata)
            is_replaced = document in good or (uri in paths and document not in listed)
            is_told = (
                uri in report.removed or uri in report.moved or f"{uri} now" in str(report.problems)
            )
            is_kept = found.get(document) == word or (word, uri) in [each[:2] for each in now]
            assert is_kept or is_replaced or is_told, "lost unannounced"
            assert uri not in report.moved or word in found.values() or document in good
        if folder == "drive":
            self._require_moves(before, now)
        behind = [doc for doc in listed if doc in found and doc not in good]
        assert len(pagemill.status(self.out).out_of_date) >= len(behind)
        return report

    def _require_moves(self, before, now):
        there = {path.as_uri() for path in self.says}
        arrived = {word for word, uri, own in now if (word, uri, own) not in before}
        assert not [uri for word, uri, own in now if word in arrived and uri not in there]

    def _listing(self, folder):
        base = self.root / folder
        if folder not in TEAMS:
            return base, {p.as_uri(): (p, {}) for p in self.says if p.is_relative_to(base)}
        rows = self.rows[folder].items()
        lines = [f"{name},{id},{folder}-{id},{group}" for id, (name, group) in rows]
        (base / "list.csv").write_text("\n".join(["uri,id,document,group", *lines]))
        return base / "list.csv", {
            f"{folder}-{id}": (base / name, {"document": f"{folder}-{id}", "group": group})
            for id, (name, group) in rows
        }

    def export(self, *_):
        pagemill.export(self.out, self.root / "export")
        files = files_under(self.root / "export").values()
        assert sorted(re.findall(r"word\d+", b" ".join(files).decode())) == words(self.out)

    def vacuum(self, *_):
        before = held(self.out)
        vacuum(self.out, 0)
        assert held(self.out) == indexed(self.out) == before
        stored = str([pq.read_table(path).to_pylist() for path in self.out.glob("*/*.parquet")])
        assert set(re.findall(r"word\d+", stored)) == set(words(self.out))
        assert (self.out / "documents/mine.txt").exists()


def document_of(uri, metadata):
    return metadata.get("document", uri)


@pytest.mark.usefixtures("no_cluster")
@pytest.mark.parametrize(
    "seed",
    [pytest.param(n, marks=pytest.mark.slow if n < 2 else pytest.mark.long) for n in range(20)],
)
def test_no_text_is_found_under_anothers_metadata_and_none_is_lost_unannounced(tmp_path, seed):
    world = World(tmp_path, seed)
    for _ in range(STEPS):
        world.step()
    world.export()
    world.vacuum()
