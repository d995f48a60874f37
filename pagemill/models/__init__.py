"""The models that read regions. A new one is one file and one line in MODELS."""

import pkgutil

from pagemill.errors import PagemillError, UsageError, describe
from pagemill.models.model import Engine, Model

MODELS = {
    "rapidocr": "pagemill.models.rapidocr:MODEL",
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


def load_engine(name: str) -> Engine:
    try:
        return find_model(name).load()
    except Exception as error:
        raise PagemillError(f"the model `{name}` did not load: {describe(error)}") from None
