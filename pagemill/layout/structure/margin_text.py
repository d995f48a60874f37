"""Tells what a line at the edge of a page says: a page number, an imprint, or a record's data."""

import re

_FOLIO = r"(?:(?:(?!PO)[A-Z]{1,2}|[IVX]{3}) ?[-–] ?[1-9]\d{0,2}|0?\d\d?|[1-9]\d{2,3}|[ivx]{1,5})"
_PAGE_BEFORE = r"(?i:page|seite|página|pagina|\bp\.|페이지)"
_PAGE_AFTER = r"(?:쪽|페이지|ページ|页|頁)"

PAGE_NUMBER = re.compile(
    rf"[-–—(\[|]? ?(?:{_PAGE_BEFORE} ?:? ?|第 ?)?{_FOLIO}"
    rf"(?: ?(?:of|/|von|de|sur) ?\d{{1,4}})? ?{_PAGE_AFTER}? ?[-–—)\]|]?"
)
FOLIO_AT_END = re.compile(r"^(?!(?:19|20)\d\d)\d{1,4}(?::\d+)?(?: |$)| (?!(?:19|20)\d\d)\d{1,4}$")
ROMAN = re.compile("[IVX]{1,5}")
PAGE_WORD = re.compile(rf"{_PAGE_BEFORE} ?:? ?\d+|\d+ ?{_PAGE_AFTER}")

# What a library or an archive prints on each copy.
STAMP = re.compile(
    r"(?i)(?:(?-i:Downloaded)|\b(?:content|article was) downloaded) (?:from|by|on|via|at)\b"
    r"|^arxiv:\S+ \[|\b(?:bio|med)rxiv preprint"
    r"|\bauthorized licensed use\b|\bauthor manuscript\b|\ball use subject to\b"
    r"|\belectronic copy available\b|\bfor personal use only\b|\bfirst published as\b"
    r"|\bdownload date\b|\bbrought to you by\b|\bheruntergeladen am\b"
    r"|\[(?:provider|download by)|\bIP ?: ?\d+\.\d+\.|다운로드 ?일시"
)
# What a publisher prints in the margins.
IMPRINT = re.compile(
    r"©|(?i:\bcopyright\b|\ball rights reserved\b|\bdoi\b|\b[ep]?-?issn\b|\bvol(?:ume|\.)? ?\d"
    r"|\bjournal\b|\bproceedings of\b|\bpreprint\b|\b(?:published|submitted) (?:as|by|to|in)\b)"
    r"|\bet al\b|\bpp\. ?\d|\((?:19|20)\d\d\),? \d|\b(?:19|20)\d\d[;,] ?\d+ ?[(:]"
    r"|\d ?[권巻卷]|학회지|논문지"
)
# A site's address, or the link that each page of a filing has.
LINK = re.compile(
    r"(?:https?://|www\.|file:///)\S+(?: \d+/\d+)?"
    r"|(?i:(?:back|return) to (?:the )?(?:contents|index)|table of contents)"
)

_NUMBER_SIGN = r"(?:\b(?:no|nr|n[°º]|num|number|nummer|id)\b\.?|[#№]|번호|番号|[编单]号|編號)"
_RECORD = (
    r"(?:\b(?:invoice|receipt|order|ticket|voucher|quotation|waybill|payslip|cheque|p\.?o\.?"
    r"|(?:delivery|credit|debit) note|packing (?:slip|list)|rechnung|lieferschein|bestellung"
    r"|facture|factura|fattura|commande|pedido)\b"
    r"|청구서|영수증|송장|계산서|견적서|주문서|발주서|명세서|전표|승차권|입장권|접수증|請求書|領収書|发票)"
)
_RECORD_NUMBER = re.compile(
    rf"(?i)(?:{_RECORD}|{_NUMBER_SIGN})[ :：.#]*(?:[a-z]{{1,5}}[-/]?)?\d|제 ?[\d-]+ ?호"
)
_RECORD_LABEL = re.compile(rf"(?i)(?:{_RECORD}|{_NUMBER_SIGN})[ :：.]*$|[:：]$")
_FIELD = re.compile(r"(?!(?i:appendix|annex|part) )[^\W\d_]+\.?(?: [^\W\d_]+\.?)? ?[:：=] ?[^/\s]")
_AMOUNT = re.compile(
    r"[$€£¥₩] ?\d|\d ?(?:[€£]|원|円|USD\b|EUR\b|KRW\b)|(?i:\b(?:sub)?total\b|합 ?계|총액).{0,20}\d"
)
_CONTACT = re.compile(
    r"(?i:\b(?:tel|telephone|phone|fax|iban|vat)\b|전화|팩스|계좌)\W{0,3}\w{0,2}[\d+(]|\w@\w+\.\w"
    r"|\+\d{1,3}[ -]\(?\d|\(\d{3}\) ?\d{3}-\d{4}|\b\d{2,3}-\d{3,4}-\d{4}\b|\b[A-Z]{2} \d{5}\b"
    r"|\b\d+ (?:[A-Z]\w+ ){1,3}(?:Street|Road|Avenue|Lane|Way|Drive|St|Rd|Ave)\b|[로길] \d+"
)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DATE = re.compile(
    rf"(?i)(?:[^\W\d]+,? ){{0,2}}(?:\d{{1,4}}(?:[-./년年월月] ?\d{{1,4}}){{2}}[.일日]?"
    rf"|\d\d?(?:st|nd|rd|th|\.)? [^\W\d]+\.?,? \d{{4}}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?)"
)
_UNIT = re.compile(
    r"(?i)(?:article|chapter|section|part|lesson|unit|day|week|question|exercise|problem|step|form"
    r"|exhibit|appendix|annex|schedule|room|item|case|sheet|lot|batch) (?:\d+[a-z]?|[ivx]+|[a-z])"
    r"|제? ?\d+ ?[조장과회차]"
)
_LETTER = re.compile(
    r"(?i)(?:dear \w|sehr geehrte|madame,|to whom it may|(?:yours )?(?:sincerely|faithfully)\b"
    r"|(?:kind|best) regards|(?:bill(?:ed)?|ship|sold) to\b|(?:to|from|attn|re|subject) ?:"
    r"|(?:amount|balance|total) due\b|수 ?신 ?[:： ]|拝啓)|.{0,30}귀[하중]$"
    rf"|(?:tax |세금 ?|거래 ?)?{_RECORD}(?:$|[ :#]+(?:{_NUMBER_SIGN}|\S*\d))"
)


def names_record(text: str) -> bool:
    """Whether it gives an invoice's, an order's or a form's number, and no journal's."""
    return bool(_RECORD_NUMBER.search(text)) and not IMPRINT.search(text)


def is_record_number(text: str, start: int) -> bool:
    """Whether the number at `start` is a record's, and not a page's that stands beside one."""
    records = _RECORD_NUMBER.finditer(text)
    return any(found.start() <= start and " " not in text[found.end() : start] for found in records)


def is_record_label(text: str) -> bool:
    """Whether it is a label such as `Invoice No.`, whose value stands apart from it."""
    return text.count(" ") < 3 and bool(_RECORD_LABEL.search(text))


def is_field(text: str) -> bool:
    """Whether it is a label with its value, or an amount."""
    return bool(_FIELD.match(text) or _AMOUNT.search(text)) and not (
        IMPRINT.search(text) or PAGE_WORD.match(text)
    )


def is_unit(text: str) -> bool:
    """Whether all of it is the name of a part, such as `Lesson 3`."""
    return bool(_UNIT.fullmatch(text))


def is_date_or_unit(text: str) -> bool:
    return bool(_DATE.fullmatch(text)) or is_unit(text)


def has_contact_details(text: str) -> bool:
    return bool(_CONTACT.search(text))


def opens_like_correspondence(text: str) -> bool:
    """Whether a line is one that only a letter, a memo or an invoice has."""
    return bool(_LETTER.match(text))
