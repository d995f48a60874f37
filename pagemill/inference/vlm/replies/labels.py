"""The layout labels of HPD-Parsing and Unlimited-OCR, which both learnt from PaddleOCR's."""

from pagemill.document import Block, Kind, PageBox
from pagemill.inference.vlm.replies.markdown import markdown_blocks

# These may stand with no text: a picture, or a frame around the blocks that follow.
PICTURES = {"image", "figure", "chart", "seal", "header_image", "footer_image"}
FRAMES = {"list", "image_block", "equation_block", "reference"}

_LABELS = {
    Kind.HEADING: "title doc_title sub_title paragraph_title",
    Kind.PARAGRAPH: "text content abstract aside_text ref_text reference_content phonetic index"
    " formula_number list_item other",
    Kind.TABLE: "table",
    Kind.FORMULA: "formula equation display_formula inline_formula",
    Kind.CODE: "code algorithm",
    Kind.CAPTION: "caption image_caption figure_caption table_caption chart_caption code_caption"
    " formula_caption figure_title table_title chart_title figure_table_title",
    Kind.FOOTNOTE: "footnote page_footnote vision_footnote table_footnote image_footnote"
    " chart_footnote",
    Kind.PAGE_HEADER: "header header_image",
    Kind.PAGE_FOOTER: "footer footer_image",
    Kind.PAGE_NUMBER: "page_number number",
}
KINDS = dict.fromkeys(PICTURES | FRAMES, Kind.PARAGRAPH) | {
    label: kind for kind, labels in _LABELS.items() for label in labels.split()
}
# What these models write where they find nothing to read.
_NO_TEXT = (
    "[Non-Text]",
    "The image is too blurry to recognize any text",
    "The image contains no text or characters.",
)


def labelled_blocks(label: str, text: str, place: PageBox) -> list[Block]:
    if text.lstrip().startswith(_NO_TEXT):
        return []
    level = 2 if label in ("sub_title", "paragraph_title") else 1
    return markdown_blocks(text.strip(), KINDS.get(label, Kind.PARAGRAPH), place, level)
