"""A model's speed and errors on your own files, through a Serve replica and as a bare engine.

Every page is rendered and read as if it were a scan. The bare engine gets the same requests ready
made, and its replies are not parsed. Character error is measured against the text layer of the
pages that are wholly born digital, so it needs no labels.
"""

import argparse
import asyncio
import io
import os
import shutil
import subprocess
import sys
import time
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import ray
from msgspec.structs import replace
from PIL import Image
from rapidfuzz.distance import Levenshtein
from ray import serve

sys.path.insert(0, ROOT := str(Path(__file__).resolve().parent.parent))

from pagemill.config import Config, build_config, given_settings
from pagemill.document import TEXT_LAYER, Block, Kind
from pagemill.errors import PagemillError
from pagemill.inference.engine import Engine, Faults, Inputs, QueuedEngine, Result
from pagemill.inference.registry import checked_model, configured_model, load_engine, with_revision
from pagemill.inference.retry import RetryingEngine
from pagemill.inference.segmentation.pool import SegmenterPool
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.backend_choice import backend_name
from pagemill.inference.vlm.backends.protocol import RefusedError
from pagemill.inference.vlm.engine import VlmEngine
from pagemill.inference.vlm.models import ADAPTERS, find_adapter
from pagemill.runners.ray_cluster.connection import connected
from pagemill.runners.ray_cluster.environment import quiet_ray
from pagemill.runners.ray_serve.client import ModelClient, model_application
from pagemill.sources.listing import list_files
from pagemill.sources.selection import Selection
from pagemill.stages.assemble import to_document
from pagemill.stages.context import Context, RunSpec
from pagemill.stages.parse import FileParser
from pagemill.stages.plan import plan
from pagemill.stages.recognize import RegionPool
from pagemill.stages.records import ParsedRange, PartRange

PAGES_A_FILE = 16
WAVES, FEWEST_REQUESTS = 4, 8  # at each concurrency but the highest, which takes every request
FEWEST_CHARACTERS = 200  # of a text layer that is worth comparing with
# Each request comes several times, and only the first would be real work.
NO_CACHES = "--no-enable-prefix-caching --mm-processor-cache-gb 0"
GPU_USE = ["nvidia-smi", "--query-gpu=index,utilization.gpu", "--format=csv,noheader,nounits"]

Question = tuple[Task, tuple[bytes, ...]]


class Sample(NamedTuple):
    seconds: float
    tokens: int
    faults: tuple[str, ...]
    failed: bool


class Run(NamedTuple):
    seconds: float
    samples: list[Sample]
    gpu: float | None


def read_pages(
    corpus: Path, config: Config, most: int
) -> tuple[list[ParsedRange], list[ParsedRange]]:
    """The first pages of each file: as images, and as their text layers."""
    images, layers = FileParser(replace(config, ocr="always")), FileParser(Config(ocr="off"))
    ranges: list[PartRange] = []
    with closing(images), closing(layers):
        for source in Selection().add(list_files(corpus)):
            if (left := most - sum(len(range.numbers) for range in ranges)) <= 0:
                break
            whole, *_ = plan([source], Context(RunSpec(config, split=False), images))
            if not whole.failure:
                ranges.append(replace(whole, last=min(whole.last, left, PAGES_A_FILE)))
        return list(map(images.read, ranges)), list(map(layers.read, ranges))


class FakeAnswers(Engine):
    """Stands in for the model, with a function of the question."""

    def __init__(self, answer: Callable[[Question], list[Result]]) -> None:
        self._answer = answer

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        return self._answer((Task(task), tuple(inputs)))


async def recognize(parts: list[ParsedRange], config: Config, fake: Engine) -> list[ParsedRange]:
    model, segmenters = configured_model(config), SegmenterPool(config)
    pool = RegionPool(fake, config.model, model, model.slots, segmenters)
    try:
        return await asyncio.gather(*map(pool.recognize, parts))
    finally:
        await segmenters.close()


def questions_of(parts: list[ParsedRange], config: Config) -> list[Question]:
    questions: list[Question] = []

    def note(question: Question) -> list[Result]:
        questions.append(question)
        return [Result()] * len(question[1])

    asyncio.run(recognize(parts, config, FakeAnswers(note)))
    # Shuffled, so that the first few are a fair sample.
    return sorted(questions, key=lambda question: zlib.crc32(question[1][0]))


@contextmanager
def gpu_use() -> Iterator[list[float]]:
    """Afterwards the list holds the mean use of each of this machine's GPUs."""
    means: list[float] = []
    if not shutil.which(GPU_USE[0]):
        yield means
        return
    with subprocess.Popen([*GPU_USE, "--loop-ms=200"], stdout=subprocess.PIPE, text=True) as smi:
        try:
            yield means
        finally:
            smi.terminate()
        rows = [line.split(", ") for line in smi.communicate()[0].splitlines()]
    rows = [row for row in rows if len(row) == 2 and row[1].isdigit()]
    for gpu in {index for index, _ in rows}:
        means.append(float(np.mean([int(use) for index, use in rows if index == gpu])))


async def sweep(
    requests: Sequence[Any], send: Callable[[Any], Awaitable[Sample]], levels: list[int]
) -> list[Run]:
    async def sender(waiting: Iterator[Any], samples: list[Sample]) -> None:
        for request in waiting:
            sent = time.perf_counter()
            sample = await send(request)
            samples.append(sample._replace(seconds=time.perf_counter() - sent))

    await send(requests[0])  # loads and warms the model
    runs = []
    for level in levels:
        count = None if level == levels[-1] else max(FEWEST_REQUESTS, WAVES * level)
        waiting, began = iter(requests[:count]), time.perf_counter()
        samples: list[Sample] = []
        with gpu_use() as means:
            await asyncio.gather(*(sender(waiting, samples) for _ in range(level)))
            seconds = time.perf_counter() - began
        runs.append(Run(seconds, samples, max(means, default=None)))
    return runs


def sample_of(answers: list[Result]) -> Sample:
    faults = tuple(fault for answer in answers for fault in answer.faults)
    failed = any(answer.error for answer in answers)
    return Sample(0, sum(answer.tokens for answer in answers), faults, failed)


class Bare:
    """An actor, so that the GPU is free again once it ends."""

    def sweep(self, config: Config, questions: list[Question], levels: list[int]) -> list[Run]:
        engine = load_engine(config)
        if config.model not in ADAPTERS:
            slots = QueuedEngine(engine, configured_model(config).slots)

            async def ask(question: Question) -> Sample:
                return sample_of(await slots.infer(*question))

            return asyncio.run(sweep(questions, ask, levels))

        async def generate(request: Any) -> Sample:
            assert isinstance(engine, VlmEngine)
            try:
                reply = await engine.generate(request)
            except RefusedError:
                return Sample(0, 0, ("refused",), True)
            faults = ("loop",) if reply.looping else ("truncated",) * (reply.finish != "stop")
            return Sample(0, reply.tokens, faults, bool(faults))

        adapter, options = find_adapter(config.model), config.engine
        requests = [
            adapter.request([Image.open(io.BytesIO(png)).copy() for png in images], task, options)
            for task, images in questions
        ]
        return asyncio.run(sweep(requests, generate, levels))


async def served(
    application: str,
    config: Config,
    questions: list[Question],
    levels: list[int],
    parts: list[ParsedRange],
) -> tuple[list[Run], list[ParsedRange]]:
    client = RetryingEngine(ModelClient(application, config), configured_model(config).attempts)
    answers: dict[Question, list[Result]] = {}

    async def ask(question: Question) -> Sample:
        answers[question] = await client.infer(*question)
        return sample_of(answers[question])

    runs = await sweep(questions, ask, levels)
    return runs, await recognize(parts, config, FakeAnswers(answers.__getitem__))


def character_error(read: list[ParsedRange], layers: list[ParsedRange]) -> tuple[float, int]:
    """Edits for each character, white space and cell borders aside; and the pages compared."""
    edits = characters = pages = 0
    for ours, theirs in zip(read, layers, strict=True):
        for page, layer in zip(ours.parts, theirs.parts, strict=False):
            expected = letters(to_document([replace(theirs, parts=(layer,))]).blocks)
            if len(expected) >= FEWEST_CHARACTERS and page.ocr_regions and not layer.ocr_regions:
                # Not what a failed region fell back to, which is the text layer itself.
                found = [block for ocr_region in page.ocr_regions for block in ocr_region.blocks]
                edits += Levenshtein.distance(
                    expected, letters([block for block in found if block.origin != TEXT_LAYER])
                )
                characters, pages = characters + len(expected), pages + 1
    return edits / max(characters, 1), pages


def letters(blocks: Sequence[Block]) -> str:
    text = "".join(block.text for block in blocks if block.kind is not Kind.WATERMARK)
    return "".join(character for character in text if character.isprintable()).translate(
        str.maketrans("", "", " |")
    )


def report(name: str, level: int, run: Run, regions: float, pages: float) -> None:
    """`regions` and `pages` are those of the average request."""
    count, rate = len(run.samples), len(run.samples) / run.seconds
    seconds, tokens, faults, failed = zip(*run.samples, strict=True)
    seen = Counter(fault for each in faults for fault in set(each))
    cells = [
        *(name, level, count),
        *(f"{rate * size:.2f}" for size in (regions, pages, sum(tokens) / count)),
        "/".join(f"{value:.2f}" for value in np.percentile(seconds, [50, 95, 99])),
        "/".join(f"{value:.0f}" for value in np.percentile(tokens, [50, 95, 99])),
        "none" if run.gpu is None else f"{run.gpu:.0f}%",
        *(f"{bad / count:.3f}" for bad in (sum(failed), seen["truncated"], seen["loop"])),
    ]
    print("|", " | ".join(map(str, cells)), "|")


def measure(config: Config, corpus: Path, most_pages: int, levels: list[int]) -> None:
    model = checked_model(config, here=True)
    config = with_revision(config)
    parts, layers = read_pages(corpus, config, most_pages)
    pages, questions = sum(len(part.parts) for part in parts), questions_of(parts, config)
    if not questions:
        sys.exit(f"{corpus} holds no page to read")
    levels = sorted({min(level, len(questions)) for level in levels})
    print(f"{config.model}: {pages} pages, {len(questions)} requests", flush=True)
    os.environ["RAY_ADDRESS"] = "local"  # the GPU that is sampled is this machine's
    os.environ["PYTHONPATH"] = os.pathsep.join([ROOT, os.environ.get("PYTHONPATH", ROOT)])
    with quiet_ray(), connected():
        actor: Any = ray.remote(num_gpus=int(model.gpu))(Bare).remote()
        alone = ray.get(actor.sweep.remote(config, questions, levels))
        ray.kill(actor)
        with model_application(config, "models") as application:
            ours, read = asyncio.run(served(application, config, questions, levels, parts))
        serve.shutdown()  # or the router outlives the cluster

    regions = sum(len(images) for _, images in questions)
    heads = ["", "at once", "requests", "regions/s", "pages/s", "tokens/s", "seconds P50/95/99"]
    heads += ["tokens P50/95/99", "GPU", "failed", "truncated", "looped"]
    print("|", " | ".join(heads), f"|\n{'|---' * len(heads)}|")
    for level, *runs in zip(levels, alone, ours, strict=True):
        for name, run in zip(("bare", "pagemill"), runs, strict=True):
            report(name, level, run, regions / len(questions), pages / len(questions))
    error, compared = character_error(read, layers)
    print(f"character error: {error:.4f} on {compared} pages" if compared else "no text layer")
    share = alone[-1].seconds / ours[-1].seconds
    print(f"{regions / ours[-1].seconds:.2f} regions a second, {share:.2f} of the bare engine's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=Config().model)
    parser.add_argument("--endpoint")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--corpus", type=Path, default=Path(ROOT, "examples"))
    parser.add_argument("--pages", type=int, default=256, help="at most")
    parser.add_argument("--concurrency", type=int, nargs="+", default=[1, 8, 32, 128])
    options = parser.parse_args()
    own = {"model": options.model, "endpoint": options.endpoint, "serving.max_replicas": 1}
    own["engine.concurrency"] = max(options.concurrency)
    try:
        pairs = (setting.partition("=")[::2] for setting in options.set)
        config = build_config(given_settings(None, own | dict(pairs)))
        adapter, engine = config.model in ADAPTERS and find_adapter(config.model), config.engine
        if adapter and backend_name(adapter, config.endpoint, engine) == "vllm":
            engine = replace(engine, arguments=f"{NO_CACHES} {engine.arguments}")
        measure(replace(config, engine=engine), options.corpus, options.pages, options.concurrency)
    except PagemillError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
