"""The Embed stage."""

import time
from functools import cached_property
from uuid import uuid4

import pyarrow as pa

from pagemill.inference.embedding.embedder import Embedder, load_embedder
from pagemill.runners.ray_data.job import Job
from pagemill.runners.ray_data.messages import Finished, Harvest, from_batch, settle_heap, to_batch
from pagemill.stages.report import Work
from pagemill.store.tables import Store
from pagemill.store.vectors import stored_vectors


class Embed:
    def __init__(self, job: Job) -> None:
        settle_heap()
        self._job, self._name = job, uuid4().hex

    def __call__(self, batch: pa.Table) -> pa.Table:
        return to_batch(*map(self._embedded, from_batch(batch, Harvest)))

    @cached_property
    def _embedder(self) -> Embedder:
        """Not in `__init__`, whose errors Ray answers with a restart."""
        return load_embedder(self._job.config, self._job.embedding)

    def _embedded(self, harvest: Harvest) -> Harvest:
        started, job = time.monotonic(), self._job
        documents = [(finished.done, finished.rows()) for finished in harvest.documents]
        vectors = {}
        if documents and job.out and job.has_vectors:
            vectors = stored_vectors(Store(job.out), [done.doc_id for done, _ in documents])
        texts = [rows["chunks"]["embed_text"].to_pylist() for _, rows in documents]
        new = list(dict.fromkeys(text for own in texts for text in own if text not in vectors))
        vectors.update(zip(new, self._embedder.passages(new), strict=True))
        for (_, rows), own in zip(documents, texts, strict=True):
            field = rows["chunks"].schema.field("embedding")
            column = pa.array([vectors[text] for text in own], field.type)
            place = rows["chunks"].schema.get_field_index("embedding")
            rows["chunks"] = rows["chunks"].set_column(place, field, column)
        work = Work("embed", self._name, time.monotonic() - started)
        finished = [Finished.of(*document) for document in documents]
        return Harvest(harvest.ranges, finished, [*harvest.work, work])
