"""Converts MathML to LaTeX. An unknown element gives only its content."""

import re

from lxml.builder import E
from turbohtml import Element

from pagemill.document import printable
from pagemill.formats.html.dom import attribute, child_elements, words_of
from pagemill.formats.ooxml.equations import ALPHABETS, concatenate, to_latex

DEEPEST = 100  # elements; what lies deeper gives only its symbols

_TEMPLATES = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munderover": r"\overset{{{2}}}{{\underset{{{1}}}{{{0}}}}}",
}
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^"}
_LIMITS = {"munder": "_", "mover": "^", "munderover": "_^"}
_ACCENTS = {
    **dict.fromkeys("^ˆ\u0302", "hat"),
    **dict.fromkeys("~˜\u0303", "tilde"),
    **dict.fromkeys("¯‾―\u0304\u0305", "overline"),
    **dict.fromkeys("→\u20d7", "vec"),
    **{"˙": "dot", "¨": "ddot", "⏞": "overbrace", "⏟": "underbrace", "_": "underline"},
}
_ALPHABETS = ALPHABETS | {"bold": "mathbf"}
_TAKES_LIMITS = re.compile(r"\\(?:sum|(?:co)?prod|[io]*int|big\w+|lim|max|min|\w+brace\{.*)")
_ATOM = re.compile(r".|\d+|\\[A-Za-z]+")


def mathml_to_latex(element: Element, depth: int = 0) -> str:
    tag, children = element.tag.rpartition(":")[2], child_elements(element)
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not children or tag in ("mi", "mn", "mo", "mtext", "ms") or depth > DEEPEST:
        return _token(element, tag)
    parts = [mathml_to_latex(child, depth + 1) for child in children]
    if tag in ("mover", "munder") and (accent := _ACCENTS.get(words_of(children[-1]))):
        return rf"\{accent}{{{parts[0]}}}"
    signs = _LIMITS.get(tag) if _TAKES_LIMITS.fullmatch(parts[0]) else None
    if (signs := signs or _SCRIPTS.get(tag)) and len(parts) == len(signs) + 1:
        base = parts[0] if _ATOM.fullmatch(parts[0]) else f"{{{parts[0]}}}"
        return base + "".join(f"{s}{{{part}}}" for s, part in zip(signs, parts[1:], strict=True))
    if tag in _TEMPLATES and len(parts) == 2 + (tag == "munderover"):
        if re.fullmatch(r"0[a-z]*", attribute(element, "linethickness")):
            return rf"{{{parts[0]} \atop {parts[1]}}}"
        return _TEMPLATES[tag].format(*parts)
    if tag == "msqrt":
        return rf"\sqrt{{{concatenate(parts)}}}"
    if tag == "mfenced":
        left, right = element.attr("open", "(") or "", element.attr("close", ")") or ""
        separator = (element.attr("separators", ",") or "")[:1]
        return concatenate([_symbols(left), separator.join(parts), _symbols(right)])
    if tag == "mtable":
        return r"\begin{matrix} " + r" \\ ".join(parts) + r" \end{matrix}"
    return " & ".join(parts) if tag in ("mtr", "mlabeledtr") else concatenate(parts)


def _token(element: Element, tag: str) -> str:
    text = words_of(element)
    if tag in ("mtext", "ms") and text:
        return str(to_latex(E.r(E.rPr(E.nor()), E.t(printable(element.text)))))
    latex = _symbols(text)
    if alphabet := _ALPHABETS.get(attribute(element, "mathvariant")):
        return rf"\{alphabet}{{{latex}}}"
    return rf"\mathrm{{{latex}}}" if tag == "mi" and len(latex) > 1 and latex.isalpha() else latex


def _symbols(text: str) -> str:
    """Symbols and functions have the commands that they have in Office's equations."""
    return to_latex(E.r(E.t(printable(text))))
