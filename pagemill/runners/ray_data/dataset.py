"""Builds the Ray dataset that runs the stages."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ray.data
from msgspec.structs import replace
from ray.data import Dataset

from pagemill.config import Config
from pagemill.runners.ray_data.batching import pack_sources
from pagemill.runners.ray_data.messages import Message, to_batch
from pagemill.runners.ray_data.node_storage import Probe
from pagemill.runners.ray_data.operators import AsyncOperator, Job, Operator, plan
from pagemill.runners.ray_data.pools import size_pools, with_max_replicas
from pagemill.runners.ray_serve.client import model_applications
from pagemill.sources.source import Source, SourceList
from pagemill.stages.context import RunSpec
from pagemill.stages.pipeline import PLAN, Stage, stages_of
from pagemill.store.scratch import Scratch

ROWS_PER_READER = 8  # at least, in a small run, so that all finish at about the same time
STALL_SECONDS = 12 * 3600
ARROW: dict[str, Any] = {"batch_format": "pyarrow", "batch_size": None}


@contextmanager
def build_dataset(
    sources: Sequence[Source] | SourceList, spec: RunSpec, name: str, scratch: Scratch | None
) -> Iterator[Dataset]:
    """Its rows are messages of `DocumentRows`. Its models are served until the context ends."""
    config = with_max_replicas(spec.config)
    spec, pools = replace(spec, config=config, split=bool(scratch)), size_pools(sources, config)
    probes = [] if spec.rebuilding else [Probe.of_sources(sources)]
    if spec.out and (config.images or spec.rebuilding):
        probes.append(Probe.of(spec.out, f"{spec.out}/pagemill.json"))
    scratch_probe = Probe.of(scratch.url, scratch.write_probe()) if scratch else Probe()
    groups = [to_batch(Message(group)) for group in pack_sources(sources)]
    rows_per_group = math.ceil(ROWS_PER_READER * pools.readers / len(groups))
    with model_applications(spec, name, pools.replica_cpus) as applications:
        url = scratch.url if scratch else None
        job = Job(spec, url, probes, scratch_probe, applications, pools.window)
        rows = ray.data.from_blocks(groups)
        del groups
        _configure(rows.context, config)
        options = pools.options[PLAN.name] | ARROW
        rows = rows.map_batches(plan, fn_args=[job, rows_per_group], **options)
        rows = rows.repartition(target_num_rows_per_block=1)
        for stages in _fused(stages_of(spec, "range", "document"), pools.options):
            base = AsyncOperator if any(stage.calls_model for stage in stages) else Operator
            named = type(stages[0].name.title(), (base,), {})  # for Ray's dashboard and logs
            options = pools.options[stages[0].name] | ARROW
            arguments = job, [stage.name for stage in stages]
            rows = rows.map_batches(named, fn_constructor_args=arguments, **options)
        yield rows


def _fused(stages: list[Stage], pools: dict[str, Any]) -> list[list[Stage]]:
    """A stage with no pool of its own runs in the actors of the stage before it."""
    groups: list[list[Stage]] = []
    for stage in stages:
        groups += [[]] if stage.name in pools else []
        groups[-1].append(stage)
    return groups


def _configure(context: ray.data.DataContext, config: Config) -> None:
    # Pages and models have limits of their own, and one long document may take hours to embed.
    context.execution_no_progress_timeout_s = STALL_SECONDS + config.serving.wait_seconds
    context.enable_progress_bars = False
    context.memory_usage_poll_interval_s = None  # a thread and a walk of /proc for every row
    context.raise_original_map_exception = True  # or its cause does not reach the driver
    context.print_on_execution_start = False
    context.execution_options.preserve_order = False  # or one slow reply holds every later row
