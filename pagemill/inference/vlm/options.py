"""The settings that an adapter reads."""

from pagemill.config.engine import EngineSettings
from pagemill.inference.vlm.adapter import Options


def options_of(settings: EngineSettings) -> Options:
    return Options(
        version=settings.version,
        mode=settings.page_mode,
        min_pixels=settings.min_pixels,
        max_pixels=settings.max_pixels,
        max_tokens=settings.max_tokens,
    )
