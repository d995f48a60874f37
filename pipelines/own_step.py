"""python own_step.py SOURCE FOLDER: masks e-mail addresses in each chunk, and writes Parquet."""

import re
import sys
from typing import Any

import pagemill

ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")


def mask_addresses(chunk: dict[str, Any]) -> dict[str, Any]:
    masked = {name: ADDRESS.sub("[address]", chunk[name]) for name in ("text", "embed_text")}
    return {name: chunk[name] for name in ("chunk_id", "source_uri", "page_start")} | masked


def main(source: str, folder: str) -> None:
    pagemill.read_chunks(source).map(mask_addresses).write_parquet(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
