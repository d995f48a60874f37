"""The models that read regions. A new one is one file and one line in MODELS."""

import pkgutil
from collections.abc import Sequence

from pagemill.config import Config
from pagemill.errors import PagemillError, UsageError, describe
from pagemill.models.model import Engine, Model

MODELS = {
    "rapidocr": "pagemill.models.rapidocr:MODEL",
    "tesseract": "pagemill.models.tesseract:MODEL",
}


def find_model(name: str) -> Model:
    """A registered name, or `module:attribute` for a model that lives outside this package."""
    if name not in MODELS and ":" not in name:
        raise UsageError(f"unknown model `{name}`; choose from {', '.join(MODELS)}")
    try:
        model = pkgutil.resolve_name(MODELS.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"cannot import the model `{name}`: {describe(error)}") from None
    if not isinstance(model, Model):
        raise UsageError(f"`{name}` is not a model")
    return model


def checked_model(config: Config) -> Model:
    """Stops a run before it starts if its model cannot read `lang`, or is not installed."""
    model = find_model(config.model)
    if model.check and config.ocr != "off":
        model.check(config.lang)
    return model


def load_engine(name: str, languages: Sequence[str] = ()) -> Engine:
    try:
        model = find_model(name)
        return model.load_for(languages) if model.load_for else model.load()
    except Exception as error:
        raise PagemillError(f"the model `{name}` did not load: {describe(error)}") from None
