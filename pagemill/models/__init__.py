"""The models that read regions. A new one is one file and one line, in MODELS or in DIALECTS."""

import pkgutil

from msgspec.structs import replace

from pagemill.config import Config
from pagemill.config.engine import EngineSettings
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.models.dialects import DIALECTS, find_dialect
from pagemill.models.engines.choice import check_settings, dialect_model, require_gpu_here
from pagemill.models.engines.weights import current_revision
from pagemill.models.model import Engine, Model

MODELS = {
    "rapidocr": "pagemill.models.rapidocr:MODEL",
    "tesseract": "pagemill.models.tesseract:MODEL",
}


def find_model(name: str) -> Model:
    """A registered name, or `module:attribute` for a model that lives outside this package."""
    if name in DIALECTS:
        return dialect_model(find_dialect(name), None, EngineSettings())
    if name not in MODELS and ":" not in name:
        raise UsageError(f"unknown model `{name}`; choose from {', '.join([*MODELS, *DIALECTS])}")
    try:
        model = pkgutil.resolve_name(MODELS.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"cannot import the model `{name}`: {describe(error)}") from None
    if not isinstance(model, Model):
        raise UsageError(f"`{name}` is not a model")
    return model


def configured_model(config: Config) -> Model:
    """As `endpoint` and the `engine` section make it."""
    if config.model in DIALECTS:
        return dialect_model(find_dialect(config.model), config.endpoint, config.engine)
    return find_model(config.model)


def checked_model(config: Config, *, here: bool = False) -> Model:
    """Stops a run before it starts if its model cannot run. `here`: it has only this machine."""
    model = configured_model(config)
    if config.ocr == "off":
        return model
    if config.model in DIALECTS:
        dialect = find_dialect(config.model)
        deployed = bool(config.serving.application) and not here
        check_settings(dialect, config.endpoint, config.engine, deployed=deployed)
        if here and model.gpu:
            require_gpu_here(config.model)
    elif config.endpoint:
        choices = ", ".join(DIALECTS)
        raise UsageError(f"`{config.model}` takes no --endpoint; add --model with one of {choices}")
    if model.check:
        model.check(config.lang)
    return model


def with_revision(config: Config) -> Config:
    """Names the commit that the hub's weights are at, so that a run uses one and can record it."""
    elsewhere = config.endpoint or config.serving.application
    if config.model not in DIALECTS or config.ocr == "off" or elsewhere:
        return config
    revision = current_revision(find_dialect(config.model), config.engine)
    return replace(config, engine=replace(config.engine, revision=revision))


def engine_config(config: Config) -> Config:
    """All that an engine depends on."""
    return Config(
        model=config.model, endpoint=config.endpoint, lang=config.lang, engine=config.engine
    )


def load_engine(config: Config) -> Engine:
    try:
        model = configured_model(config)
        return model.load_for(config.lang) if model.load_for else model.load()
    except Exception as error:
        cause = error if isinstance(error, PagemillError) else describe(error)
        raise PagemillError(f"the model `{config.model}` did not load: {cause}") from None
