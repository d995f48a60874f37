"""Reads files into an OUT through the real stages and committer, with no Ray."""

import json

from msgspec.structs import replace

from pagemill.config import build_config
from pagemill.runners.local import BlockingRunner
from pagemill.sources.listing import FileListing
from pagemill.stages.context import RunSpec
from pagemill.store.committer import Committer
from pagemill.store.rows import to_rows
from pagemill.store.tables import Store
from tests.samples import FAKE


def ingested(source, out, metadata=None, **settings):
    """`metadata` is by relative path. Returns the id of each document, by its path."""
    config = build_config({"model": FAKE, "workers": 1, **settings})
    files = [
        replace(file, metadata=json.dumps((metadata or {}).get(file.relative_path, {})))
        for file in FileListing(source)
    ]
    committer, ids = Committer(Store(out), config), {}
    with BlockingRunner(RunSpec(config, chunks=True)) as runner:
        for output in runner.outputs(files):
            committer.add(to_rows(output, config))
            ids[output.document.relative_path] = output.document.doc_id
    committer.commit()
    return ids
