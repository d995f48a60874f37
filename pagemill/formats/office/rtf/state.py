"""The formatting that an RTF group inherits, as far as anydoc does not report it."""

from dataclasses import dataclass, field

from pagemill.document import Kind, Style
from pagemill.formats.flow.colours import BLACK, blends
from pagemill.formats.office.paragraphs import LEAST_SHIFT, Look, Role
from pagemill.formats.ooxml.colours import WHITE, Colour

DEFAULT_SIZE = 24  # half points
# White text shows on a colour, and with an outline or a shadow.
_PARAGRAPH_SHADING = (b"cbpat", b"shading")
_SHADING = (b"chcbpat", b"chshdng", b"cb", b"outl", b"shad", b"embo", b"impr")


@dataclass(slots=True)
class Tables:
    """What the file says for all its text."""

    has_drawings: bool  # which may lie behind white text
    has_shaded_cells: bool
    default_font: int = 0
    symbol_fonts: dict[int, str] = field(default_factory=dict)
    western_fonts: set[int] = field(default_factory=set)
    colours: dict[int, Colour] = field(default_factory=dict)
    roles: dict[int, Role] = field(default_factory=dict)


@dataclass(slots=True)
class Output:
    """The body or a story, as it is rewritten."""

    pieces: list[bytes]
    is_body: bool = False
    has_rows: bool = False
    look: Look | None = None  # the last one marked in this paragraph


@dataclass(slots=True)
class State:
    output: Output
    font: int = 0
    fallback: int = 1  # characters after a `\u`
    size: int = DEFAULT_SIZE
    colour: int = 0
    highlight: int = 0
    script: Style | None = None
    hidden: bool = False
    deleted: bool = False
    shaded: bool = False
    role: Role = field(default_factory=Role)
    list_depth: int = 1
    table_depth: int = 0
    shaded_paragraph: bool = False
    edges: list[int] | None = None  # in the properties of a nested row

    def look(self, tables: Tables) -> Look:
        is_shaded = self.shaded or self.shaded_paragraph
        is_unsure = tables.has_drawings or (self.table_depth and tables.has_shaded_cells)
        paper = WHITE if self.output.is_body and not (is_shaded or is_unsure) else None
        # The automatic colour turns white on a dark fill, but not on a highlight.
        ink = tables.colours.get(self.colour, paper and BLACK)
        behind = tables.colours.get(self.highlight, paper)
        return Look(
            frozenset([self.script] if self.script else []),
            self.size / 2 if self.size > 0 else None,
            tables.symbol_fonts.get(self.font, ""),
            self.hidden,
            bool(self.colour or self.highlight) and blends(ink, behind),
        )

    def obey(self, word: bytes, number: int, tables: Tables) -> None:
        match word:
            case b"f":
                self.font = number
            case b"fs":
                self.size = number
            case b"cf":
                self.colour = number
            case b"highlight":
                self.highlight = number
            case b"plain":
                self.highlight = 0
                self.font, self.size, self.colour = tables.default_font, DEFAULT_SIZE, 0
                self.script, self.hidden, self.deleted, self.shaded = None, False, False, False
            case b"pard":
                self.role, self.list_depth = Role(), 1
                self.table_depth, self.shaded_paragraph = 0, False
            case b"s":
                self.role = tables.roles.get(number, Role())
            case b"outlinelevel" if 0 <= number < 9 and not self.role.is_title:
                self.role = Role.of("", number + 1)
            case b"outlinelevel" if self.role.kind is Kind.HEADING and not self.role.is_title:
                self.role = Role()
            case b"ilvl":
                self.list_depth = min(max(number, 0), 8) + 1
            case b"v":
                self.hidden = bool(number)
            case b"deleted":
                self.deleted = bool(number)
            case b"super" | b"sub" if number:
                self.script = "raised" if word == b"super" else "lowered"
            case b"up" | b"dn" if number >= LEAST_SHIFT:
                self.script = "raised" if word == b"up" else "lowered"
            case b"nosupersub" | b"super" | b"sub" | b"up" | b"dn":
                self.script = None
            case b"uc":
                self.fallback = number
            case b"deff":
                tables.default_font = number
            case b"trowd":
                self.output.has_rows = True
            case _ if number:
                self.shaded |= word in _SHADING
                self.shaded_paragraph |= word in _PARAGRAPH_SHADING
