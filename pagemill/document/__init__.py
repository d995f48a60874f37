"""The one document model: readers and models produce it, renderers and the chunker consume it."""

from pagemill.document.blocks import (
    FURNITURE,
    LABELS,
    TEXT_LAYER,
    Block,
    Cell,
    Kind,
    table_block,
    table_rows,
)
from pagemill.document.document import (
    Document,
    Outcome,
    Reason,
    Region,
    as_tree,
    title_of,
    visible_content,
    with_visible_title,
)
from pagemill.document.inline import (
    Run,
    Span,
    Style,
    clean_runs,
    clean_text,
    has_right_to_left,
    joined_runs,
    printable,
    runs_of,
    text_and_spans,
    with_struck_marks,
)
from pagemill.document.provenance import (
    BOX_DIGITS,
    WHOLE_PAGE,
    Box,
    CellRange,
    Page,
    PageBox,
    PartKind,
    page_location,
)
from pagemill.document.styled_text import StyledText
