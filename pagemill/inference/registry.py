"""Finds and loads models. A new OCR model is listed here, and a new VLM in `vlm/models/`."""

import pkgutil
from typing import Final, Literal

from msgspec.structs import replace

from pagemill.config import Config, EngineSettings
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.engine import Engine, ModelSpec
from pagemill.inference.ocr.rapidocr import rapidocr_model
from pagemill.inference.vlm.backend_choice import adapter_model, check_settings, require_gpu_here
from pagemill.inference.vlm.backends.weights import current_revision
from pagemill.inference.vlm.models import ADAPTERS, find_adapter

MODELS = {
    "rapidocr": "pagemill.inference.ocr.rapidocr:MODEL",
    "tesseract": "pagemill.inference.ocr.tesseract.engine:MODEL",
}
RERANKER: Final = "reranker"

# Which of a config's models is meant: the embedder of that record, the reranker, or else OCR.
Role = EmbeddingRecord | Literal["reranker"] | None


def find_model(name: str) -> ModelSpec:
    """A registered name, or `module:attribute` for a model that lives outside this package."""
    if name in ADAPTERS:
        return adapter_model(find_adapter(name), None, EngineSettings())
    if name not in MODELS and ":" not in name:
        raise UsageError(f"unknown model `{name}`; choose from {', '.join([*MODELS, *ADAPTERS])}")
    try:
        model = pkgutil.resolve_name(MODELS.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"cannot import the model `{name}`: {describe(error)}") from None
    if not isinstance(model, ModelSpec):
        raise UsageError(f"`{name}` is not a model")
    return model


def configured_model(config: Config, role: Role = None) -> ModelSpec:
    """The model as the config makes it."""
    if role == RERANKER:
        from pagemill.inference.reranking.reranker import reranking_model  # late: it needs NumPy

        return reranking_model(config)
    if role:
        from pagemill.inference.embedding.embedder import embedding_model

        return embedding_model(config, role)
    if config.model in ADAPTERS:
        return adapter_model(find_adapter(config.model), config.endpoint, config.engine)
    if config.model == "rapidocr":
        return rapidocr_model(config.recognizer)
    return find_model(config.model)


def checked_model(config: Config, *, here: bool = False) -> ModelSpec:
    """Raises UsageError if the model cannot run; with `here`, if it cannot on this machine."""
    model = configured_model(config)
    if config.ocr == "off":
        return model
    if config.model in ADAPTERS:
        adapter = find_adapter(config.model)
        deployed = bool(config.serving.application) and not here
        check_settings(adapter, config.endpoint, config.engine, deployed=deployed)
        if here and model.gpu:
            require_gpu_here(config.model)
    elif config.endpoint:
        choices = ", ".join(ADAPTERS)
        raise UsageError(f"`{config.model}` takes no --endpoint; add --model with one of {choices}")
    if config.recognizer and config.model == "tesseract":
        raise UsageError("`tesseract` takes no `recognizer`; add --model rapidocr, which does")
    if model.check:
        model.check(config.lang)
    return model


def embedding_record(config: Config) -> EmbeddingRecord | None:
    """The embedding model of a run that has no OUT, if the run embeds."""
    if not config.embed:
        return None
    from pagemill.inference.embedding.embedder import load_embedder

    return load_embedder(config).record


def with_revision(config: Config) -> Config:
    """Names the commit that the hub's weights are at, so that a run uses one and can record it."""
    elsewhere = config.endpoint or config.serving.application
    if config.model not in ADAPTERS or config.ocr == "off" or elsewhere:
        return config
    revision = current_revision(find_adapter(config.model), config.engine)
    return replace(config, engine=replace(config.engine, revision=revision))


def engine_config(config: Config, role: Role = None) -> Config:
    """Returns a config with only the settings that the model's engine depends on."""
    if role == RERANKER:
        from pagemill.inference.reranking.reranker import DEFAULT_MODEL

        name = config.reranking.model or DEFAULT_MODEL
        return Config(name, reranking=config.reranking, workers=1)
    if role:
        return Config(role.name, embed_model=config.embed_model, embedding=config.embedding)
    own = Config(config.model, endpoint=config.endpoint, lang=config.lang, engine=config.engine)
    return replace(own, recognizer=config.recognizer)


def load_engine(config: Config, role: Role = None) -> Engine:
    try:
        model = configured_model(config, role)
        return model.load_for(config.lang) if model.load_for else model.load()
    except Exception as error:
        cause = error if isinstance(error, PagemillError) else describe(error)
        raise PagemillError(f"the model `{config.model}` did not load: {cause}") from None
