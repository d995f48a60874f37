"""One adapter for each vision-language model. A new model is a file here and a line below."""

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
    """Imports a model's adapter, but not PIL, lxml or numpy, which wait for a request."""
    adapter: Adapter = pkgutil.resolve_name(ADAPTERS[name])
    return adapter
