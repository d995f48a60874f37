"""`read_chunks`: the pipeline as a dataset to build on, with nothing stored."""

import atexit
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, cast
from uuid import uuid4

import pyarrow as pa
import ray.data
from ray.data import Dataset

from pagemill.config import StrPath, build_config, given_settings
from pagemill.inference.registry import checked_model, embedding_record
from pagemill.runners.choice import WORKER_MODULES
from pagemill.runners.feed import Feed
from pagemill.runners.ray_cluster.connection import connected, will_start_cluster
from pagemill.runners.ray_data.dataset import ARROW, build_dataset
from pagemill.runners.ray_data.messages import from_batch
from pagemill.runners.ray_data.pools import size_pools, with_max_replicas
from pagemill.runners.ray_data.served_models import ServedModels
from pagemill.runners.runner import DocumentRows
from pagemill.sources.selection import Selection, open_source
from pagemill.stages.context import RunSpec
from pagemill.store.schema import SCHEMAS
from pagemill.store.scratch import Scratch

log = logging.getLogger(__name__)


def read_chunks(source: StrPath, *, config: StrPath | None = None, **settings: Any) -> Dataset:
    """Rows as in the `chunks` table. A document that fails is logged, and gives none."""
    resolved = build_config(given_settings(config, settings, "pagemill.read_chunks"))
    checked_model(resolved, here=will_start_cluster())
    model = embedding_record(resolved)
    dropped = ["batch_id"] if model else ["batch_id", "embedding"]
    name = f"pagemill-{uuid4().hex[:12]}"
    # The dataset runs after this returns, and may run again, so all of this lasts until exit.
    resources = ExitStack()
    resources.enter_context(connected(WORKER_MODULES, log_to_driver=True))
    atexit.register(resources.close)

    scratch = Scratch(resolved.pipeline.scratch).within(name) if resolved.pipeline.scratch else None
    if scratch:
        resources.callback(scratch.clear)
    selection = Selection(resolved.limit)
    files = open_source(source, resolved)
    selection.add(list(files), {files.url})
    if not selection.to_read:
        empty = SCHEMAS["chunks"].empty_table().drop_columns(dropped)
        return cast(Dataset, ray.data.from_blocks([empty]))
    spec, feed = RunSpec(with_max_replicas(resolved), model), Feed.of(selection.to_read)
    pools, models = (
        size_pools(spec.config, feed.bytes),
        resources.enter_context(closing(ServedModels())),
    )
    models.start_what_is_needed_now(spec, pools)
    models.start_ocr(spec, pools)  # no driver looks on while the dataset runs
    rows = build_dataset(feed, spec, pools, models.applications, scratch)
    return rows.map_batches(partial(_chunks, dropped=dropped), **ARROW)


def _chunks(batch: pa.Table, dropped: list[str]) -> Iterator[pa.Table]:
    for document in from_batch(batch, DocumentRows).records:
        if failure := (done := document.done).failure:
            log.warning("%s %s: %s", done.status, done.source_uri, failure.message)
        yield pa.table(document.rows()["chunks"]).drop_columns(dropped)
