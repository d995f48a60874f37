"""Our arguments and requests for every model, against vLLM's own parser and registry."""

import pkgutil

import pytest
from PIL import Image

from pagemill import UsageError
from pagemill.config import EngineSettings
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.backends.url import ListedModel, request_body
from pagemill.inference.vlm.backends.vllm import _sampling, engine_arguments
from pagemill.inference.vlm.models import ADAPTERS, find_adapter
from pagemill.inference.vlm.replies.faults import Fault

pytestmark = pytest.mark.slow
ARCHITECTURES = {
    "paddleocr-vl": "PaddleOCRVLForConditionalGeneration",
    "unlimited-ocr": "UnlimitedOCRForCausalLM",
    "chandra": "Qwen3_5ForConditionalGeneration",
    "granite-docling": "Idefics3ForConditionalGeneration",
}


@pytest.mark.parametrize("name", [n for n in ADAPTERS if "vllm" in find_adapter(n).backends])
def test_vllm_knows_the_model_and_takes_its_arguments(name):
    from vllm import ModelRegistry

    assert ARCHITECTURES[name] in ModelRegistry.get_supported_archs()
    adapter = find_adapter(name)
    parsed = engine_arguments(adapter, EngineSettings(), "weights")
    assert {key: getattr(parsed, key) for key in adapter.vllm_args} == adapter.vllm_args
    assert (parsed.model, parsed.trust_remote_code) == ("weights", False)


def test_the_users_arguments_win_and_a_wrong_one_is_named():
    adapter = find_adapter("granite-docling")
    shorter = EngineSettings(arguments="--max-model-len 4096")
    assert engine_arguments(adapter, shorter, "weights").max_model_len == 4096
    with pytest.raises(UsageError, match=r"`engine.arguments`.*--no-such-flag"):
        engine_arguments(adapter, EngineSettings(arguments="--no-such-flag"), "weights")


@pytest.mark.parametrize("name", ADAPTERS)
@pytest.mark.parametrize("faults", [[], [Fault.LOOP]])
def test_vllm_understands_every_field_of_a_request(name, faults):
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest

    adapter = find_adapter(name)
    if adapter.extra:
        pytest.importorskip(adapter.extra)
    request = adapter.request([Image.new("RGB", (300, 400))], Task.PAGE, EngineSettings(), faults)
    over_http = ChatCompletionRequest(**request_body(request, ListedModel(name)))
    assert not over_http.model_extra
    for sampling in (_sampling(request), over_http.to_sampling_params(request.max_tokens, {})):
        assert (sampling.temperature, sampling.seed) == (request.temperature, request.seed)
        assert (sampling.extra_args or {}) == request.extra_args
        for guard in adapter.vllm_args.get("logits_processors", ()):
            pkgutil.resolve_name(guard).validate_params(sampling)
