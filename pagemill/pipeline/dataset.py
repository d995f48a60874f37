"""The dataset: plan, read, recognize, assemble."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import ray.data
from ray.data import Dataset

from pagemill.config import Config
from pagemill.pipeline.messages import to_batch
from pagemill.pipeline.packing import pack_sources
from pagemill.pipeline.pools import size_pools
from pagemill.pipeline.recognize import Recognize
from pagemill.pipeline.stages import Assemble, Read, plan
from pagemill.serving.client import model_application
from pagemill.sources.listing import Source
from pagemill.store.scratch import Scratch

ROWS_PER_READER = 8  # at least, in a small run, so that all finish at about the same time
ARROW: dict[str, Any] = {"batch_format": "pyarrow", "batch_size": None}


@contextmanager
def harvests(
    sources: Sequence[Source],
    config: Config,
    scratch: Scratch | None,
    name: str,
    out: str | None = None,
) -> Iterator[Dataset]:
    """A dataset of `Harvest` messages, with the model served for as long as it is in use.

    With no scratch folder for its parts to meet in, a document is not split into ranges.
    With no `out`, no image is kept.
    """
    pools = size_pools(sources, config)
    groups = list(pack_sources(sources))
    rows_per_group = math.ceil(ROWS_PER_READER * pools.readers / len(groups))
    served = model_application(config, name, pools.replica_cpus)
    with nullcontext() if config.ocr == "off" else served as model:
        rows = ray.data.from_blocks([to_batch(*group) for group in groups])
        _configure(rows.context)
        rows = rows.map_batches(plan, fn_args=[config, bool(scratch), rows_per_group], **ARROW)
        rows = rows.repartition(target_num_rows_per_block=1)
        rows = _actors(rows, Read, pools.read, config, out if config.images else None)
        if model:
            rows = _actors(rows, Recognize, pools.recognize, config, model, pools.window)
        yield _actors(rows, Assemble, pools.assemble, config, scratch and scratch.url)


def _actors(rows: Dataset, stage: type, pool: dict[str, Any], *arguments: object) -> Dataset:
    return rows.map_batches(stage, fn_constructor_args=arguments, **pool, **ARROW)


def _configure(context: ray.data.DataContext) -> None:
    context.enable_progress_bars = False
    context.memory_usage_poll_interval_s = None  # a thread and a walk of /proc for every row
    context.raise_original_map_exception = True  # or its cause does not reach the driver
    context.print_on_execution_start = False
    context.execution_options.preserve_order = False  # or one slow reply holds every later row
