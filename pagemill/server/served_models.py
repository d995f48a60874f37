"""A server's models as Ray Serve applications."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial

from pagemill.config import Config
from pagemill.errors import PagemillError, describe
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.engine import Engine, Faults, Inputs, Result
from pagemill.inference.registry import checked_model, configured_model, embedding_record
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.models import SearchModels
from pagemill.runners.ray_cluster.connection import connected, will_start_cluster
from pagemill.runners.ray_cluster.environment import quiet_ray
from pagemill.runners.ray_data.pools import with_max_replicas
from pagemill.runners.ray_serve.client import ModelClient, is_running, model_applications
from pagemill.runners.ray_serve.search_models import served_search_models
from pagemill.runners.ray_serve.sizing import most_replicas
from pagemill.server.scheduler import Scheduler
from pagemill.server.upload_models import UploadModels
from pagemill.stages.context import RunSpec
from pagemill.stages.pipeline import EMBED, RECOGNIZE


@contextmanager
def models_on_ray(config: Config, name: str, say: Callable[[str], None]) -> Iterator[UploadModels]:
    """Joins or starts a cluster, and deploys the models there under `name`."""
    checked_model(config, here=will_start_cluster())
    with quiet_ray(), connected():
        spec = RunSpec(with_max_replicas(config), embedding_record(config))
        with model_applications(spec, name) as applications:
            if shared := applications.get(RECOGNIZE.name):
                say(f"model      {config.model}; jobs share it by serving.application={shared}")
            yield served_models(spec, applications)


@contextmanager
def search_models_on_ray(corpus: Corpus, name: str) -> Iterator[SearchModels]:
    record = corpus.current().embedding
    with quiet_ray(), connected(), served_search_models(corpus.config, record, name) as models:
        yield models


def served_models(spec: RunSpec, applications: Mapping[str, str]) -> UploadModels:
    """`applications` has the Serve application of each stage that has one."""
    ocr = _LazyClient(applications.get(RECOGNIZE.name, ""), spec.config, None)
    name = applications.get(EMBED.name)
    embedder = _LazyClient(name, spec.config, spec.embedding) if name else None
    window = most_replicas(spec.config) * configured_model(spec.config).slots
    scheduler = Scheduler(spec, ocr, window, embedder)
    return UploadModels(scheduler, ocr, [], lambda: all(map(is_running, applications.values())))


class _LazyClient(Engine):
    """Finds its application on first use. Its errors are the server's, and never a request's."""

    def __init__(self, application: str, config: Config, embedding: EmbeddingRecord | None) -> None:
        self._client = cache(partial(ModelClient, application, config, embedding))

    async def infer(self, task: str, inputs: Inputs, faults: Faults = ()) -> list[Result]:
        try:
            return await self._client().infer(task, inputs, faults)
        except Exception as wrapped:
            error = getattr(wrapped, "cause", wrapped)  # as the replica raised it
            cause = str(error) if isinstance(error, PagemillError) else describe(error)
            raise PagemillError(cause) from None
