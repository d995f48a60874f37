"""A FAKE replica for a logical GPU: it runs its model on the CPU, slowly, and names its GPU."""

import asyncio
import os

from msgspec.structs import replace

from pagemill.runners.ray_serve.deployment import ModelReplica
from tests.fakes import reply


class FakeGpuReplica(ModelReplica):
    def __init__(self, config, role):
        own = {
            name: replace(getattr(config, name), gpu=False) for name in ("embedding", "reranking")
        }
        super().__init__(replace(config, **own), role)

    async def infer(self, *arguments):
        await asyncio.sleep(0.2)
        gpu = tuple(reply(os.environ["CUDA_VISIBLE_DEVICES"]))
        return [replace(result, blocks=gpu) for result in await super().infer(*arguments)]
