"""Language codes as people type them, and the script that each language is written in."""

import re
from collections.abc import Iterable

from pagemill.errors import UsageError

DEFAULT_MODEL_SCRIPTS = frozenset({"Latn", "Hans", "Hant", "Jpan"})
# Latin, but the default model lacks or garbles common letters of theirs, and Tesseract has them.
OTHER_LETTERS = frozenset({"vi", "yo", "az"})
# Countries' and Tesseract's names for languages, which are common slips. `kr` is Kanuri.
_ALIASES = {"kr": "ko", "jp": "ja", "cn": "zh", "chi_sim": "zh", "chi_tra": "zh-Hant"}


def language_codes(typed: str | Iterable[object]) -> tuple[str, ...]:
    """Returns ISO 639-1 codes where they exist, with a script only if it is not the usual one."""
    text = typed if isinstance(typed, str) else ",".join(map(str, typed))
    return tuple(dict.fromkeys(map(_code, re.findall(r"""[^\s,;+\[\]'"]+""", text))))


def _code(typed: str) -> str:
    from langcodes import Language

    try:
        language = Language.get(_ALIASES.get(typed.lower(), typed)).prefer_macrolanguage()
    except ValueError:
        language = Language.make()
    code = language.language
    if not code or not language.is_valid():
        raise UsageError(f"`{typed}` is no language code; `lang` takes codes such as ko,en")
    script = language.maximize().script
    return code if script == script_of(code) else f"{code}-{script}"


def script_of(code: str) -> str:
    """Returns the ISO 15924 code of a language's script."""
    from langcodes import Language

    return Language.get(code).maximize().script or "Latn"


def beyond_default_model(codes: Iterable[str]) -> list[str]:
    return [
        code
        for code in codes
        if script_of(code) not in DEFAULT_MODEL_SCRIPTS or code in OTHER_LETTERS
    ]
