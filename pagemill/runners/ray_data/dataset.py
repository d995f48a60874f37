"""The dataset: plan, read, recognize, assemble."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import ray.data
from ray.data import Dataset

from pagemill.config import Config
from pagemill.runners.ray_data.batching import pack_sources
from pagemill.runners.ray_data.embedding import Embed
from pagemill.runners.ray_data.job import Job, Probe
from pagemill.runners.ray_data.messages import to_batch
from pagemill.runners.ray_data.operators import Assemble, Read, plan
from pagemill.runners.ray_data.pools import size_pools, with_room_for_replicas
from pagemill.runners.ray_data.recognize import Recognize
from pagemill.runners.ray_serve.client import model_application
from pagemill.sources.source import Source, SourceList
from pagemill.store.scratch import Scratch

ROWS_PER_READER = 8  # at least, in a small run, so that all finish at about the same time
STALL_SECONDS = 12 * 3600
ARROW: dict[str, Any] = {"batch_format": "pyarrow", "batch_size": None}


@contextmanager
def harvests(sources: Sequence[Source] | SourceList, job: Job) -> Iterator[Dataset]:
    """A dataset of `Harvest` messages, with the model served for as long as it is in use."""
    config = with_room_for_replicas(job.config)
    pools = size_pools(sources, config)
    probes = [] if job.rebuilding else [Probe.of_sources(sources)]
    if job.out and (config.images or job.rebuilding):
        probes.append(Probe.of(job.out, f"{job.out}/pagemill.json"))
    scratch = Probe.of(job.scratch, Scratch(job.scratch).write_probe()) if job.scratch else Probe()
    groups = [to_batch(*group) for group in pack_sources(sources)]
    rows_per_group = math.ceil(ROWS_PER_READER * pools.readers / len(groups))
    served = model_application(config, job.name, pools.replica_cpus)
    with nullcontext() if config.ocr == "off" or job.rebuilding else served as model:
        rows = ray.data.from_blocks(groups)
        del groups
        _configure(rows.context, config)
        rows = rows.map_batches(plan, fn_args=[job, probes, rows_per_group], **pools.plan, **ARROW)
        rows = rows.repartition(target_num_rows_per_block=1)
        rows = _actors(rows, Read, pools.read, job, probes)
        if model:
            rows = _actors(rows, Recognize, pools.recognize, config, model, pools.window)
        rows = _actors(rows, Assemble, pools.assemble, job, scratch)
        yield _actors(rows, Embed, pools.embed, job) if job.embedding else rows


def _actors(rows: Dataset, stage: type, pool: dict[str, Any], *arguments: object) -> Dataset:
    return rows.map_batches(stage, fn_constructor_args=arguments, **pool, **ARROW)


def _configure(context: ray.data.DataContext, config: Config) -> None:
    # Pages and models have limits of their own, and one long document may take hours to embed.
    context.execution_no_progress_timeout_s = STALL_SECONDS + config.serving.wait_seconds
    context.enable_progress_bars = False
    context.memory_usage_poll_interval_s = None  # a thread and a walk of /proc for every row
    context.raise_original_map_exception = True  # or its cause does not reach the driver
    context.print_on_execution_start = False
    context.execution_options.preserve_order = False  # or one slow reply holds every later row
