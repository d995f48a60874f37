"""Restores what Word, Excel and LibreOffice write in their own ways when they save a web page."""

import re

from lxml import etree
from turbohtml import Comment, Element, Node, Text

from pagemill.formats.html.dom import COMMENT, HEADINGS, ITEM, LATEX, attribute, words_of
from pagemill.formats.html.page import StyledPage
from pagemill.formats.ooxml.equations import to_latex
from pagemill.formats.ooxml.xml import parse_xml

_MARKS = "[class^=Mso], [style*=mso-], meta[name=ProgId], meta[name=generator i][content*=office i]"
_LEVEL = re.compile(r"\blevel([1-9])")
# A filtered page has no `mso-list`: a number or a bullet is followed by spaces in tiny type.
_TAB = "span[style^='font:7.0pt'], span[style^='font:\\a 7.0pt']"
_NUMBER = re.compile(r"(?!.$)(?=.*\w).{2,24}|[\d①-⓿㉠-㉻가-힣Ⅰ-ⅻ]")
_CITING = {*HEADINGS, ITEM, "p", "ul", "ol", "dl", "table"}
_EQUATION = "[if gte msEquation"
_NOT_OMML = re.compile(r"\A[^>]*>|<!\[endif\]|</?(?!m:)[a-z][^<>]*>")
_RUN = re.compile(r"<m:r>(<m:rPr>.*?</m:rPr>)?([^<]*)</m:r>", re.DOTALL)
# Excel hides the end of a value that is too long for its cell.
_CUT_OFF = "html:has(meta[content='Excel.Sheet']) td span[style='display:none']"
_KINDS = {"p.MsoTitle, p.title": "h1", "p.MsoCaption": "figcaption"}


def is_from_office(page: StyledPage) -> bool:
    return page.document.select_one(_MARKS) is not None


def rewrite_office_markup(page: StyledPage) -> None:
    document = page.document
    document.remove(".msoDel, del[datetime][cite^=mailto], a.msocomoff")  # tracked deletions
    for span in document.select(_CUT_OFF):
        page.show(span)
    for node in [node for node in document.descendants if isinstance(node, Comment)]:
        if node.data.startswith(_EQUATION):
            _restore_equation(node)
    for selector, tag in _KINDS.items():
        for element in document.select(selector):
            element.tag = tag
    for element in document.select(", ".join(["p", *HEADINGS])):
        _restore_item(element, page)
    for anchor in document.select("a.msocomanchor"):
        name = attribute(anchor, "id").replace("_anchor_", "_com_")
        comment = document.find("div", attrs={"id": name})
        if comment and (cited := outermost_block(anchor)) and comment not in cited.ancestors:
            comment.tag = COMMENT
            page.show(comment)
            cited.insert_after(comment)
        anchor.extract()


def outermost_block(element: Element) -> Element | None:
    """The paragraph, list or table that a note on the element follows."""
    found = None
    for ancestor in element.ancestors:
        if isinstance(ancestor, Element) and ancestor.tag in _CITING:
            found = ancestor
    return found


def _restore_equation(comment: Comment) -> None:
    """Word keeps an equation in a comment, and shows a picture of it."""
    markup = _RUN.sub(r"<m:r>\1<m:t>\2</m:t></m:r>", _NOT_OMML.sub("", comment.data))
    try:
        root = parse_xml(f'<e xmlns:m="m">{markup.replace("&nbsp;", " ")}</e>'.encode())
    except etree.XMLSyntaxError:
        return
    if not (latex := " ".join(" ".join(map(to_latex, root)).split())):
        return
    after = list(comment.next_siblings)
    marks = [node.data if isinstance(node, Comment) else "" for node in after]
    if marks[:1] == ["[if !msEquation]"] and "[endif]" in marks:
        for node in after[: marks.index("[endif]")]:
            node.extract()
    comment.replace_with(Element(LATEX, children=[Text(latex)]))


def _restore_item(paragraph: Element, page: StyledPage) -> None:
    if not (nodes := _marker_nodes(paragraph)):
        return
    marker = " ".join("".join(node.text for node in nodes).split())
    is_symbol = any(
        re.search("symbol|dings", node.html, re.I) for node in nodes if isinstance(node, Element)
    )
    for node in nodes:
        node.extract()
    is_number = _NUMBER.fullmatch(marker) and not (is_symbol and len(marker) == 1)
    paragraph.attrs["label"] = marker if is_number else ""
    if paragraph.tag == "p":
        level = _LEVEL.search(page.css(paragraph, "mso-list"))
        paragraph.tag, paragraph.attrs["level"] = ITEM, level[1] if level else "1"


def _marker_nodes(paragraph: Element) -> list[Node]:
    """The nodes that spell out the paragraph's automatic number or bullet."""
    for node in paragraph.descendants:
        if isinstance(node, Text) and node.data.strip():
            break
        if isinstance(node, Comment) and node.data == "[if !supportLists]":
            nodes = list(node.next_siblings)
            ends = (n for n, each in enumerate(nodes) if isinstance(each, Comment))
            return nodes[: next(ends, 0)]
    if marker := paragraph.select_one(
        "[style*='mso-list:Ignore' i], [style*='mso-list: Ignore' i]"
    ):
        return [marker]
    tabs = [tab for tab in paragraph.select(_TAB) if not words_of(tab)]
    if not tabs:
        return []
    before: list[Node] = []
    for node in paragraph.descendants:
        if node == tabs[-1]:
            break
        before += [node] if isinstance(node, Text) else []
    return before if len("".join(node.text for node in before).split()) in (1, 2) else []
