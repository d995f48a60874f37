"""How each vision-language model is asked and understood. A new one is a file and a line here."""

import pkgutil

from pagemill.models.dialects.dialect import Dialect

DIALECTS = {
    "paddleocr-vl": "pagemill.models.dialects.paddleocr_vl:DIALECT",
    "hpd-parsing": "pagemill.models.dialects.hpd_parsing:DIALECT",
    "unlimited-ocr": "pagemill.models.dialects.unlimited_ocr:DIALECT",
    "chandra": "pagemill.models.dialects.chandra:DIALECT",
    "granite-docling": "pagemill.models.dialects.granite_docling:DIALECT",
}


def find_dialect(name: str) -> Dialect:
    """Imports no PIL, lxml or numpy: those wait for the first request."""
    dialect: Dialect = pkgutil.resolve_name(DIALECTS[name])
    return dialect
