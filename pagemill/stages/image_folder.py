"""The folder of kept images. A file is named by its content, so writing it again is harmless."""

import os
import re

from msgspec.structs import replace

from pagemill.config import StrPath
from pagemill.formats.reader import IMAGES, ImageFile, PartContent
from pagemill.sources.source import Source
from pagemill.sources.storage import locate, storage_errors, with_retries, write_atomically

_KEPT = re.compile(rf"{IMAGES}/[0-9a-f]{{64}}\.[a-z]+")


def is_kept_image(path: str) -> bool:
    return _KEPT.fullmatch(path) is not None


class ImageFolder:
    """`images/` under `root`, which is OUT or the folder that `parse` or `export` writes."""

    def __init__(self, root: StrPath) -> None:
        self._fs, self._root = locate(root)
        self._url = self._fs.unstrip_protocol(self._root)

    def keep(self, page: PartContent) -> PartContent:
        """Writes the page's files, so that their bytes need travel no further."""
        for file in page.files:
            if not self._has(file.path):
                self._write(file)
        return replace(page, files=())

    def copy(self, path: str, source: "ImageFolder") -> None:
        """Copies an image from another folder. Raises FileNotFoundError if it is not there."""
        if not is_kept_image(path):  # it comes from a table, which others can write to
            raise FileNotFoundError(path)
        if not self._has(path):
            if not source._has(path):
                raise FileNotFoundError(path)
            with storage_errors(f"read {source._url}/{path}"):
                data = source._fs.cat_file(f"{source._root}/{path}")
            self._write(ImageFile(path, data))

    def holds(self, file: Source) -> bool:
        """Whether a listed file is one of these images, which are never read as documents."""
        address, prefix = os.fsdecode(file.address), f"{self._url}/"
        return address.startswith(prefix) and _KEPT.fullmatch(address, len(prefix)) is not None

    def _has(self, path: str) -> bool:
        with storage_errors(f"read {self._url}/{IMAGES}"):
            return bool(with_retries(self._fs, lambda: self._fs.exists(f"{self._root}/{path}")))

    def _write(self, file: ImageFile) -> None:
        with storage_errors(f"write to {self._url}/{IMAGES}"):
            write_atomically(self._fs, f"{self._root}/{file.path}", file.data)
