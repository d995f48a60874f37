"""How each vision-language model is asked and understood. A new one is a file and a line here."""

import pkgutil

from pagemill.inference.vlm.adapter import Adapter

ADAPTERS = {
    "paddleocr-vl": "pagemill.inference.vlm.models.paddleocr_vl:ADAPTER",
    "hpd-parsing": "pagemill.inference.vlm.models.hpd_parsing:ADAPTER",
    "unlimited-ocr": "pagemill.inference.vlm.models.unlimited_ocr:ADAPTER",
    "chandra": "pagemill.inference.vlm.models.chandra:ADAPTER",
    "granite-docling": "pagemill.inference.vlm.models.granite_docling:ADAPTER",
}


def find_adapter(name: str) -> Adapter:
    """Imports no PIL, lxml or numpy: those wait for the first request."""
    adapter: Adapter = pkgutil.resolve_name(ADAPTERS[name])
    return adapter
