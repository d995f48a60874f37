"""The one typed config behind YAML files, flags and Python keywords (docs/config.md)."""

from pagemill.config.chunking import AS_SEEN, Chunking, Visibility
from pagemill.config.embedding import Embedding, Reranking
from pagemill.config.loader import build_config, given_settings
from pagemill.config.pipeline import Pipeline, Serving
from pagemill.config.service import Service
from pagemill.config.settings import Config, EngineSettings, Limits, Ocr, Redo, Settings, StrPath
from pagemill.config.watch import Watching
