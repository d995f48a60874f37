import pytest

from tests.formats.docx.documents import (
    blocks,
    box,
    content,
    docx,
    drawing,
    p,
    r,
    shd,
    style,
    tbl,
    tc,
    texts,
    tr,
    val,
    xml,
)

WHITE = val(color="FFFFFF")
WORD = r("word", WHITE)
FIRST_ROW = f'<w:tblStylePr w:type="firstRow"><w:tcPr>{shd("000080")}</w:tcPr></w:tblStylePr>'
STYLES = (
    style("Note", font="<w:vanish/>")
    + style("Memo", base="Note")
    + style("Banner", format=shd("000080"))
    + style("Dark", type="table", more=FIRST_ROW)
)
BEHIND = drawing(box("", "000080"), frame="anchor", more="<wp:wrapNone/>")
VML_BOX = (
    "<w:pict><v:rect {}><v:textbox><w:txbxContent>{}</w:txbxContent></v:textbox></v:rect></w:pict>"
)
HIDDEN = {
    "vanished": p(r("word", "<w:vanish/>")),
    "vanished through styles": p("word", style="Memo"),
    "white": p(WORD),
    "nearly white": p(r("word", val(color="FDFDFD"))),
    "tiny": p(r("word", val(sz=2))),
    "with no fill": p(r("word", "<w14:textFill><w14:noFill/></w14:textFill>")),
    "under a black highlight": p(r("word", val(highlight="black"))),
    "like its paragraph": p(r("word", val(color="000080")), style="Banner"),
    "like its cell": tbl(tr(tc(p(r("word", val(color="FF0000"))), shd("FF0000")))),
    "below a dark first row": tbl(tr(""), tr(tc(p(WORD))), tr(""), format=val(tblStyle="Dark")),
    "like its box": p(drawing(box(p(WORD), "FFFFFF"))),
    "in a hidden box": p(drawing(box(p("word", style="Title")), 'hidden="1"')),
    "in a hidden VML box": p(r(VML_BOX.format('style="visibility:hidden"', p("word")))),
    "a page after a drawing": p(BEHIND) + p(r('<w:br w:type="page"/>')) + p(WORD),
}
VISIBLE = {
    "shown again": p(r("word", val(vanish=0)), style="Memo"),
    "hidden only on the web": p(r("word", "<w:webHidden/>")),
    "light grey": p(r("word", val(color="D9D9D9"))),
    "small": p(r("word", val(sz=8))),
    "outlined": p(r("word", WHITE + "<w:outline/>")),
    "highlighted": p(r("word", WHITE + val(highlight="darkBlue"))),
    "shaded": p(r("word", WHITE + shd("000000"))),
    "on a pattern": p(WORD, '<w:shd w:val="pct50" w:color="auto" w:fill="FFFFFF"/>'),
    "in a banner": p(WORD, style="Banner"),
    "automatic on black": p("word", shd("000000")),
    "in a dark cell": tbl(tr(tc(p(WORD), shd("000080")))),
    "in a table in a dark cell": tbl(tr(tc(tbl(tr(tc(p(WORD)))), shd("000080")))),
    "in a dark first row": tbl(tr(tc(p(WORD))), format=val(tblStyle="Dark")),
    "in a dark box": p(drawing(box(p(WORD), "000080"))),
    "in a clear box": p(drawing(box(p(WORD)))),
    "in a dark VML box": p(r(VML_BOX.format('fillcolor="#000080 [3204]"', p(WORD)))),
    "over a drawing": p(WORD) + p(BEHIND),
}


@pytest.mark.parametrize("case", [*HIDDEN, *VISIBLE])
def test_text_is_hidden_only_if_it_cannot_be_seen(case):
    found = content(docx((HIDDEN | VISIBLE)[case], styles=STYLES))
    assert [(block.text, block.hidden) for block in found.blocks] == [("word", case in HIDDEN)]
    assert found.title is None


def test_hidden_words_follow_their_paragraph_and_a_white_space_still_parts_words():
    runs = r("Pay") + r(" ", WHITE) + r("no", "<w:vanish/>") + r("now") + r("x", WHITE) + r("then")
    assert [(b.text, b.hidden) for b in blocks(p(runs))] == [
        ("Pay now then", False),
        ("no x", True),
    ]


def test_the_page_has_its_colour_only_if_word_displays_it():
    body, before = p(WORD) + p(r("dark", val(color="000000"))), '<w:background w:color="000000"/>'
    assert texts(body, before=before, settings="<w:displayBackgroundShape/>") == ["word"]
    assert texts(body, before=before) == ["word", "dark"]


def test_a_drawing_in_the_header_may_lie_behind_any_text():
    header = ("h", "header", "h.xml", xml("w:hdr", p(BEHIND)))
    assert texts(p(WORD) + '<w:sectPr><w:headerReference r:id="h"/></w:sectPr>', [header]) == [
        "word"
    ]
