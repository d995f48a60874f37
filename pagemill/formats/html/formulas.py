"""Puts a formula's LaTeX in place of the MathML, glyphs or picture that draw it."""

import re

from turbohtml import Element, Node, Text

from pagemill.formats.html.dom import LATEX, attribute
from pagemill.formats.html.mathml import mathml_to_latex
from pagemill.formats.html.page import StyledPage

# KaTeX, MathJax and MediaWiki put a drawn copy beside the MathML, and hide one of the two.
_RENDERED = ".katex, mjx-container, .MathJax, .MathJax_SVG, .MathJax_CHTML, .mwe-math-element"
_DRAWN = "[class^=MathJax]"
_MATHML = r"math, m\:math, mml\:math"
_PICTURES = "img.math, img.latex, img.tex, .math > img, .math > p > img, img.equation_image"
_MARKED = ".math, .arithmatex, .mathjax, .math-container"
_DELIMITED = r"\\\((.+?)\\\)|\\\[(.+?)\\\]|\$\$(.+?)\$\$|(\\begin\{[a-z*]+\}.+\\end\{[a-z*]+\})"
_DOLLARS = r"|(?<![\\\w])\$(?!\s)([^$]+?)(?<![\s\\])\$(?!\d)"
_DOLLARS_SETTING = re.compile(r"""["']\$["']\s*,\s*(?:right\s*:\s*)?["']\$["']""")
_TYPESETTER = re.compile("mathjax|katex", re.IGNORECASE)
_DISPLAY_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)%.*\n")  # it would run on once the lines are joined


def rewrite_formulas(page: StyledPage) -> None:
    document = page.document
    for script in document.select("script[type^='math/tex']"):  # MathJax 2
        while isinstance(drawn := script.previous_sibling, Element) and drawn.matches(_DRAWN):
            drawn.extract()
        _put(script, script.text, "display" in attribute(script, "type"))
    for math in document.select(_MATHML):
        drawn = math.closest(_RENDERED) or math
        if drawn.parent:
            _put(drawn, _latex(math), attribute(math, "display") == "block", page)
    for picture in document.select(_PICTURES):
        if latex := attribute(picture, "alt"):
            _put(picture, latex.strip("$"), False, page)
    scripts = " ".join(script.html for script in document.select("script"))
    pattern = re.compile(_DELIMITED + _DOLLARS * bool(_DOLLARS_SETTING.search(scripts)), re.DOTALL)
    for element in document.select("body" if _TYPESETTER.search(scripts) else _MARKED):
        for text in [node for node in element.descendants if isinstance(node, Text)]:
            if "$" in text.data or "\\" in text.data:
                _split(text, pattern)


def _latex(math: Element) -> str:
    source = math.select_one("annotation[encoding*=tex i]:not([encoding*=text i])")
    if source:
        return source.text
    alt = attribute(math, "alttext")  # in books, it is often the formula as it is spoken
    return alt if "\\" in alt else mathml_to_latex(math)


def _formula(latex: str, is_display: bool) -> Element:
    latex = " ".join(_COMMENT.sub("\n", latex).split())
    if found := _DISPLAY_STYLE.fullmatch(latex):
        latex = found[1]
    formula = Element(LATEX, children=[Text(latex)])
    return Element("div", children=[formula]) if is_display else formula


def _put(old: Element, latex: str, is_display: bool, page: StyledPage | None = None) -> None:
    """With `page`, the formula is hidden if `old` is."""
    new = _formula(latex, is_display)
    old.replace_with(new)
    if page and old in page.declarations:
        page.declarations[new] = page.declarations[old]


def _split(text: Text, pattern: re.Pattern[str]) -> None:
    parent = text.parent
    if not isinstance(parent, Element) or parent.closest(
        f"script, style, pre, code, textarea, {LATEX}"
    ):
        return
    nodes: list[Node] = []
    data, done = text.data, 0
    for found in pattern.finditer(data):
        is_display = found.lastindex in (2, 3, 4)
        nodes += [
            Text(data[done : found.start()]),
            _formula(found[found.lastindex or 0], is_display),
        ]
        done = found.end()
    if nodes:
        text.replace_with(*nodes, Text(data[done:]))
