"""The settings that a dialect reads."""

from pagemill.config.engine import EngineSettings
from pagemill.models.dialects.dialect import Options


def options_of(settings: EngineSettings) -> Options:
    return Options(
        version=settings.version,
        mode=settings.page_mode,
        min_pixels=settings.min_pixels,
        max_pixels=settings.max_pixels,
        max_tokens=settings.max_tokens,
    )
