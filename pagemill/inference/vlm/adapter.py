"""The `Adapter` that describes a model: its facts, and how to build a request and parse a reply.

    faults = []
    while len(faults) < adapter.attempts:
        request = adapter.request(images, task, options, faults)
        try:
            return adapter.parse(generate(request), request)
        except BadReplyError as error:
            faults.append(error.reason)  # a FlawedReplyError also holds blocks worth keeping

Both calls work on pixels, so keep them off an event loop. While a reply streams,
`checks.is_looping` says when to abort it; `checks.is_blank` says which images need no request.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from pagemill.config import EngineSettings
from pagemill.document import FURNITURE, Block, Box, Kind, Reason
from pagemill.errors import UsageError
from pagemill.inference.vlm.images import on_white
from pagemill.inference.vlm.replies.checks import has_loop, is_blank, looks_printed

if TYPE_CHECKING:
    from PIL.Image import Image

EngineName = Literal["vllm", "url", "transformers"]
# Parsers put a formula between these. They are noncharacters, which Unicode keeps for such use.
FORMULA_OPENS, FORMULA_CLOSES = "\ufdd0", "\ufdd1"
NO_MARKS = str.maketrans("", "", FORMULA_OPENS + FORMULA_CLOSES)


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


class Fault(StrEnum):
    TRUNCATED = "truncated"
    LOOP = "loop"
    MALFORMED = "malformed"
    BOX = "box"
    INVENTED = "invented"


class BadReplyError(Exception):
    def __init__(self, reason: Fault, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class Gap(Struct, frozen=True):
    """Where text is missing among an image's blocks. `blocks[start:end]` is what is left of it."""

    start: int
    end: int
    box: Box | None = None  # None if it may be wherever no block is


class Flaw(Struct, frozen=True):
    """A fault in one part of a reply."""

    reason: Fault
    message: str
    gap: Gap | None = None  # None if it was repaired and nothing is lost


class FlawedReplyError(BadReplyError):
    """The reply to one image breaks the grammar in places, and the rest of it is good."""

    def __init__(self, flaws: Sequence[Flaw], blocks: Sequence[Block]) -> None:
        self.flaws = tuple(sorted(flaws, key=lambda flaw: not flaw.gap))  # losses first
        self.blocks = tuple(blocks)
        super().__init__(self.flaws[0].reason, self.flaws[0].message)


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings that an adapter reads. None leaves the choice to the model's makers."""

    version: str | None = None
    mode: str | None = None
    min_pixels: int | None = None  # of one image
    max_pixels: int | None = None
    max_tokens: int | None = None  # of the first reply, for each image


def options_of(settings: EngineSettings) -> Options:
    return Options(
        version=settings.version,
        mode=settings.page_mode,
        min_pixels=settings.min_pixels,
        max_pixels=settings.max_pixels,
        max_tokens=settings.max_tokens,
    )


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
    sources: tuple["Image", ...] = ()  # the images before they were sized


class VlmReply(Struct, frozen=True):
    text: str
    # The engine's finish reason. Plain text cannot show a cut, so only "stop" counts as whole:
    # "length", "abort" and None (a stream that broke off) do not.
    finish: str | None


class Attempt(Struct, frozen=True):
    """The faults of the earlier replies, which decide how to ask now."""

    faults: tuple[Fault, ...] = ()

    def budget(self, first: int, most: int) -> int:
        """Returns the token limit, which doubles after each truncated reply, up to `most`."""
        return min(first << self.faults.count(Fault.TRUNCATED), most)

    def resamplings(self, first: int, most: int) -> int:
        """Counts the faults that a larger token limit could not fix."""
        cuts = self.faults.count(Fault.TRUNCATED)
        return len(self.faults) - sum(first << cut < most for cut in range(cuts))


class Adapter(Struct, frozen=True, kw_only=True):
    name: str
    repos: Mapping[str, str]  # version to hub repository; the first is the default
    licence: str  # of the weights
    engines: tuple[EngineName, ...]  # best first
    vllm_args: Mapping[str, Any]  # for `AsyncEngineArgs`, less model, revision and remote code
    dpi: int
    max_side: int  # pixels
    build: Callable[[Sequence["Image"], Task, Options, Attempt], VlmRequest]
    read: Callable[[str, VlmRequest], list[list[Block]]]
    vllm_environment: Mapping[str, str] = {}  # what it cannot load without, and no flag sets
    modes: tuple[str, ...] = ()  # the first is the default
    reads: frozenset[Reason] = frozenset()  # of tables, formulas, charts and seals
    attempts: int = 3
    parallel_blocks: bool = False  # each is decoded apart, so one's loop does not spoil the rest
    remote_code: bool = False  # it runs code from its repository, which needs consent
    extra: str | None = None  # the extra of pagemill that `request` needs…
    extra_module: str | None = None  # …and a module that shows it to be installed
    served_name: str | None = None  # what its makers' server calls it, if not its repository
    pages_by_mode: Mapping[str, int] = {}  # the most in one request, where that is not 1
    layout_modes: tuple[str, ...] = ()  # in these, a page is first cut into regions

    def check(self, options: Options) -> None:
        for key, choices in (("version", tuple(self.repos)), ("mode", self.modes)):
            value = getattr(options, key)
            if value is not None and value not in choices:
                hint = f"choose from {', '.join(choices)}" if choices else "it has none"
                raise UsageError(f"`{self.name}` has no {key} `{value}`; {hint}")
        for key in ("min_pixels", "max_pixels", "max_tokens"):
            if (value := getattr(options, key)) is not None and value < 1:
                raise UsageError(f"`{key}` of `{self.name}` must be at least 1, not {value}")
        if options.max_pixels and (options.min_pixels or 0) > options.max_pixels:
            raise UsageError(f"`min_pixels` of `{self.name}` is over its `max_pixels`")

    def repo(self, options: Options) -> str:
        return self.repos[options.version or next(iter(self.repos))]

    def mode(self, options: Options) -> str:
        return options.mode or next(iter(self.modes), "")

    def pages_per_request(self, options: Options) -> int:
        """Returns how many pages may share a request. Regions never share one."""
        return self.pages_by_mode.get(self.mode(options), 1)

    def needs_layout(self, options: Options) -> bool:
        """Tells whether pages are first cut into regions, each read by its own task."""
        return self.mode(options) in self.layout_modes

    def request(
        self, images: Sequence["Image"], task: Task, options: Options, faults: Sequence[Fault] = ()
    ) -> VlmRequest:
        """Builds the request for any task. `faults` are those of the attempts so far."""
        if not 1 <= len(images) <= self.pages_per_request(options):
            raise ValueError(f"`{self.name}` cannot take {len(images)} images in one request")
        sources = tuple(map(on_white, images))
        return replace(self.build(sources, task, options, Attempt(tuple(faults))), sources=sources)

    def parse(self, reply: VlmReply, request: VlmRequest) -> list[list[Block]]:
        """Returns each image's blocks, boxed as if on page 1. Raises only `BadReplyError`."""
        looped, cut = has_loop(reply.text), reply.finish != "stop"
        # A block that loops uses up its tokens, and the other blocks may still be whole.
        if looped and not (self.parallel_blocks and reply.finish in ("stop", "length")):
            raise BadReplyError(Fault.LOOP, "the reply repeats itself")
        if cut and not looped:
            raise BadReplyError(Fault.TRUNCATED, f"the reply was cut off ({reply.finish})")
        if not reply.text.strip() and all(map(is_blank, request.sources)):
            return [[] for _ in request.sources]
        flaws: list[Flaw] = []
        try:
            pages = self.read(reply.text.translate(NO_MARKS), request)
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
