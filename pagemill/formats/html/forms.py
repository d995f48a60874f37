"""Reads what a form's fields show."""

from turbohtml import Element

from pagemill.formats.html.dom import attribute, words_of

FIELDS = {"input", "select"}
_BOXES = {"checkbox": "☐☑", "radio": "○◉"}
_NO_VALUE = {"hidden", "password", "file", "image", "submit", "reset", "button", "color", "range"}


def field_text(field: Element) -> str:
    if field.tag == "select":
        chosen = field.select("option[selected]")
        if "multiple" not in field.attrs:
            chosen = chosen[-1:] or field.select("option")[:1]
        return f" {', '.join(map(words_of, chosen))} "
    type = attribute(field, "type").lower()
    if type in _BOXES:
        return f" {_BOXES[type]['checked' in field.attrs]} "
    return "" if type in _NO_VALUE else f" {attribute(field, 'value')} "
