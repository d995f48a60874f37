"""Checks that this machine's Tesseract reads the languages, and says what to install if not."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pagemill.errors import UsageError

# Where Tesseract's name for a language is not its ISO 639-2 code.
_NAMES = {"zh": "chi_sim", "zh-Hant": "chi_tra", "nb": "nor", "sr-Latn": "srp_latn"}
# For each of Linux's package managers, its command and how a language's package begins.
_INSTALLERS = {
    "apt": ("apt install", "tesseract-ocr-"),
    "dnf": ("dnf install tesseract", "tesseract-langpack-"),
    "pacman": ("pacman -S tesseract", "tesseract-data-"),
    "apk": ("apk add tesseract-ocr", "tesseract-ocr-data-"),
}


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
        problem = "is not installed" if installed is None else f"lacks {', '.join(missing)}"
        raise UsageError(
            f"reading {', '.join(languages or ['en'])} with `tesseract`, which {problem}: "
            f"run `{install_command(missing)}`"
        )


def install_command(names: Sequence[str]) -> str:
    """Returns the command that installs Tesseract with these languages on this machine."""
    for manager, (command, package) in _INSTALLERS.items():
        if Path("/usr/bin", manager).exists() or Path("/sbin", manager).exists():
            own = [name.replace("_", "-") if manager == "apt" else name for name in names]
            return " ".join([command, *(package + name for name in own)])
    if sys.platform == "darwin":
        return "brew install tesseract-lang"
    return "conda install -c conda-forge tesseract"
