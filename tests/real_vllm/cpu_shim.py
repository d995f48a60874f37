"""Lets vLLM's CUDA wheel run on a CPU, as nearly as it can run there what a GPU would.

The scheduler, the model runners, the models and the processors stay vLLM's, and the V2 runner's
Triton kernels run in Triton's interpreter. `test_choices.py` holds the shim to `OVERRIDES`.
"""

import os
from itertools import pairwise
from pathlib import Path

PLUGIN = "pagemill_cpu_shim"
_CPU_BUILD = "only vLLM's CPU build has this operator, so plain PyTorch stands in"
_EAGER = "follows from --enforce-eager"
# All that differs from a start on a GPU, and why.
OVERRIDES = {
    # Variables.
    "PYTHONPATH": "every process of vLLM must find this module as a plugin",
    "TRITON_INTERPRET": "Triton compiles for no CPU, but can interpret its kernels with NumPy",
    "CUDA_VISIBLE_DEVICES": "unless it is empty, vLLM finds no driver and falls back to runner V1",
    "GLOO_SOCKET_IFNAME": "Gloo stands in for NCCL, and would listen on the host's address",
    # Flags.
    "--dtype": "most CPUs emulate bfloat16, many times slower",
    "--enforce-eager": "there are no CUDA graphs, and torch.compile takes minutes on two cores",
    "--kv-cache-memory-bytes": "vLLM would take nine tenths of the machine's memory",
    "--compilation-config": "without torch.compile, vLLM would call its compiled layers",
    "--mm-encoder-attn-backend": "Unlimited-OCR asks for FlashAttention, which needs a GPU",
    # Functions.
    "torch.ops._C.init_cpu_memory_env": "only vLLM's CPU build has it; it binds memory to a socket",
    "torch.ops._C.greedy_argmax": _CPU_BUILD,
    "torch.ops._C.fused_gumbel_argmax": _CPU_BUILD,
    "torch.ops._C.compute_slot_mapping_kernel_impl": _CPU_BUILD,
    "torch.ops._C.gelu_quick": "Unlimited-OCR's vision tower looks it up, and never calls it",
    "vllm._custom_ops.cpu_attn_get_scheduler_metadata": _CPU_BUILD,
    "vllm._custom_ops.cpu_attn_reshape_and_cache": _CPU_BUILD,
    "vllm._custom_ops.cpu_attention_with_kv_cache": _CPU_BUILD
    + ", with a window only in an encoder",
    "CpuPlatform.check_and_update_config": "undoes what need not differ",
    # Fields of the resolved `VllmConfig`, or whole sections of it.
    "device_config": "the device is the CPU",
    "compilation_config": _EAGER,
    "kernel_config.enable_jit_warmup": _EAGER,
    "kernel_config.ir_op_priority": "the CPU platform prefers plain PyTorch to compiled operators",
    "model_config.enforce_eager": _EAGER,
    "model_config.dtype": "follows from --dtype",
    "model_config.multimodal_config.mm_encoder_attn_backend": "follows from its flag",
    "cache_config.kv_cache_memory_bytes": "follows from its flag",
    "cache_config.mamba_ssm_cache_dtype": "the CPU platform's choice, on some CPUs",
    "parallel_config.worker_cls": "the CPU's worker is a subclass of the GPU's",
    "parallel_config.disable_custom_all_reduce": "there is no CUDA, and one device reduces nothing",
    "profiler_config.torch_profiler_dump_cuda_time_total": "there is no CUDA to profile",
    "scheduler_config.max_num_seqs": "vLLM sizes batches to the device: 128, and 256 on an L4",
}
# They go in `engine.arguments`, or to `vllm serve`.
ARGUMENTS = (
    "--dtype float32 --enforce-eager --kv-cache-memory-bytes 1G "
    "--mm-encoder-attn-backend TORCH_SDPA "
    """--compilation-config '{"custom_ops": ["none"]}'"""
)


def environment(folder):
    """Variables under which every vLLM process finds `platform` and `install` as plugins."""
    record = Path(folder, f"{PLUGIN}-0.dist-info")
    record.mkdir(exist_ok=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {PLUGIN}\nVersion: 0\n")
    (record / "entry_points.txt").write_text(
        f"[vllm.platform_plugins]\n{PLUGIN} = {__name__}:platform\n"
        f"[vllm.general_plugins]\n{PLUGIN} = {__name__}:install\n"
    )
    return {
        "PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parents[2])]),
        "TRITON_INTERPRET": "1",
        "GLOO_SOCKET_IFNAME": "lo",
    }


def platform():
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # here, since Ray sets it anew in a replica
    return "vllm.platforms.cpu.CpuPlatform"


def stand_ins():
    """The owner, name and replacement of each function."""
    import torch
    from vllm import _custom_ops as ops
    from vllm.platforms.cpu import CpuPlatform

    return [
        (torch.ops._C, "init_cpu_memory_env", lambda nodes: None),
        (torch.ops._C, "greedy_argmax", lambda logits: logits.argmax(dim=-1)),
        (torch.ops._C, "fused_gumbel_argmax", _sample),
        (torch.ops._C, "compute_slot_mapping_kernel_impl", _map_slots),
        (torch.ops._C, "gelu_quick", None),
        (ops, "cpu_attn_get_scheduler_metadata", lambda **_: None),
        (ops, "cpu_attn_reshape_and_cache", _cache),
        (ops, "cpu_attention_with_kv_cache", _attend),
        (CpuPlatform, "check_and_update_config", _as_on_a_gpu(CpuPlatform.check_and_update_config)),
    ]


def install():
    for owner, name, replacement in stand_ins():
        setattr(owner, name, replacement)


def _as_on_a_gpu(update):
    """The CPU platform would change how the engine's process starts, and how it schedules."""

    def updated(config):
        parallel, scheduler = config.parallel_config, config.scheduler_config
        before = parallel.distributed_executor_backend, scheduler.async_scheduling
        variables = dict(os.environ)
        update(config)
        parallel.distributed_executor_backend, scheduler.async_scheduling = before
        for name in os.environ.keys() - variables:
            del os.environ[name]
        os.environ.update(variables)

    return staticmethod(updated)


def _sample(logits, seeds):
    import torch

    generators = [torch.Generator().manual_seed(seed) for seed in seeds.tolist()]
    rows = zip(logits.softmax(-1), generators, strict=True)
    return torch.cat([torch.multinomial(row, 1, generator=generator) for row, generator in rows])


def _map_slots(query_start_loc, positions, block_table, slots, block_size):
    for request, (start, end) in enumerate(pairwise(query_start_loc.tolist())):
        own = positions[start:end]
        slots[start:end] = block_table[request, own // block_size] * block_size + own % block_size


def _cache(key, value, key_cache, value_cache, slots, isa, **_):
    block_size = key_cache.shape[2]
    blocks, offsets = slots // block_size, slots % block_size
    key_cache[blocks, :, offsets] = key[: len(slots)]
    value_cache[blocks, :, offsets] = value[: len(slots)]


def _attend(
    *,
    query,
    key_cache,
    value_cache,
    output,
    query_start_loc,
    seq_lens,
    scale,
    block_table,
    causal,
    sliding_window,
    **_,
):
    import torch

    block_size = key_cache.shape[2]
    for request, (start, end) in enumerate(pairwise(query_start_loc.tolist())):
        length = int(seq_lens[request])
        blocks = block_table[request, : -(-length // block_size)].long()
        keys, values = (
            cache[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length]
            for cache in (key_cache, value_cache)
        )
        back = torch.arange(length - (end - start), length)[:, None] - torch.arange(length)
        seen = (
            back >= 0 if causal else back.abs() < (sliding_window if sliding_window > 0 else length)
        )
        output[start:end] = torch.nn.functional.scaled_dot_product_attention(
            query[None, start:end].transpose(1, 2), keys, values, seen, scale=scale, enable_gqa=True
        )[0].transpose(0, 1)
