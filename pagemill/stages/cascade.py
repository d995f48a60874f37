"""The cascade: the CPU model reads each scan first, and passes on only what it doubts."""

from collections.abc import Sequence

from msgspec.structs import replace

from pagemill.config import Config, Serving, build_config
from pagemill.config.settings import CPU_MODELS
from pagemill.document import Outcome
from pagemill.errors import UsageError
from pagemill.formats.reader import OcrRegion
from pagemill.inference.engine import Call
from pagemill.inference.vlm.adapter import Task
from pagemill.stages.recognize import RegionFiller

FIRST_PASS = "first pass"  # as reports name the CPU model's work


def first_pass_config(config: Config) -> Config | None:
    """The settings of a cascade's CPU model: those of a run that names no model."""
    if not config.cascade or config.ocr == "off":
        return None
    if config.model in CPU_MODELS:
        raise UsageError("`cascade` needs a model to pass on to; add one, as --model paddleocr-vl")
    chosen = {"model": Config().model, "recognizer": config.recognizer} if config.recognizer else {}
    own = build_config({"lang": config.lang, **chosen})
    serving = Serving(wait_seconds=config.serving.wait_seconds)
    return replace(own, workers=config.workers, serving=serving)


class Cascade(RegionFiller):
    def __init__(self, first: RegionFiller, second: RegionFiller) -> None:
        self._first, self._second = first, second

    async def fill(self, regions: Sequence[OcrRegion], calls: list[Call]) -> list[OcrRegion]:
        # The reader has already doubted the tables and formulas that it cut from a text layer.
        scans = [ocr if _is_scan(ocr) else replace(ocr, image=None) for ocr in regions]
        own: list[Call] = []
        first = await self._first.fill(scans, own)
        calls += [replace(call, first_pass=True) for call in own]
        second = await self._second.fill(list(map(_passed_on, regions, first)), calls)
        return list(map(_settled, regions, second))


def _is_scan(ocr: OcrRegion) -> bool:
    return Task.of(ocr.region.reason) is Task.PAGE


def _passed_on(given: OcrRegion, read: OcrRegion) -> OcrRegion:
    """A doubted region gets its image back, and has the CPU's text as its fallback."""
    if read.region.outcome in (Outcome.READ, Outcome.EMPTY):
        return read
    return replace(given, blocks=read.blocks)


def _settled(given: OcrRegion, read: OcrRegion) -> OcrRegion:
    """Where the second model sees no text, what the CPU doubted was none."""
    return replace(read, blocks=given.blocks) if read.region.outcome is Outcome.EMPTY else read
