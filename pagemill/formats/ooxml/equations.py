"""Converts Office's equations (OMML) to LaTeX. An unknown structure gives only its content."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from pagemill.formats.ooxml.xml import Element, child, children, content, name_of, qualified


def _commands(pairs: str) -> dict[str, str]:
    return {pair[0]: "\\" + pair[1:] for pair in pairs.split()}


_SYMBOLS = _commands(
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa "
    "λlambda μmu νnu ξxi πpi ρrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega "
    "ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega "
    "±pm ∓mp ×times ÷div ⋅cdot ·cdot ∙cdot ∗ast ∘circ ⊕oplus ⊗otimes ∩cap ∪cup ∧wedge ∨vee ¬neg "
    "≤leq ≥geq ≠neq ≈approx ≡equiv ≅cong ∼sim ~sim ≃simeq ∝propto ≪ll ≫gg ⊥perp ∥parallel "
    "∈in ∉notin ⊂subset ⊃supset ⊆subseteq ⊇supseteq ∅emptyset ∀forall ∃exists "
    "→to ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto "
    "∞infty ∂partial ∇nabla ℏhbar ℓell ∠angle …ldots ⋯cdots ⋮vdots ⋱ddots "
    "∑sum ∏prod ∐coprod ∫int ∬iint ∭iiint ∮oint ⋃bigcup ⋂bigcap ⋁bigvee ⋀bigwedge "
    "⟨langle ⟩rangle 〈langle 〉rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖Vert \\backslash "
    "{{ }} %% ## $$ && __"
) | {
    **{"−": "-", "′": "'", "^": r"\hat{}", "°": r"{}^{\circ}"},
    **dict(zip("ℂℕℚℝℤ", (rf"\mathbb{{{letter}}}" for letter in "CNQRZ"), strict=True)),
    **dict.fromkeys("\u200b\u2061\u2062\u2063", ""),  # invisible operators
}
_ACCENTS = _commands(
    "\u0302hat \u0303tilde \u0304bar \u0305bar \u0307dot \u0308ddot \u030ccheck \u0301acute "
    "\u0300grave \u0306breve \u20d7vec \u20d6overleftarrow"
)
ALPHABETS = {"double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_FUNCTION = re.compile(
    r"(arc)?(sin|cos|tan)|(sin|cos|tan|cot)h|cot|sec|csc|log|ln|exp|lim|m(ax|in)"
)
_WORD = re.compile(r"[A-Za-z]{2,}")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")
_ATOM = re.compile(r".|\\[A-Za-z]+")
_ALIGN = r"\&"


def to_latex(element: Element | None) -> str:
    if element is None or (name := name_of(element)).endswith("Pr"):
        return ""
    if structure := _STRUCTURES.get(name):
        return structure(element)
    return concatenate(map(to_latex, element)).strip()


def concatenate(pieces: Iterable[str]) -> str:
    latex = last = ""
    for piece in filter(None, pieces):
        latex += " " + piece if piece[0].isalpha() and _ENDS_IN_COMMAND.search(last) else piece
        last = piece
    return latex


def _part(element: Element, name: str) -> str:
    return to_latex(child(element, name))


def _property(element: Element, name: str, default: str = "") -> str:
    return qualified(child(element, f"{name_of(element)}Pr", name), "val", default)


def _is_set(element: Element, name: str) -> bool:
    present = child(element, f"{name_of(element)}Pr", name) is not None
    return present and _property(element, name) not in ("0", "off", "false")


def _symbols(text: str) -> str:
    # PowerPoint stores an italic x as U+1D465.
    plain = (c if c in _SYMBOLS else unicodedata.normalize("NFKC", c) for c in text)
    return concatenate(_SYMBOLS.get(character, character) for character in "".join(plain))


def _run(run: Element) -> str:
    text = "".join(map(content, children(run, "t")))
    style = {name_of(each): each for group in children(run, "rPr") for each in group}
    if _FUNCTION.fullmatch(text):
        return "\\" + text
    if "nor" in style:
        return r"\text{" + re.sub(r"[{}%#$&_]", r"\\\g<0>", re.sub(r"[\\^]", " ", text)) + "}"
    if alphabet := ALPHABETS.get(qualified(style.get("scr"), "val")):
        return rf"\{alphabet}{{{_symbols(text)}}}"
    if qualified(style.get("sty"), "val") == "p" and _WORD.fullmatch(text):
        return rf"\mathrm{{{text}}}"
    return _symbols(text)


def _fraction(element: Element) -> str:
    above, below, type = _part(element, "num"), _part(element, "den"), _property(element, "type")
    if type == "lin":
        return f"{{{above}}}/{{{below}}}"
    if type == "noBar":
        return rf"{{{above} \atop {below}}}"
    return rf"\frac{{{above}}}{{{below}}}"


def _scripts(element: Element) -> str:
    scripts = (("_", _part(element, "sub")), ("^", _part(element, "sup")))
    return "".join(f"{sign}{{{script}}}" for sign, script in scripts if script)


def _base(element: Element) -> str:
    base = _part(element, "e")
    return base if _ATOM.fullmatch(base) else f"{{{base}}}"


def _radical(element: Element) -> str:
    degree = "" if _is_set(element, "degHide") else _part(element, "deg")
    return rf"\sqrt{f'[{degree}]' if degree else ''}{{{_part(element, 'e')}}}"


def _operator(element: Element) -> str:
    return f"{_symbols(_property(element, 'chr', '∫'))}{_scripts(element)} {_part(element, 'e')}"


def _delimited(element: Element) -> str:
    left, right = (
        _symbols(_property(element, name, default)) or "."
        for name, default in (("begChr", "("), ("endChr", ")"))
    )
    separator = f" {_symbols(_property(element, 'sepChr', '|'))} "
    inner = separator.join(map(to_latex, children(element, "e")))
    return concatenate([r"\left", left, inner, r"\right", right])


def _limit(element: Element, sign: str, command: str) -> str:
    base, limit = _part(element, "e"), _part(element, "lim")
    if base in (r"\lim", r"\max", r"\min") or base.startswith((r"\underbrace", r"\overbrace")):
        return f"{base}{sign}{{{limit}}}"
    return rf"\{command}{{{limit}}}{{{base}}}"


def _wrapped(command: str, element: Element) -> str:
    return f"{command}{{{_part(element, 'e')}}}"


def _grouped(element: Element) -> str:
    sign, side = _property(element, "chr", "⏟"), _side(element)
    if sign in ("⏟", "⏞"):
        return _wrapped(r"\underbrace" if sign == "⏟" else r"\overbrace", element)
    return _wrapped(rf"\{side}set{{{_symbols(sign)}}}", element)


def _side(element: Element) -> str:
    return "over" if _property(element, "pos") == "top" else "under"


def _rows(environment: str, rows: Iterable[str]) -> str:
    return rf"\begin{{{environment}}} " + r" \\ ".join(rows) + rf" \end{{{environment}}}"


def _matrix(element: Element) -> str:
    if not (rows := children(element, "mr")):  # `a14:m`, which holds an equation in a paragraph
        return concatenate(map(to_latex, element)).strip()
    return _rows("matrix", (" & ".join(map(to_latex, children(row, "e"))) for row in rows))


def _display(element: Element) -> str:
    lines = [to_latex(line) for line in children(element, "oMath")]
    return _rows("gathered", lines) if len(lines) > 1 else "".join(lines)


_STRUCTURES: dict[str, Callable[[Element], str]] = {
    "r": _run,
    "f": _fraction,
    **dict.fromkeys(("sSub", "sSup", "sSubSup"), lambda e: _base(e) + _scripts(e)),
    "sPre": lambda e: "{}" + _scripts(e) + _base(e),
    "rad": _radical,
    "nary": _operator,
    "d": _delimited,
    "func": lambda e: f"{_part(e, 'fName')} {_part(e, 'e')}",
    "limLow": lambda e: _limit(e, "_", "underset"),
    "limUpp": lambda e: _limit(e, "^", "overset"),
    "acc": lambda e: _wrapped(_ACCENTS.get(_property(e, "chr"), r"\hat"), e),
    "bar": lambda e: _wrapped(rf"\{_side(e)}line", e),
    "borderBox": lambda e: _wrapped(r"\boxed", e),
    "groupChr": _grouped,
    "eqArr": lambda e: _rows(
        "aligned", (to_latex(row).replace(_ALIGN, "&") for row in children(e, "e"))
    ),
    "m": _matrix,
    "oMathPara": _display,
}
