"""The `Adapter` that describes a model: its facts, and how to build a request and parse a reply.

Both work on pixels, so keep them off an event loop.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from pagemill.config import EngineSettings
from pagemill.document import FURNITURE, Block, Kind, Reason
from pagemill.errors import UsageError
from pagemill.inference.vlm.images import is_blank, looks_printed, on_white, within
from pagemill.inference.vlm.replies.blocks import NO_MARKS
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, Flaw, FlawedReplyError, Gap
from pagemill.inference.vlm.replies.loops import has_loop

if TYPE_CHECKING:
    from PIL.Image import Image

BackendName = Literal["vllm", "url", "transformers"]
TEMPERATURE_STEP = 0.2


class Task(StrEnum):
    """What an image holds."""

    PAGE = "page"  # anything: a whole page, or a picture of unknown content
    TEXT = "text"  # one block of text, as a layout model cuts it
    TABLE = "table"
    FORMULA = "formula"
    CHART = "chart"
    SEAL = "seal"
    SPOTTING = "spotting"  # scattered lines, each wanted with its box

    @classmethod
    def of(cls, reason: Reason) -> "Task":
        return cls(reason.value) if reason.value in tuple(cls) else cls.PAGE


class VlmRequest(Struct, frozen=True, kw_only=True):
    """One user turn in the model's chat template: the images, then the prompt."""

    images: tuple["Image", ...]  # RGB, and sized
    task: Task
    prompt: str
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    repetition_penalty: float = 1.0
    seed: int | None = None  # set whenever the temperature is not 0
    skip_special_tokens: bool = True  # if not, the end-of-text token may stay in the reply
    # vLLM's `SamplingParams.extra_args`; `vllm_xargs` over HTTP.
    extra_args: Mapping[str, Any] = {}
    # vLLM's `mm_processor_kwargs`, over HTTP too; the processor's arguments in transformers.
    processor_kwargs: Mapping[str, Any] = {}
    # More fields of the HTTP body that only SGLang reads.
    sglang_body: Mapping[str, Any] = {}
    sglang_prompt: str | None = None  # to send to SGLang instead of `prompt`
    stop_tokens: tuple[str, ...] = ()  # these end a reply too, and transformers must be told
    stream: bool = True  # over HTTP, so that hanging up on a loop frees the server
    sources: tuple["Image", ...]  # the images before they were sized

    @property
    def sampling(self) -> dict[str, Any]:
        """The fields that vLLM and the HTTP servers take under these same names."""
        names = ("max_tokens", "temperature", "top_p", "repetition_penalty", "skip_special_tokens")
        return {name: getattr(self, name) for name in names}


class Attempt(Struct, frozen=True):
    """What a model is to read. The faults of its earlier replies decide how to ask it now."""

    images: tuple["Image", ...]
    task: Task
    settings: EngineSettings
    faults: tuple[Fault, ...]

    def request(self, prompt: str, first: int, most: int, **fields: Any) -> VlmRequest:
        """Builds the usual request, in which a model's own `fields` take precedence.

        Its token limit is `first` for each image, and doubles after each truncated reply, up to
        `most`. Any other fault raises the temperature.
        """
        if "images" not in fields:
            bounds = self.settings.min_pixels, self.settings.max_pixels
            fields["images"] = tuple(within(image, *bounds) for image in self.images)
        resamplings = self.resamplings(first, most)
        usual = VlmRequest(
            images=self.images,
            sources=self.images,
            task=self.task,
            prompt=prompt,
            max_tokens=min(self._limit(first, self.faults.count(Fault.TRUNCATED)), most),
            temperature=TEMPERATURE_STEP * resamplings,
            seed=resamplings or None,
        )
        return replace(usual, **fields)

    def resamplings(self, first: int, most: int) -> int:
        """Counts the faults that a larger token limit could not fix."""
        cuts = self.faults.count(Fault.TRUNCATED)
        return len(self.faults) - sum(self._limit(first, cut) < most for cut in range(cuts))

    def _limit(self, first: int, cuts: int) -> int:
        return ((self.settings.max_tokens or first) * len(self.images)) << cuts


class Adapter(Struct, frozen=True, kw_only=True):
    name: str
    repos: Mapping[str, str]  # version to hub repository; the first is the default
    licence: str  # of the weights
    vllm_args: Mapping[str, Any]  # for `AsyncEngineArgs`, less model, revision and remote code
    dpi: int
    max_side: int  # pixels
    build: Callable[[Attempt], VlmRequest]
    read: Callable[[str, VlmRequest], list[list[Block]]]
    backends: tuple[BackendName, ...] = ("vllm", "transformers", "url")  # best first
    vllm_environment: Mapping[str, str] = {}  # what it cannot load without, and no flag sets
    modes: tuple[str, ...] = ()  # the first is the default
    reads: frozenset[Reason] = frozenset()  # of tables, formulas, charts and seals
    attempts: int = 3
    parallel_blocks: bool = False  # each is decoded apart, so one's loop does not spoil the rest
    remote_code: bool = False  # it runs code from its repository, which needs consent
    extra: str | None = None  # the extra of pagemill that `request` needs, named as its module
    served_name: str | None = None  # what its makers' server calls it, if not its repository
    pages_by_mode: Mapping[str, int] = {}  # the most in one request, where that is not 1
    layout_modes: tuple[str, ...] = ()  # in these, a page is first cut into regions

    def check(self, settings: EngineSettings) -> None:
        chosen = {"version": settings.version, "mode": settings.page_mode}
        for key, choices in (("version", tuple(self.repos)), ("mode", self.modes)):
            if (value := chosen[key]) is not None and value not in choices:
                hint = f"choose from {', '.join(choices)}" if choices else "it has none"
                raise UsageError(f"`{self.name}` has no {key} `{value}`; {hint}")
        if settings.max_pixels and (settings.min_pixels or 0) > settings.max_pixels:
            raise UsageError(f"`min_pixels` of `{self.name}` is over its `max_pixels`")

    def repo(self, settings: EngineSettings) -> str:
        return self.repos[settings.version or next(iter(self.repos))]

    def mode(self, settings: EngineSettings) -> str:
        return settings.page_mode or next(iter(self.modes), "")

    def pages_per_request(self, settings: EngineSettings) -> int:
        """Returns how many pages may share a request. Regions never share one."""
        return self.pages_by_mode.get(self.mode(settings), 1)

    def needs_layout(self, settings: EngineSettings) -> bool:
        """Tells whether pages are first cut into regions, each read by its own task."""
        return self.mode(settings) in self.layout_modes

    def request(
        self,
        images: Sequence["Image"],
        task: Task,
        settings: EngineSettings,
        faults: Sequence[Fault] = (),
    ) -> VlmRequest:
        """Builds the request for any task. `faults` are those of the attempts so far."""
        if not 1 <= len(images) <= self.pages_per_request(settings):
            raise ValueError(f"`{self.name}` cannot take {len(images)} images in one request")
        return self.build(Attempt(tuple(map(on_white, images)), task, settings, tuple(faults)))

    def parse(self, text: str, finish: str | None, request: VlmRequest) -> list[list[Block]]:
        """Returns each image's blocks, boxed as if on page 1. Raises only `BadReplyError`.

        Plain text cannot show a cut, so only the finish reason "stop" counts as whole: "length",
        "abort" and None (a stream that broke off) do not.
        """
        looped, cut = has_loop(text), finish != "stop"
        # A block that loops uses up its tokens, and the other blocks may still be whole.
        if looped and not (self.parallel_blocks and finish in ("stop", "length")):
            raise BadReplyError(Fault.LOOP, "the reply repeats itself")
        if cut and not looped:
            raise BadReplyError(Fault.TRUNCATED, f"the reply was cut off ({finish})")
        if not text.strip() and all(map(is_blank, request.sources)):
            return [[] for _ in request.sources]
        flaws: list[Flaw] = []
        try:
            pages = self.read(text.translate(NO_MARKS), request)
        except FlawedReplyError as error:
            pages, flaws = [list(error.blocks)], list(error.flaws)
        except BadReplyError:
            if not looped:
                raise
            raise BadReplyError(Fault.LOOP, "the reply repeats itself") from None
        if looped and (cut or not any(flaw.gap for flaw in flaws)):
            message = "the reply repeats itself, and its end may be missing"
            flaws.insert(0, Flaw(Fault.LOOP, message, Gap(len(pages[0]), len(pages[0]))))
        pages = self._checked(pages, request)
        if flaws:
            raise FlawedReplyError(flaws, pages[0])
        return pages

    def _checked(self, pages: list[list[Block]], request: VlmRequest) -> list[list[Block]]:
        for image, blocks in zip(request.sources, pages, strict=True):
            if any(block.text for block in blocks) and is_blank(image):
                raise BadReplyError(Fault.INVENTED, "the reply has text for a blank image")
            if not any(b.text or b.kind is Kind.FIGURE for b in blocks) and looks_printed(image):
                raise BadReplyError(Fault.MALFORMED, "the reply has no text for an image of print")
        if request.task is Task.PAGE:
            return pages
        # A model takes a region for a page, and what it calls a header would leave the body.
        return [
            [replace(b, kind=Kind.PARAGRAPH) if b.kind in FURNITURE else b for b in blocks]
            for blocks in pages
        ]
