"""A FAKE of Ray Data's executor: it calls the real operators in turn, a hundred times faster."""

import asyncio
from contextlib import nullcontext
from functools import cache
from unittest.mock import Mock

from pagemill.commands import run
from pagemill.config import Config
from pagemill.runners.ray_data import operators
from pagemill.runners.ray_data.messages import DocumentRows, Message, from_batch, to_batch
from pagemill.stages.parse import FileParser
from pagemill.stages.pipeline import stages_of

_parser = cache(FileParser)


def parser(config):
    """Tests share their parser processes."""
    own = {name: getattr(config, name) for name in ("password", "limits", "images", "pipeline")}
    return _parser(Config(ocr="off", **own))


def messages(sources, spec, name, scratch):
    assert not spec.needs_ocr
    job = operators.JobSpec(spec, scratch.url)
    planned = operators.plan(to_batch(Message(list(sources))), job, 1)
    rest = [
        operators.AsyncOperator(job, [stage.name for stage in stages_of(spec, unit)])
        for unit in ("range", "document")
    ]
    with asyncio.Runner() as loop:
        for row in range(planned.num_rows):
            batch = planned[row : row + 1]
            for operator in rest:
                batch = loop.run(operator(batch))
            yield from_batch(batch, DocumentRows)


def install(monkeypatch):
    monkeypatch.setattr(run, "connected", nullcontext)
    monkeypatch.setattr(run, "build_dataset", lambda *given: nullcontext(messages(*given)))
    monkeypatch.setattr(run, "stream", iter)
    monkeypatch.setattr(run, "Metrics", Mock())
    monkeypatch.setattr(run, "remove_downloads", Mock())
    monkeypatch.setattr(operators, "tune_collector", Mock())
    monkeypatch.setattr(operators, "_parser", parser)
