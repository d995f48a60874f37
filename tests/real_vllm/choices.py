"""What vLLM's own code chooses as a model starts, on a fake GPU or under the CPU shim.

    python -m tests.real_vllm.choices CASES.json ANSWERS.json

A process has one platform, and vLLM caches what it learns of a device, so each case is a fork.
Nothing is loaded: the engine's constructor is replaced by the questions in `_choices`.
"""

import dataclasses
import gc
import importlib
import json
import multiprocessing
import os
import sys
import traceback
from functools import _lru_cache_wrapper
from pathlib import Path
from types import SimpleNamespace

from pagemill.config import EngineSettings
from pagemill.inference.vlm.backends.vllm import VllmBackend
from pagemill.inference.vlm.backends.vllm_slots import vllm_slots
from pagemill.inference.vlm.models import find_adapter
from tests.real_vllm import fake_gpu

FOR_GPUS = (
    "vllm.entrypoints.cli.serve",
    "vllm.model_executor.layers.fused_moe.oracle.unquantized",
    "vllm.v1.attention.backends.flash_attn",
    "vllm.v1.attention.backends.flashinfer",
    "vllm.v1.attention.backends.flex_attention",
    "vllm.v1.attention.backends.triton_attn",
)


def _answer(case):
    """`case`: `model` and `weights`, or a `serve` command; maybe `gpu`, `arguments` and `env`."""
    from vllm.v1.engine.async_llm import AsyncLLM

    answer = {}

    def ask(self, vllm_config, **_):
        answer.update(_choices(vllm_config))

    AsyncLLM.__init__, AsyncLLM.shutdown = ask, lambda *_: None
    os.environ.update(case.get("env", {}))
    if "gpu" in case:
        fake_gpu.install(fake_gpu.GPUS[case["gpu"]])
    try:
        if "serve" in case:
            ask(None, _server_config(case["serve"]))
        else:
            settings = EngineSettings(weights=case["weights"], arguments=case.get("arguments", ""))
            VllmBackend(find_adapter(case["model"]), settings)
    except (Exception, SystemExit):
        return {"error": traceback.format_exc()}
    return answer | {"environment afterwards": dict(os.environ)}


def _forget_the_device():
    for each in gc.get_objects():
        if type(each) is _lru_cache_wrapper and each.__module__.startswith("vllm."):
            each.cache_clear()


def _server_config(words):
    from vllm import AsyncEngineArgs
    from vllm.entrypoints.cli.serve import ServeSubcommand
    from vllm.usage.usage_lib import UsageContext
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    parser = FlexibleArgumentParser()
    ServeSubcommand().subparser_init(parser.add_subparsers(dest="subparser"))
    parsed = parser.parse_args(["serve", *words])
    parsed.model = parsed.model_tag
    arguments = AsyncEngineArgs.from_cli_args(parsed)
    return arguments.create_engine_config(UsageContext.OPENAI_API_SERVER)


def _choices(config):
    from vllm.config import set_current_vllm_config
    from vllm.platforms import current_platform
    from vllm.v1.engine.input_processor import InputProcessor

    # The first thing that the engine does: it raises if the runner refuses a logits processor.
    processor = SimpleNamespace(vllm_config=config, model_config=config.model_config)
    InputProcessor._build_logits_processors_params_validator(processor)
    answer = {
        "runner": "V2" if config.use_v2_model_runner else "V1",
        "logits processors": config.model_config.logits_processors or [],
        "tokens": config.scheduler_config.max_num_batched_tokens,
        "sequences": config.scheduler_config.max_num_seqs,
        "config": dict(_flattened(config)),
        "environment": dict(os.environ),
    }
    if current_platform.is_cuda():
        answer["regions at once"] = vllm_slots(find_adapter("paddleocr-vl"), cut=True)
        with set_current_vllm_config(config):
            answer["kernels"] = _kernels(config)
    return answer


def _kernels(config):
    from vllm.model_executor.layers.mamba.gdn import qwen_gdn_linear_attn as gdn
    from vllm.v1.attention.selector import get_attn_backend
    from vllm.v1.sample.ops.topk_topp_sampler import flashinfer_sampler_supported

    model = config.model_config
    kernels = {
        "sampler": "FLASHINFER" if flashinfer_sampler_supported() else "vLLM",
        "attention": get_attn_backend(model.get_head_size(), model.dtype, "auto").get_name(),
    }
    if model.is_hybrid:
        kernels["linear attention"] = gdn._resolve_gdn_prefill_backend(config)[1].upper()
    if model.is_moe:
        kernels["experts"] = _experts(config)
    return kernels


def _experts(config):
    from vllm.model_executor.layers.fused_moe import config as moe
    from vllm.model_executor.layers.fused_moe.activation import MoEActivation
    from vllm.model_executor.layers.fused_moe.oracle import unquantized

    text = config.model_config.hf_text_config
    layer = moe.FusedMoEConfig(
        num_experts=text.n_routed_experts,
        num_local_experts=text.n_routed_experts,
        num_logical_experts=text.n_routed_experts,
        experts_per_token=text.num_experts_per_tok,
        hidden_dim=text.hidden_size,
        intermediate_size=text.moe_intermediate_size,
        activation=MoEActivation.SILU,
        routing_method=moe.RoutingMethodType.Default,
        moe_parallel_config=moe.FusedMoEParallelConfig.make_no_parallel(),
        moe_backend=config.kernel_config.moe_backend,
        in_dtype=config.model_config.dtype,
        device="cuda",
    )
    return unquantized.select_unquantized_moe_backend(layer)[0].name


def _flattened(config, prefix=""):
    for field in dataclasses.fields(config):
        value = getattr(config, field.name, None)
        if dataclasses.is_dataclass(value) and type(value).__module__.startswith("vllm.config"):
            yield from _flattened(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, repr(sorted(value) if isinstance(value, set) else value)


def main(cases_file, answers_file):
    cases = json.loads(Path(cases_file).read_text())
    on_gpus = any("gpu" in case for case in cases)
    if on_gpus:
        fake_gpu.install(fake_gpu.GPUS["H100"])

    import vllm.utils.flashinfer
    import vllm.v1.engine.async_llm
    from vllm.model_executor.models import registry

    vllm.utils.flashinfer.requests = None  # it would ask NVIDIA's server for kernels
    registry._run_in_subprocess = lambda function: function()  # that would have no fake GPU
    # Each fork would import these again.
    for case in {case["model"]: case for case in cases if "model" in case}.values():
        config = json.loads(Path(case["weights"], "config.json").read_text())
        registry.ModelRegistry.models[config["architectures"][0]].load_model_cls()
    for module in FOR_GPUS if on_gpus else ():
        importlib.import_module(module)
    _forget_the_device()
    gc.freeze()  # or each fork's collector would copy the whole heap
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        Path(answers_file).write_text(json.dumps(pool.map(_answer, cases, chunksize=1)))


if __name__ == "__main__":
    main(*sys.argv[1:])
