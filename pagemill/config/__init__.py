"""The one typed config behind YAML files, flags and Python keywords (docs/config.md)."""

from pagemill.config.chunking import AS_SEEN, Chunking, Visibility
from pagemill.config.loading import build_config, given_settings
from pagemill.config.settings import Config, Limits, Pipeline, Service
from pagemill.config.values import Ocr, Redo, Settings, StrPath

__all__ = [
    "AS_SEEN",
    "Chunking",
    "Config",
    "Limits",
    "Ocr",
    "Pipeline",
    "Redo",
    "Service",
    "Settings",
    "StrPath",
    "Visibility",
    "build_config",
    "given_settings",
]
