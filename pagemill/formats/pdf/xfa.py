"""Tells a dynamic XFA form, whose content is not in its pages and is not read."""

import re

import pymupdf
from pymupdf import mupdf

from pagemill.errors import Code, Failure

COVER_CHARACTERS = 1500  # on a page; Adobe's notice has 700

_ASKS_FOR_ADOBE = re.compile(r"Adobe\W+(?:Acrobat\W+)?Reader|adobe\.com/go/", re.I)
_ASKS_TO_WAIT = re.compile(r"\W*(?:Please wait|Bitte warten|Veuillez patienter|Espere)", re.I)
_DYNAMIC_FORM = (
    "it is a dynamic XFA form, whose content is not in its pages and is not read; "
    "print it to a PDF from Adobe Reader"
)


def omitted_on(page: pymupdf.Page) -> Failure | None:
    """The first page has the failure of the whole form."""
    catalog = mupdf.pdf_dict_gets(mupdf.pdf_trailer(pymupdf._as_pdf_document(page.parent)), "Root")
    is_dynamic = page.number == 0 and _is_dynamic_form(catalog, page)
    return Failure(Code.UNSUPPORTED, _DYNAMIC_FORM) if is_dynamic else None


def _is_dynamic_form(catalog: mupdf.PdfObj, first: pymupdf.Page) -> bool:
    """Whether it is a dynamic XFA form. A static one has its content in its pages as well."""
    if mupdf.pdf_is_null(mupdf.pdf_resolve_indirect(mupdf.pdf_dict_getp(catalog, "AcroForm/XFA"))):
        return False
    if mupdf.pdf_to_bool(mupdf.pdf_dict_gets(catalog, "NeedsRendering")):
        return True
    fields = mupdf.pdf_array_len(mupdf.pdf_dict_getp(catalog, "AcroForm/Fields"))
    document, text = first.parent, first.get_text()
    asks, waits = bool(_ASKS_FOR_ADOBE.search(text)), bool(_ASKS_TO_WAIT.match(text))
    if document.page_count == 1:
        return not fields or asks or waits
    if fields:  # a static form may well say where to get Adobe Reader
        return asks and waits
    is_notice = asks or waits or text == document[1].get_text()
    return is_notice and len(text) < COVER_CHARACTERS
