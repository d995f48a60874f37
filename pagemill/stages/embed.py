"""The embed stage: gives each chunk a vector."""

import asyncio

from msgspec.structs import replace

from pagemill.errors import PagemillError
from pagemill.inference.engine import Result
from pagemill.stages.context import Context
from pagemill.stages.records import Output

REQUEST_TEXTS = 64  # unless `embedding.batch_size` is more


async def embed(outputs: list[Output], context: Context) -> list[Output]:
    """A text that already has a vector in OUT is not embedded again."""
    vectors = {}
    if outputs and context.cache and context.spec.reuses_vectors:
        doc_ids = [output.document.doc_id for output in outputs]
        vectors = dict(await asyncio.to_thread(context.cache.vectors, doc_ids))
    texts = dict.fromkeys(chunk.embed_text for output in outputs for chunk in output.chunks)
    new = [text for text in texts if text not in vectors]
    vectors.update(zip(new, await embed_texts(new, context), strict=True))
    return [
        replace(own, chunks=tuple(replace(c, embedding=vectors[c.embed_text]) for c in own.chunks))
        for own in outputs
    ]


async def embed_texts(texts: list[str], context: Context) -> list[bytes]:
    config, engine, inputs = context.spec.config, context.embedder, [t.encode() for t in texts]
    size = max(REQUEST_TEXTS, config.embedding.batch_size or 0)
    turns = asyncio.Semaphore(1 + config.worker_count)  # or one document would fill the queue

    async def request(start: int) -> list[Result]:
        assert engine
        async with turns:
            return await engine.infer("passage", inputs[start : start + size])

    batches = await asyncio.gather(*map(request, range(0, len(inputs), size)))
    results = [result for batch in batches for result in batch]
    if errors := [result.error for result in results if result.error]:
        raise PagemillError(f"cannot embed with {context.spec.embedding}: {errors[0]}")
    return [result.vector for result in results]
