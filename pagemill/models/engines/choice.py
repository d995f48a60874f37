"""Which engine runs a dialect, and whether it can."""

import pkgutil
import shlex
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from pagemill.config.engine import EngineSettings
from pagemill.errors import UsageError
from pagemill.models.dialects.dialect import Dialect, EngineName
from pagemill.models.engines.options import options_of
from pagemill.models.engines.retrying import RetryingEngine
from pagemill.models.engines.vllm_slots import vllm_slots
from pagemill.models.model import Model

BACKENDS: dict[EngineName, str] = {
    "vllm": "pagemill.models.engines.vllm:VllmBackend",
    "url": "pagemill.models.engines.url:UrlBackend",
    "transformers": "pagemill.models.engines.transformers:TransformersBackend",
}
CONCURRENCY: dict[EngineName, int] = {"url": 64, "transformers": 1}  # requests at once
MODULES = {"vllm": ("vllm",), "transformers": ("transformers", "torch", "torchvision")}
GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # of NVIDIA, AMD and WSL


def dialect_model(dialect: Dialect, endpoint: str | None, settings: EngineSettings) -> Model:
    name, options = engine_name(dialect, endpoint, settings), options_of(settings)
    gpu = name != "url" and settings.device == "gpu"
    cut = dialect.needs_layout(options)
    slots = settings.concurrency or CONCURRENCY.get(name) or vllm_slots(dialect, cut)
    return Model(
        load=partial(_load, dialect, endpoint, settings, slots),
        gpu=gpu,
        slots=slots,
        dpi=dialect.dpi,
        max_side=dialect.max_side,
        reads=dialect.reads,
        pages=dialect.pages_per_request(options),
        cut=cut,
        single=not gpu,
    )


def engine_name(dialect: Dialect, endpoint: str | None, settings: EngineSettings) -> EngineName:
    """Unless told: the best that is installed. vLLM's usual build cannot use a CPU."""
    own = [name for name in dialect.engines if name != "url"]
    if endpoint or not own:
        return "url"
    if settings.device == "cpu" and "transformers" in own:
        return settings.name or "transformers"
    return settings.name or next(filter(_is_installed, own), own[0])


def check_settings(
    dialect: Dialect, endpoint: str | None, settings: EngineSettings, *, deployed: bool = False
) -> None:
    """`deployed`: its replicas run already, so this machine needs nothing for them."""
    dialect.check(options_of(settings))
    if deployed:
        return
    name = engine_name(dialect, endpoint, settings)
    if name == "url":
        _check_endpoint(dialect, endpoint)
    else:
        _check_own_engine(dialect, name, settings)
    if dialect.extra_module and not find_spec(dialect.extra_module.partition(".")[0]):
        raise UsageError(
            f"`{dialect.name}` needs its extra: {_install(dialect.extra)}. "
            f"The licence of its weights is {dialect.licence}"
        )


def require_gpu_here(model: str) -> None:
    if not any(Path(device).exists() for device in GPU_DEVICES):
        raise no_gpu(model, "this machine has none")


def no_gpu(model: str, why: str) -> UsageError:
    return UsageError(
        f"`{model}` needs a GPU, and {why}. Join a cluster that has one (RAY_ADDRESS), name a "
        "server with --endpoint URL, run it slowly with --set engine.device=cpu, "
        "or use --model rapidocr"
    )


def _check_endpoint(dialect: Dialect, endpoint: str | None) -> None:
    if not endpoint:
        raise UsageError(
            f"`{dialect.name}` runs only on its makers' server; start that, "
            f"and name it with --endpoint URL (docs/models/{dialect.name}.md)"
        )
    try:
        parts = urlsplit(endpoint)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:  # not quoted, as it may hold a password
        raise UsageError("--endpoint must be a URL such as http://HOST:8000/v1")


def _check_own_engine(dialect: Dialect, name: EngineName, settings: EngineSettings) -> None:
    if name not in dialect.engines:
        others = " or ".join(dialect.engines).replace("url", "--endpoint URL")
        raise UsageError(f"`{dialect.name}` does not run on {name}; use {others}")
    if not _is_installed(name):
        raise UsageError(
            f"`{dialect.name}` needs {name}, which is not installed: {_install(name)} "
            "on a machine with a GPU, or name a server with --endpoint URL"
        )
    if dialect.remote_code and not settings.trust_remote_code:
        raise UsageError(
            f"`{dialect.name}` runs Python code that comes with its weights; "
            "to allow that, add --set engine.trust_remote_code=true"
        )
    try:
        if shlex.split(settings.arguments) and name != "vllm":
            raise UsageError(f"`engine.arguments` are vLLM's, and the engine is {name}")
    except ValueError as error:
        raise UsageError(f"wrong value for `engine.arguments`: {error}") from None


def _is_installed(name: EngineName) -> bool:
    return all(map(find_spec, MODULES[name]))


def _install(extra: str | None) -> str:
    return f"pip install '.[{extra}]' in pagemill's folder"


def _load(
    dialect: Dialect, endpoint: str | None, settings: EngineSettings, slots: int
) -> RetryingEngine:
    check_settings(dialect, endpoint, settings)  # a replica's node is not the driver's
    name = engine_name(dialect, endpoint, settings)
    arguments = [endpoint] if name == "url" else []
    start = partial(pkgutil.resolve_name(BACKENDS[name]), dialect, settings, *arguments)
    return RetryingEngine(dialect, options_of(settings), slots, start)
