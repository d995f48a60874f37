"""Salvages the text of a block whose markup is broken."""

import re
from contextlib import suppress

from pagemill.document import Block, Kind, PageBox
from pagemill.inference.vlm.replies.blocks import text_blocks
from pagemill.inference.vlm.replies.faults import BadReplyError
from pagemill.inference.vlm.replies.labels import KINDS, labelled_blocks
from pagemill.inference.vlm.replies.markdown import inline

_TABLE_TAG = re.compile(r"</?t(?:able|head|body|foot|[rdh])\b[^<>]*>")
_TABLE_OPENS = re.compile(r"<t(?:able|[rdh])\b")
_CUT_TAG = re.compile(r"</?(?:t[a-z]*(?: [^<>]*)?)?$")
_ROW_EDGE = re.compile(r"</?tr\b[^<>]*>")
_CELL_OPENS = re.compile(r"<(t[dh])\b([^<>]*)>")
_SPAN = re.compile(r"""(?:row|col)span\s*=\s*(["']?)[0-9]{1,2}\1(?!\S)""")
_CAPTION = re.compile(r"<caption>([^<>]*)</caption>")
_WHOLE_ROWS = re.compile(r"</(?:tr|tbody|tfoot)>\s*$")
_DELIMITER = re.compile(r"\$\$|(?<!\\)\\[\[\]()]")
_UNFINISHED = re.compile(r"(?:[-+=<>^_&/(\[]|\\[a-zA-Z]*)\s*$")


def is_cut_short(label: str, text: str) -> bool:
    """Tells whether markup that does not parse has lost more than a closing mark."""
    if KINDS.get(label) is Kind.FORMULA:
        pairs = (
            (r"(?<!\\)\{", r"(?<!\\)\}"),
            (r"\\begin\b", r"\\end\b"),
            (r"\\left\b", r"\\right\b"),
        )
        still_open = any(len(re.findall(a, text)) > len(re.findall(b, text)) for a, b in pairs)
        return still_open or bool(_UNFINISHED.search(text))
    if not _TABLE_OPENS.search(text) or _WHOLE_ROWS.search(text):
        return False
    return _TABLE_TAG.findall(text)[-1:] != ["</table>"]


def repaired_blocks(label: str, text: str, place: PageBox) -> list[Block]:
    """Keeps all the words of markup that does not parse, in their structure if possible."""
    if KINDS.get(label) is Kind.FORMULA:
        return text_blocks(Kind.FORMULA, _DELIMITER.sub(" ", text), place)
    text = _CUT_TAG.sub("", text)
    with suppress(BadReplyError):
        return labelled_blocks(label, _with_whole_table(text), place)
    plain = _TABLE_TAG.sub(" ", _ROW_EDGE.sub("\n", text))
    return text_blocks(Kind.PARAGRAPH, inline(plain), place)


def _with_whole_table(text: str) -> str:
    """Rebuilds a table from the opening tags of its rows and cells alone."""
    if not (tags := list(_TABLE_TAG.finditer(text))):
        return text
    start, end = tags[0].start(), tags[-1].end() if tags[-1][0] == "</table>" else len(text)
    table = text[start:end]
    captions = "".join(found[0] for found in _CAPTION.finditer(table))
    rows = filter(None, map(_whole_cells, _ROW_EDGE.split(_CAPTION.sub("", table))))
    whole = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"{text[:start]}<table>{captions}{whole}</table>{text[end:]}"


def _whole_cells(row: str) -> str:
    loose, *rest = _CELL_OPENS.split(row)
    cells = [("td", "", loose)] if _TABLE_TAG.sub("", loose).strip() else []
    cells += zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    return "".join(
        f"<{tag} {' '.join(span[0] for span in _SPAN.finditer(attributes))}>"
        f"{_TABLE_TAG.sub(' ', content)}</{tag}>"
        for tag, attributes, content in cells
    )
