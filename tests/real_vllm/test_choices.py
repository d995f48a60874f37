"""What vLLM's own code makes of our arguments and environment on FAKE GPUs with no nvcc."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pagemill.inference.vlm.models import ADAPTERS, find_adapter
from tests.real_vllm import cpu_shim, tiny_models
from tests.real_vllm.fake_gpu import GPUS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
ROOT = Path(__file__).parents[2]
MODELS = [name for name in ADAPTERS if "vllm" in find_adapter(name).backends]
GUARD = "vllm.model_executor.models.unlimited_ocr:NGramPerReqLogitsProcessor"
SAMPLER, RUNNER = "VLLM_USE_FLASHINFER_SAMPLER", "VLLM_USE_V2_MODEL_RUNNER"
USUAL = ("L4", "H100")
EACH_GPU = [pytest.param(gpu, marks=() if gpu in USUAL else pytest.mark.long) for gpu in GPUS]
# New in each start, or set as libraries for CUDA are imported.
NOT_THE_SHIMS = (
    "instance_id",
    "logging_config.pylogging_config_file",
    "CUTE_DSL_CACHE_DIR",
    "TRITON_PTXAS_BLACKWELL_PATH",
)
USERS_KERNELS = "--attention-config.backend TRITON_ATTN --moe-backend batched_triton"


def documented_server(model):
    """The variables and the words after `vllm serve`, from the model's page."""
    page = (ROOT / "docs" / "models" / f"{model}.md").read_text().replace("\\\n", " ")
    ((variables, words),) = re.findall(r"^((?:\w+=\S+ +)*)vllm serve (.*)$", page, re.MULTILINE)
    return dict(each.split("=") for each in variables.split()), shlex.split(words)


def cases_on_gpus(weights, gpus):
    def product(model, gpu, **more):
        return {"model": model, "weights": weights[model], "gpu": gpu} | more

    cases = {(model, gpu): product(model, gpu) for model in MODELS for gpu in gpus}
    for model in MODELS:
        variables, (_, *flags) = documented_server(model)
        server = {"serve": [weights[model], *flags], "env": variables}
        cases[model, "documented"] = server | {"gpu": "H100"}
    for gpu in USUAL:
        cases["plain server", gpu] = {"serve": [weights["granite-docling"]], "gpu": gpu}
    return cases | {
        "user's sampler": product("granite-docling", "H100", env={SAMPLER: "1"}),
        "user's runner": product("unlimited-ocr", "H100", env={RUNNER: "1"}),
        "user's kernels": product("unlimited-ocr", "B200", arguments=USERS_KERNELS),
    }


@pytest.fixture(scope="module")
def chosen(request, tmp_path_factory, without_the_shim):
    marked = (item for item in request.session.items if item.get_closest_marker("long"))
    gpus = GPUS if any(item.path == request.path for item in marked) else USUAL
    folder = tmp_path_factory.mktemp("choices")
    weights = tiny_models.configs(folder)
    on_the_cpu = {
        (model, "shim"): {"model": model, "weights": path, "arguments": cpu_shim.ARGUMENTS}
        for model, path in weights.items()
    }
    # With no nvcc in CUDA_HOME. vLLM would keep what it learns of a model in its cache.
    both = {"CUDA_HOME": str(folder), "VLLM_CACHE_ROOT": str(folder / "cache")}
    both["FLASHINFER_CUDA_ARCH_LIST"] = "8.9 9.0a"  # as it would learn from a real GPU
    shimmed = without_the_shim | cpu_shim.environment(folder)
    runs = []
    on_gpus = cases_on_gpus(weights, gpus)
    for cases, variables in ((on_gpus, without_the_shim), (on_the_cpu, shimmed)):
        asked, answered = (folder / f"{name}{len(runs)}.json" for name in ("cases", "answers"))
        asked.write_text(json.dumps(list(cases.values())))
        command = [sys.executable, "-m", "tests.real_vllm.choices", asked, answered]
        runs.append((cases, answered, subprocess.Popen(command, cwd=ROOT, env=variables | both)))
    assert [process.wait() for *_, process in runs] == [0, 0]
    answers = {}
    for cases, answered, _ in runs:
        answers.update(zip(cases, json.loads(answered.read_text()), strict=True))

    def answer(*key):
        found = answers[key if len(key) > 1 else key[0]]
        assert "error" not in found, found["error"]
        return found

    return answer


@pytest.mark.parametrize("gpu", [*EACH_GPU, "shim", "documented"])
@pytest.mark.parametrize("model", MODELS)
def test_the_runner_takes_the_models_logits_processors(chosen, model, gpu):
    answer = chosen(model, gpu)
    expected = ("V1", [GUARD]) if model == "unlimited-ocr" else ("V2", [])
    assert (answer["runner"], answer["logits processors"]) == expected


def test_unlimited_ocrs_runner_is_its_own_and_reaches_no_later_model(chosen):
    assert RUNNER not in chosen("unlimited-ocr", "H100")["environment afterwards"]
    answer = chosen("user's runner")
    assert (answer["runner"], answer["environment afterwards"][RUNNER]) == ("V1", "1")


@pytest.mark.parametrize("gpu", [*EACH_GPU, "documented"])
@pytest.mark.parametrize("model", MODELS)
def test_no_kernel_needs_nvcc(chosen, model, gpu):
    # Unlimited-OCR's mask needs FlashAttention 4, and a T4 has no FlashAttention at all.
    triton = gpu == "T4" or (model == "unlimited-ocr" and gpu in ("A100", "L4", "RTX6000"))
    expected = {"sampler": "vLLM", "attention": "TRITON_ATTN" if triton else "FLASH_ATTN"}
    more = {"chandra": {"linear attention": "TRITON"}, "unlimited-ocr": {"experts": "TRITON"}}
    assert chosen(model, gpu)["kernels"] == expected | more.get(model, {})


def test_the_users_choice_of_kernels_stands(chosen):
    assert chosen("user's sampler")["kernels"]["sampler"] == "FLASHINFER"
    kernels = chosen("user's kernels")["kernels"]
    assert (kernels["attention"], kernels["experts"]) == ("TRITON_ATTN", "BATCHED_TRITON")


@pytest.mark.parametrize(("gpu", "tokens", "sequences"), [("L4", 2048, 256), ("H100", 8192, 1024)])
def test_batches_are_as_large_as_vllms_server_makes_them(chosen, gpu, tokens, sequences):
    expected = {
        "plain server": (tokens, sequences),
        "granite-docling": (tokens, sequences),
        "unlimited-ocr": (tokens, sequences),
        "paddleocr-vl": (16384, sequences),
        "chandra": (tokens, 128),
    }
    answers = {model: chosen(model, gpu) for model in expected}
    assert {model: (a["tokens"], a["sequences"]) for model, a in answers.items()} == expected


@pytest.mark.parametrize("gpu", EACH_GPU)
def test_pagemill_sends_as_many_regions_as_vllm_batches(chosen, gpu):
    answer = chosen("paddleocr-vl", gpu)
    assert answer["regions at once"] == answer["sequences"]


def test_the_shim_differs_from_a_gpu_only_in_what_it_lists(chosen, tmp_path):
    differences = {word for word in shlex.split(cpu_shim.ARGUMENTS) if word.startswith("--")}
    differences |= {f"{owner.__name__}.{name}" for owner, name, _ in cpu_shim.stand_ins()}
    differences |= set(cpu_shim.environment(tmp_path))
    for model in MODELS:
        for part in ("environment", "config"):
            shim, gpu = chosen(model, "shim")[part], chosen(model, "L4")[part]
            differences |= {name for name in shim | gpu if shim.get(name) != gpu.get(name)}
    listed = tuple(f"{name}." for name in (*cpu_shim.OVERRIDES, *NOT_THE_SHIMS))
    assert {name for name in differences if not f"{name}.".startswith(listed)} == set()
