"""The one typed config behind YAML files, flags and Python keywords (docs/config.md)."""

from pagemill.config.loader import build_config, given_settings
from pagemill.config.settings import (
    AS_SEEN,
    Chunking,
    Config,
    Embedding,
    EngineSettings,
    Limits,
    Ocr,
    Pipeline,
    Redo,
    Service,
    Settings,
    StrPath,
    Visibility,
)
