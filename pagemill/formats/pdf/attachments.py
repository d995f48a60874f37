"""Reports what a PDF holds beside its pages and is not read: attached files and XFA forms."""

import re
from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from pagemill.document import clean_text
from pagemill.errors import Code, Failure

FILES_NAMED = 3  # in a message
NAME_CHARACTERS = 80
COVER_CHARACTERS = 1500  # on a page; Adobe's notice has 700

# By `AFRelationship`: the pages in another form, or what they were made from.
_TWINS = ("Alternative", "Source", "FormData", "Schema")
# For programs, as an invoice's XML or a printer's settings; or with no text, as a film.
_NO_PROSE = re.compile(
    r"\.(?:xml|xsd|xslt?|xmp|json|rdf|x?fdf|joboptions|jdf|icc|icm|css|js|mml|tex|bib|ttf|otf"
    r"|p7[sbc]|cer|crt|crl|pem|tsr|sig|c2pa|mp[34]|wav|mov|avi|wmv|flv|swf|u3d|prc)$|mathml",
    re.I,
)
_ASKS_FOR_ADOBE = re.compile(r"Adobe\W+(?:Acrobat\W+)?Reader|adobe\.com/go/", re.I)
_ASKS_TO_WAIT = re.compile(r"\W*(?:Please wait|Bitte warten|Veuillez patienter|Espere)", re.I)
_DYNAMIC_FORM = (
    "it is a dynamic XFA form, whose content is not in its pages and is not read; "
    "print it to a PDF from Adobe Reader"
)


def omitted_on(page: pymupdf.Page) -> Failure | None:
    """The failure for a page's unread attachments. The first page has the whole file's too."""
    pdf = pymupdf._as_pdf_document(page.parent)
    catalog = mupdf.pdf_dict_gets(mupdf.pdf_trailer(pdf), "Root")
    files = list(_pinned(page))
    if page.number == 0:
        if _is_dynamic_form(catalog, page):
            return Failure(Code.UNSUPPORTED, _DYNAMIC_FORM)
        tree = mupdf.pdf_load_name_tree(pdf, mupdf.PDF_ENUM_NAME_EmbeddedFiles)
        files += [mupdf.pdf_dict_get_val(tree, n) for n in range(mupdf.pdf_dict_len(tree))]
        if files and mupdf.pdf_is_dict(mupdf.pdf_dict_gets(catalog, "Collection")):
            return _unread("it is a PDF portfolio, and only its cover is read, not", files)
        files += _items(mupdf.pdf_dict_gets(catalog, "AF"))
    lost = list(filter(_adds_content, files))
    return _unread("its attached files are not read:", lost) if lost else None


def _unread(cause: str, files: list[mupdf.PdfObj]) -> Failure:
    names = list(dict.fromkeys(_name(file)[-NAME_CHARACTERS:] for file in files))
    more = f" and {len(names) - FILES_NAMED} more" if len(names) > FILES_NAMED else ""
    remedy = "save them as files of their own, as `pdfdetach -saveall FILE` does"
    return Failure(Code.UNSUPPORTED, f"{cause} {', '.join(names[:FILES_NAMED])}{more}; {remedy}")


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


def _pinned(page: pymupdf.Page) -> Iterator[mupdf.PdfObj]:
    for annotation in _items(mupdf.pdf_dict_gets(pymupdf._as_pdf_page(page).obj(), "Annots")):
        if mupdf.pdf_to_name(mupdf.pdf_dict_gets(annotation, "Subtype")) == "FileAttachment":
            yield mupdf.pdf_dict_gets(annotation, "FS")


def _adds_content(file: mupdf.PdfObj) -> bool:
    relation = mupdf.pdf_to_name(mupdf.pdf_dict_gets(file, "AFRelationship"))
    embedded = mupdf.pdf_is_dict(mupdf.pdf_dict_gets(file, "EF"))
    is_for_programs = relation == "C2PA_Manifest" or _NO_PROSE.search(_name(file))
    return bool(embedded) and not (relation in _TWINS or is_for_programs)


def _name(file: mupdf.PdfObj) -> str:
    names = (mupdf.pdf_to_text_string(mupdf.pdf_dict_gets(file, key)) for key in ("UF", "F"))
    return " ".join(clean_text(next(filter(None, names), "")).split()) or "one with no name"


def _items(array: mupdf.PdfObj) -> list[mupdf.PdfObj]:
    return [mupdf.pdf_array_get(array, n) for n in range(mupdf.pdf_array_len(array))]
