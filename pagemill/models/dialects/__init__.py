"""How each vision-language model is asked and understood. A new one is a file and a line here."""

import pkgutil

from pagemill.models.dialects.dialect import Dialect

DIALECTS = {
    "granite-docling": "pagemill.models.dialects.granite_docling:DIALECT",
}


def find_dialect(name: str) -> Dialect:
    """Imports no PIL, lxml or numpy: those wait for the first request."""
    dialect: Dialect = pkgutil.resolve_name(DIALECTS[name])
    return dialect
