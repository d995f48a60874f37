"""A FAKE of Ray Data's executor: it calls the real stages in turn, in a hundredth of the time."""

from contextlib import nullcontext
from functools import cache
from unittest.mock import Mock

from pagemill.commands import run as running
from pagemill.config import Config
from pagemill.runners.ray_data import operators as stages
from pagemill.runners.ray_data.messages import Harvest, from_batch, to_batch
from pagemill.stages.parse import SourceReader


@cache
def _reader(password, limits):
    return SourceReader(Config(ocr="off", password=password, limits=limits))


def reader(config, images=None):
    return _reader(config.password, config.limits)


def harvests(sources, job):
    assert job.config.ocr == "off" and not job.embedding
    read, assemble = stages.Read(job, []), stages.Assemble(job, stages.Probe())
    for parts in read(stages.plan(to_batch(*sources), job, [], 1)):
        yield from from_batch(assemble(parts), Harvest)


def install(monkeypatch):
    monkeypatch.setattr(running, "connected", nullcontext)
    monkeypatch.setattr(running, "harvests", lambda *given: nullcontext(harvests(*given)))
    monkeypatch.setattr(running, "stream", iter)
    monkeypatch.setattr(running, "Metrics", Mock())
    monkeypatch.setattr(running, "_remove_downloads", Mock())
    monkeypatch.setattr(stages, "settle_heap", Mock())
    monkeypatch.setattr(stages, "SourceReader", reader)
    monkeypatch.setattr(stages, "_planner", reader)
