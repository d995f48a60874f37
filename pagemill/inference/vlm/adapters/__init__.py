"""How each vision-language model is asked and understood. A new one is a file and a line here."""

import pkgutil

from pagemill.inference.vlm.adapter import Adapter

ADAPTERS = {
    "paddleocr-vl": "pagemill.inference.vlm.adapters.paddleocr_vl:ADAPTER",
    "hpd-parsing": "pagemill.inference.vlm.adapters.hpd_parsing:ADAPTER",
    "unlimited-ocr": "pagemill.inference.vlm.adapters.unlimited_ocr:ADAPTER",
    "chandra": "pagemill.inference.vlm.adapters.chandra:ADAPTER",
    "granite-docling": "pagemill.inference.vlm.adapters.granite_docling:ADAPTER",
}


def find_adapter(name: str) -> Adapter:
    """Imports no PIL, lxml or numpy: those wait for the first request."""
    adapter: Adapter = pkgutil.resolve_name(ADAPTERS[name])
    return adapter
