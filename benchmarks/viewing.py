"""How long `pagemill view` takes to answer what its page asks, on an OUT of your choice."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.server.servers import command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    parser.add_argument("--query", default="harbour pilot 4711")
    options, started = parser.parse_args(), time.monotonic()
    with command("view", options.out) as client:
        print(f"{time.monotonic() - started:6.2f} s  start")

        def timed(what: str, path: str, **query: Any) -> Any:
            reply = client.get(f"/inspect/{path}", params=query).raise_for_status()
            print(f"{reply.elapsed.total_seconds():6.2f} s  {what}", flush=True)
            return reply

        total = timed("the list", "documents").json()["total"]
        timed("the list by name", "documents", name="1")
        middle = timed("its middle", "documents", status="ok", offset=total // 2).json()
        document = f"documents/{middle['documents'][0]['doc_id']}"
        timed("a document", document)
        timed("a page", f"{document}/pages/1")
        timed("its image", f"{document}/pages/1/image")
        timed("the first search", "search", q=options.query)
        timed("the next", "search", q=options.query)
    print(f"{total:,} documents")


if __name__ == "__main__":
    main()
