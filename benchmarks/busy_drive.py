"""Seeded creates, edits, copies, moves and deletes, for benchmarks/watch.py."""

import random
from collections import Counter
from pathlib import Path

from benchmarks.generated import WORDS, make_pdf
from tests.samples import zipped


class Drive:
    """A folder that people work in."""

    def __init__(self, root: Path, files: int, seed: int) -> None:
        self._root, self._draw, self._files = root, random.Random(seed), list[Path]()
        self._count, self._usual = 0, files
        self.done = Counter[str]()
        for _ in range(files):
            self.create()

    def change(self) -> None:
        size = self.create if len(self._files) < self._usual else self.delete
        grow = self._draw.choice([size, size, self.copy if size == self.create else size])
        action = self._draw.choices([grow, self.edit, self.move, self.move_folder], [9, 6, 4, 1])[0]
        self.done[action.__name__] += 1
        action()

    def create(self) -> None:
        self._write(self._new(self._draw.choice([".pdf", ".pdf", ".md", ".csv", ".zip"])))

    def edit(self) -> None:
        path = self._draw.choice(self._files)
        if self._draw.random() < 0.5:
            self._write(path)
        else:  # as editors save
            self._write(temp := path.with_name(f".~{path.name}.tmp"), path.suffix)
            temp.replace(path)

    def copy(self) -> None:
        path = self._draw.choice(self._files)
        self._new(path.suffix).write_bytes(path.read_bytes())

    def move(self) -> None:
        self._files.remove(path := self._draw.choice(self._files))
        path.rename(self._new(path.suffix))

    def move_folder(self) -> None:
        self._count += 1
        old = self._draw.choice(self._files).parent
        new = old.rename(self._root / f"폴더 {self._count}")
        self._files = [new / path.name if path.parent == old else path for path in self._files]

    def delete(self) -> None:
        self._files.remove(path := self._draw.choice(self._files))
        path.unlink()

    def _new(self, suffix: str) -> Path:
        self._count += 1
        is_apart = not self._files or self._draw.random() < 0.1
        folder = (
            self._root / str(self._count) if is_apart else self._draw.choice(self._files).parent
        )
        folder.mkdir(exist_ok=True)
        self._files.append(folder / f"문서 {self._count}{suffix}")
        return self._files[-1]

    def _write(self, path: Path, suffix: str = "") -> None:
        self._count += 1
        text = f"{self._count} {' '.join(self._draw.choices(WORDS, k=30))}"
        contents = {
            ".pdf": make_pdf(self._count, self._draw.randint(1, 3), 8),
            ".md": f"# Note\n\n{text}\n".encode(),
            ".csv": f"name,words\nfirst,{text}\n".encode(),
            ".zip": zipped({"same.txt": "in every archive", f"{self._count}.txt": text}),
        }
        path.write_bytes(contents[suffix or path.suffix])
