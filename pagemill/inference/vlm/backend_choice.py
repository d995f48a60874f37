"""Chooses the backend that runs a vision-language model, and checks that it can."""

import math
import pkgutil
import shlex
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from pagemill.config import EngineSettings
from pagemill.errors import UsageError
from pagemill.inference.engine import ModelSpec
from pagemill.inference.vlm.adapter import Adapter, BackendName
from pagemill.inference.vlm.backends.vllm_slots import vllm_slots
from pagemill.inference.vlm.engine import VlmEngine

BACKENDS: dict[BackendName, str] = {
    "vllm": "pagemill.inference.vlm.backends.vllm:VllmBackend",
    "url": "pagemill.inference.vlm.backends.url:UrlBackend",
    "transformers": "pagemill.inference.vlm.backends.transformers:TransformersBackend",
}
CONCURRENCY: dict[BackendName, int] = {"url": 64, "transformers": 1}  # requests at once
PREFETCH_SHARE = 0.5  # of the slots: so many more images are decoded, to be ready for a free one
MODULES = {"vllm": ("vllm",), "transformers": ("transformers", "torch", "torchvision")}
GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # of NVIDIA, AMD and WSL


def adapter_model(adapter: Adapter, endpoint: str | None, settings: EngineSettings) -> ModelSpec:
    name = backend_name(adapter, endpoint, settings)
    gpu = name != "url" and settings.device == "gpu"
    cut = adapter.needs_layout(settings)
    slots = settings.concurrency or CONCURRENCY.get(name) or vllm_slots(adapter, cut)
    return ModelSpec(
        load=partial(_load, adapter, endpoint, settings, slots),
        gpu=gpu,
        slots=slots,
        dpi=adapter.dpi,
        max_side=adapter.max_side,
        reads=adapter.reads,
        pages=adapter.pages_per_request(settings),
        segmented=cut,
        single=not gpu,
        attempts=adapter.attempts,
        prefetch=math.ceil(PREFETCH_SHARE * slots),
    )


def backend_name(adapter: Adapter, endpoint: str | None, settings: EngineSettings) -> BackendName:
    """Returns the backend that the settings name, or else the best one that is installed."""
    own = [name for name in adapter.backends if name != "url"]
    if endpoint or not own:
        return "url"
    if settings.device == "cpu" and "transformers" in own:  # vLLM's usual build needs a GPU
        return settings.name or "transformers"
    return settings.name or next(filter(_is_installed, own), own[0])


def check_settings(
    adapter: Adapter, endpoint: str | None, settings: EngineSettings, *, deployed: bool = False
) -> None:
    """Raises UsageError if the model cannot run. A `deployed` one needs nothing installed here."""
    adapter.check(settings)
    if deployed:
        return
    name = backend_name(adapter, endpoint, settings)
    if name == "url":
        _check_endpoint(adapter, endpoint)
    else:
        _check_local_backend(adapter, name, settings)
    if adapter.extra and not find_spec(adapter.extra):
        raise UsageError(
            f"`{adapter.name}` needs its extra: {_install(adapter.extra)}. "
            f"The licence of its weights is {adapter.licence}"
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


def _check_endpoint(adapter: Adapter, endpoint: str | None) -> None:
    if not endpoint:
        raise UsageError(
            f"`{adapter.name}` runs only on its makers' server; start that, "
            f"and name it with --endpoint URL (docs/models/{adapter.name}.md)"
        )
    try:
        parts = urlsplit(endpoint)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:  # not quoted, as it may hold a password
        raise UsageError("--endpoint must be a URL such as http://HOST:8000/v1")


def _check_local_backend(adapter: Adapter, name: BackendName, settings: EngineSettings) -> None:
    if name not in adapter.backends:
        others = " or ".join(adapter.backends).replace("url", "--endpoint URL")
        raise UsageError(f"`{adapter.name}` does not run on {name}; use {others}")
    if not _is_installed(name):
        raise UsageError(
            f"`{adapter.name}` needs {name}, which is not installed: {_install(name)} "
            "on a machine with a GPU, or name a server with --endpoint URL"
        )
    if adapter.remote_code and not settings.trust_remote_code:
        raise UsageError(
            f"`{adapter.name}` runs Python code that comes with its weights; "
            "to allow that, add --set engine.trust_remote_code=true"
        )
    try:
        if shlex.split(settings.arguments) and name != "vllm":
            raise UsageError(f"`engine.arguments` are vLLM's, and the engine is {name}")
    except ValueError as error:
        raise UsageError(f"wrong value for `engine.arguments`: {error}") from None


def _is_installed(name: BackendName) -> bool:
    return all(map(find_spec, MODULES[name]))


def _install(extra: str) -> str:
    return f"pip install '.[{extra}]' in pagemill's folder"


def _load(
    adapter: Adapter, endpoint: str | None, settings: EngineSettings, slots: int
) -> VlmEngine:
    check_settings(adapter, endpoint, settings)  # a replica's node is not the driver's
    name = backend_name(adapter, endpoint, settings)
    arguments = [endpoint] if name == "url" else []
    start = partial(pkgutil.resolve_name(BACKENDS[name]), adapter, settings, *arguments)
    return VlmEngine(adapter, settings, slots, start)
