"""The embed stage: gives each chunk a vector."""

import asyncio
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from pagemill.inference.embedding.batcher import Batcher
from pagemill.inference.engine import Engine
from pagemill.stages.context import Context
from pagemill.stages.records import Output

_batchers: WeakKeyDictionary[Engine, Batcher] = WeakKeyDictionary()  # shared by its documents


async def embed(outputs: list[Output], context: Context) -> list[Output]:
    """A text that already has a vector in OUT, here or in a twin, is not embedded again."""
    vectors = {}
    if outputs and context.cache and context.spec.reuses_vectors:
        doc_ids = [output.document.doc_id for output in outputs]
        doc_ids += [output.range.cached[0] for output in outputs if output.range.cached]
        vectors = dict(await asyncio.to_thread(context.cache.vectors, doc_ids))
    texts = dict.fromkeys(chunk.embed_text for output in outputs for chunk in output.chunks)
    new = [text for text in texts if text not in vectors]
    vectors.update(zip(new, await embed_texts(new, context), strict=True))
    return [
        replace(own, chunks=tuple(replace(c, embedding=vectors[c.embed_text]) for c in own.chunks))
        for own in outputs
    ]


async def embed_texts(texts: list[str], context: Context) -> list[bytes]:
    engine = context.embedder
    assert engine
    if engine not in _batchers:
        _batchers[engine] = Batcher(context.spec.config)
    return await _batchers[engine].vectors(engine, texts)
