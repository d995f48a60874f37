"""Checks that this machine's Tesseract reads the languages, and says what to install if not."""

import subprocess
from collections.abc import Sequence

from pagemill.errors import UsageError

# Where Tesseract's name for a language is not its ISO 639-2 code.
_NAMES = {"zh": "chi_sim", "zh-Hant": "chi_tra", "nb": "nor", "sr-Latn": "srp_latn"}


def data_names(languages: Sequence[str]) -> list[str]:
    from langcodes import Language

    return [_NAMES.get(code) or Language.get(code).to_alpha3() for code in languages or ["en"]]


def installed_names() -> list[str] | None:
    """Returns the names of Tesseract's installed languages, or None if it is missing."""
    try:
        listed = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True)
    except OSError:
        return None
    return listed.stdout.splitlines()[1:]


def check_installed(languages: Sequence[str]) -> None:
    installed = installed_names()
    if missing := [name for name in data_names(languages) if name not in (installed or ())]:
        packages = " ".join(f"tesseract-ocr-{name.replace('_', '-')}" for name in missing)
        problem = "is not installed" if installed is None else f"lacks {', '.join(missing)}"
        raise UsageError(
            f"reading {', '.join(languages or ['en'])} with `tesseract`, which {problem}: "
            f"run `apt install {packages}`, `brew install tesseract-lang` "
            "or `conda install -c conda-forge tesseract`"
        )
