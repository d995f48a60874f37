"""A FAKE bucket of small texts with a slow listing, for `first_result.py`.

FAKE_BUCKET holds the number of files, the seconds for each folder, and a file that is given the
listing's time when the last folder has been listed.
"""

import io
import os
import time
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem

PROTOCOL = "fakebucket"
FOLDER_FILES = 1000


class FakeBucket(AbstractFileSystem):  # type: ignore[misc]
    protocol = PROTOCOL

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[dict[str, Any]]:
        files, delay, end = os.environ["FAKE_BUCKET"].split(maxsplit=2)
        folders = -(-int(files) // FOLDER_FILES)
        if path == "docs":
            self._began = time.time()
            return [self.info(f"docs/{number:04}") for number in range(folders)]
        time.sleep(float(delay))
        if int(path.removeprefix("docs/")) == folders - 1:
            Path(end).write_text(str(time.time() - self._began))
        return [self.info(f"{path}/{number:03}.md") for number in range(FOLDER_FILES)]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if not path.endswith(".md"):
            return {"name": path, "type": "directory", "size": 0}
        return {"name": path, "type": "file", "size": len(_text(path)), "ETag": path}

    def _open(self, path: str, **_: Any) -> io.BytesIO:
        return io.BytesIO(_text(path))

    def get_file(self, rpath: str, lpath: str, **_: Any) -> None:
        Path(lpath).write_bytes(_text(rpath))


def _text(path: str) -> bytes:
    return f"# Inspection\n\nThe buoy of {path} is in good repair.\n".encode()
