"""Turns the script of 한글's equation editor into LaTeX.

python-hwpx parses it, but knows one spelling of each word. The editor takes any, and more words.
"""

import re
from functools import cache

_TOKEN = re.compile(r'"[^"]*"|[A-Za-z]+|[가-힣]+(?:[ ~`]+[가-힣]+)*|<<<|>>>|<<|>>|\s+|.', re.S)
_FONTS = ("rm", "it", "bold")  # they change only the type
_SPELLINGS = {
    **{"sub": "_", "from": "_", "sup": "^", "left": "LEFT", "right": "RIGHT", "smallover": "over"},
    **{"lbrace": "LBRACE", "rbrace": "RBRACE", "langle": "⟨", "rangle": "⟩", "under": "underline"},
    **dict.fromkeys(("pile", "lpile", "rpile", "eqalign"), "matrix"),
    **{"arch": "widehat", "bar": "overline", "le": "leq", "ge": "geq", "ne": "neq", "<<": "ll"},
    **{">>": "gg", "plusminus": "pm", "minusplus": "mp", "divide": "div", "exist": "exists"},
    **{"union": "bigcup", "inter": "bigcap", "smallunion": "cup", "smallinter": "cap"},
    **{"superset": "supset", "smallsum": "sum", "smallprod": "prod", "smallint": "int"},
    **{"rarrow": "rightarrow", "larrow": "leftarrow", "lrarrow": "leftrightarrow", "lnot": "neg"},
    **{"RARROW": "Rightarrow", "LARROW": "Leftarrow", "LRARROW": "⇔", "wedge": "land"},
    **{"vee": "lor", "uparrow": "↑", "downarrow": "↓", "deg": "°", "bot": "⊥", "owns": "∋"},
    **{"centigrade": "℃", "hbar": "ℏ", "ell": "ℓ", "aleph": "ℵ", "ohm": "OMEGA", "odot": "⊙"},
    **{"ominus": "⊖", "doteq": "≐", "prec": "≺", "succ": "≻", "dagger": "†", "vert": "|"},
    **{"not": "¬", "cosec": "csc", "Lim": "lim", "varupsilon": "upsilon", "identical": "∷"},
    **{"sqsubset": "⊏", "sqsupset": "⊐", "rtangle": "∟", "diamond": "⋄", "angstrom": "Å"},
    **{"ALPHA": "A", "BETA": "B", "EPSILON": "E", "ZETA": "Z", "ETA": "H", "IOTA": "I", "MU": "M"},
    **{"KAPPA": "K", "NU": "N", "OMICRON": "O", "RHO": "P", "TAU": "T", "CHI": "X"},
}
# These pass the parser as single characters. Not all of them have a meaning in LaTeX.
_COMMANDS = str.maketrans(
    {
        **{"⟨": r"\langle ", "⟩": r"\rangle ", "⇔": r"\Leftrightarrow ", "↑": r"\uparrow "},
        **{"↓": r"\downarrow ", "°": r"{}^{\circ}", "⊥": r"\perp ", "∋": r"\ni ", "⊙": r"\odot "},
        **{"ℏ": r"\hbar ", "ℓ": r"\ell ", "ℵ": r"\aleph ", "⊖": r"\ominus ", "≐": r"\doteq "},
        **{"≺": r"\prec ", "≻": r"\succ ", "†": r"\dagger ", "¬": r"\not "},
    }
)
# The editor finds these at the start of a longer word, as in `sinx` and `overb`.
_LEADING = re.compile(r"rm|RM|over|sqrt|times|sin|cos|tan|log|bar|vec|LEFT|RIGHT|left|right")


def to_latex(script: str) -> str:
    """A script that is too long or too deep to be parsed stays as it is."""
    from hwpx.equation import EquationConversionError, eqedit_to_latex

    words: list[str] = []
    has_lower_limit = False
    for token in _TOKEN.findall(script):
        lower = token.lower()
        words.append(" ^ " if lower == "to" and has_lower_limit else _respelled(token))
        has_lower_limit = lower == "from" or (has_lower_limit and lower != "to")
    respelled = re.sub(r"(LEFT|RIGHT)\s*([{}])", _named_brace, "".join(words))
    try:
        latex = eqedit_to_latex(respelled)
    except (EquationConversionError, RecursionError):
        return " ".join(script.split())
    return " ".join(latex.translate(_COMMANDS).split())


def _named_brace(found: re.Match[str]) -> str:
    return f"{found[1]} {'LBRACE' if found[2] == '{' else 'RBRACE'} "


def _respelled(token: str) -> str:
    lower, known = token.lower(), _known_words()
    if lower in _FONTS or token == "`":
        return " "
    if "가" <= token[0] <= "힣":
        return '"' + re.sub("[ ~`]+", " ", token) + '"'
    if word := _SPELLINGS.get(token) or _SPELLINGS.get(lower):
        return f" {word} "
    if token in known or not token.isalpha() or len(token) == 1:
        return token
    spellings = (token.upper(), lower) if token.istitle() else (lower,)  # Gamma is GAMMA
    if word := next((each for each in spellings if each in known), None):
        return word
    if (found := _LEADING.match(token)) and (
        len(rest := token[found.end() :]) < 3 or rest in known
    ):
        return f"{_respelled(found[0])} {_respelled(rest)}"
    return token[2:] if token.startswith("rm") else token


@cache
def _known_words() -> frozenset[str]:
    from hwpx.equation import tokens

    tables = (tokens.GREEK, tokens.OPERATORS, tokens.FUNCTIONS, tokens.BIG_OPERATORS)
    return tokens.STRUCTURAL.union(*tables, tokens.ACCENTS, tokens.MATRIX_ENVIRONMENTS)
