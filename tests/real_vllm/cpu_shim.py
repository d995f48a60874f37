"""Lets vLLM's CUDA wheel run its own CPU backend, with plain PyTorch in place of the compiled
operators that only a CPU build has. The scheduler, the models and the processors stay vLLM's."""

import os
from itertools import pairwise
from pathlib import Path

PLUGIN = "pagemill_cpu_shim"
# Arguments that suit two cores; they go in `engine.arguments`, or to `vllm serve`.
ARGUMENTS = (
    "--dtype float32 --enforce-eager --kv-cache-memory-bytes 1G --max-num-seqs 4 "
    "--skip-mm-profiling --max-num-batched-tokens 512 "  # or warming up outlasts the tests
    """--compilation-config '{"custom_ops": ["none"]}'"""
)


def environment(folder):
    """Variables under which every vLLM process finds `install` as a plugin."""
    record = Path(folder, f"{PLUGIN}-0.dist-info")
    record.mkdir(exist_ok=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {PLUGIN}\nVersion: 0\n")
    (record / "entry_points.txt").write_text(
        f"[vllm.general_plugins]\n{PLUGIN} = {__name__}:install\n"
    )
    return {
        "PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parents[2])]),
        "VLLM_TARGET_DEVICE": "cpu",
        "VLLM_ENABLE_V1_MULTIPROCESSING": "0",  # the worker shares the engine core's process
        "VLLM_USE_V2_MODEL_RUNNER": "0",  # which needs Triton
        "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        "GLOO_SOCKET_IFNAME": "lo",
    }


def install():
    import torch
    from vllm import _custom_ops as ops
    from vllm.v1.worker.block_table import BlockTable

    torch.ops._C.init_cpu_memory_env = lambda nodes: None
    BlockTable.compute_slot_mapping = _map_slots
    torch.ops._C.greedy_argmax = lambda logits: logits.argmax(dim=-1)
    torch.ops._C.fused_gumbel_argmax = _sample
    ops.cpu_attn_get_scheduler_metadata = lambda **_: None
    ops.cpu_attn_reshape_and_cache = _cache
    ops.cpu_attention_with_kv_cache = _attend


def _sample(logits, seeds):
    import torch

    generators = [torch.Generator().manual_seed(seed) for seed in seeds.tolist()]
    rows = zip(logits.softmax(-1), generators, strict=True)
    return torch.cat([torch.multinomial(row, 1, generator=generator) for row, generator in rows])


def _map_slots(table, num_reqs, query_start_loc, positions):
    for request, (start, end) in enumerate(pairwise(query_start_loc[: num_reqs + 1].tolist())):
        places = positions[start:end]
        blocks = table.block_table.gpu[request, places // table.block_size]
        table.slot_mapping.gpu[start:end] = blocks * table.block_size + places % table.block_size


def _cache(key, value, key_cache, value_cache, slots, isa, **_):
    block_size = key_cache.shape[2]
    blocks, offsets = slots // block_size, slots % block_size
    key_cache[blocks, :, offsets] = key[: len(slots)]
    value_cache[blocks, :, offsets] = value[: len(slots)]


def _attend(
    *, query, key_cache, value_cache, output, query_start_loc, seq_lens, scale, block_table, **_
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
        seen = torch.arange(length) <= torch.arange(length - (end - start), length)[:, None]
        output[start:end] = torch.nn.functional.scaled_dot_product_attention(
            query[None, start:end].transpose(1, 2), keys, values, seen, scale=scale, enable_gqa=True
        )[0].transpose(0, 1)
