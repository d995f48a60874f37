import pytest

from tests.formats.docx.documents import (
    abstract,
    blocks,
    code,
    content,
    docx,
    field,
    item,
    lvl,
    mark,
    num,
    outline,
    p,
    r,
    style,
    tbl,
    tc,
    texts,
    tr,
    val,
)

LINK = ("link", "hyperlink", "https://example.com/a", None)
MONOSPACED = '<w:rFonts w:ascii="Consolas"/>'


def looks(body, parts=(), **more):
    runs = (run for block in blocks(body, parts, **more) for run in block.styled.all_runs)
    return [(run.text.strip(), run.link or set(run.styles)) for run in runs if run.text.strip()]


def test_headings_come_from_names_inheritance_and_outline_levels():
    styles = (
        style("a3", "Title")
        + style("Byline", base="a3")
        + style("1", "heading 1")
        + style("k", "제목 2")
        + style("Own", base="k")
        + style("Deep", format=val(outlineLvl=3))
        + style("Plain", base="1", format=val(outlineLvl=9))
    )
    body = "".join(p(id, style=id) for id in ("1", "a3", "Byline", "Own", "Deep", "Plain"))
    body += p("direct", val(outlineLvl=2)) + p("undefined", style="Heading5")
    found = content(docx(body, styles=styles))
    assert [block.level for block in found.blocks] == [1, 1, None, 2, 4, None, 3, 5]
    assert found.title == "a3"


def test_a_whole_clause_in_a_heading_style_is_a_paragraph():
    assert blocks(p("The party agrees. " * 20, style="Heading2"))[0].kind == "paragraph"


def test_a_table_of_contents_is_a_list():
    opening = mark("begin") + code(r'TOC \o "1-3"') + mark("separate")
    body = p(opening + r("Costs 2"), style="Heading1") + p("Rent 3", style="TOC2")
    linked = f'<w:hyperlink w:anchor="h">{r("Tax") + r("<w:tab/>") + r("4")}</w:hyperlink>'
    body += p(mark("end")) + p(linked) + p("Costs", style="Heading1")
    assert outline(body, styles=style("TOC2", "toc 2")) == [
        ("list_item", 1, "Costs 2"),
        ("list_item", 2, "Rent 3"),
        ("list_item", 1, "Tax 4"),
        ("heading", 1, "Costs"),
    ]


def test_emphasis_comes_through_styles_and_two_styles_cancel():
    styles = style("Quote", font="<w:i/>") + style("Em", font="<w:i/>", type="character")
    styles += style("Strong", font="<w:b/>", type="character")
    runs = r("a ") + r("b ", val(rStyle="Em")) + r("c ", val(rStyle="Strong"))
    runs += r("d ", val(i=0, dstrike=1)) + r("3", val(i=0, vertAlign="superscript"))
    assert looks(p(runs, style="Quote"), styles=styles) == [
        ("a", {"italic"}),
        ("b", set()),
        ("c", {"bold", "italic"}),
        ("d", {"struck"}),
        ("³", {"raised"}),
    ]


def test_a_heading_wholly_in_italics_has_no_emphasis():
    styles = style("Heading2", font="<w:b/><w:i/>")
    assert looks(p("Costs", style="Heading2"), styles=styles) == [("Costs", set())]


def test_lines_of_code_are_one_block_with_their_indents():
    body = p("if a:", style="Code") + p() + p(r("    b()", MONOSPACED)) + p("Prose goes on here.")
    body += p("Listing 1", style="Caption")
    assert outline(body) == [
        ("code", None, "if a:\n\n    b()"),
        ("paragraph", None, "Prose goes on here."),
        ("caption", None, "Listing 1"),
    ]


def test_a_document_wholly_in_monospaced_type_is_no_code():
    assert outline(p(r("Dear Sir,", MONOSPACED))) == [("paragraph", None, "Dear Sir,")]


def test_links_come_from_relationships_and_from_fields_across_paragraphs():
    first = f'<w:hyperlink r:id="link" w:anchor="top">{r("a")}</w:hyperlink>'
    first += f'<w:hyperlink w:anchor="inner">{r("b")}</w:hyperlink>'
    first += mark("begin") + code(r' HYPERLINK \o "tip" "https://exam') + code('ple.com/b" ')
    body = p(first + mark("separate") + r("c")) + p(r("d") + mark("end") + r("e"))
    assert looks(body, [LINK]) == [
        ("a", "https://example.com/a#top"),
        ("b", set()),
        ("c", "https://example.com/b"),
        ("d", "https://example.com/b"),
        ("e", set()),
    ]


CHOICES = val(result=1) + val(listEntry="no") + val(listEntry="yes")
NESTED = mark("begin") + code("IF ") + field("REF a", r("1")) + code(" = 1") + mark("separate")
CONTROL = "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>"
RUBY = f"<w:ruby><w:rt>{r('한자')}</w:rt><w:rubyBase>{r('漢字')}</w:rubyBase></w:ruby>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (field("DATE", r("2026")) + field('XE "index"'), "2026"),
        (NESTED + r("shown") + mark("end"), "shown"),
        (mark("begin") + code("PAGE") + r("never closed"), "never closed"),
        (f'<w:fldSimple w:instr="AUTHOR">{r("Kim")}</w:fldSimple>', "Kim"),
        (field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>"), "☒"),
        (field("FORMCHECKBOX", form=f"<w:checkBox>{val(default=0)}</w:checkBox>"), "☐"),
        (field("FORMDROPDOWN", form=f"<w:ddList>{CHOICES}</w:ddList>"), "yes"),
        (field("MACROBUTTON NoMacro [Your name]"), "[Your name]"),
        (field(r'SYMBOL 97 \f "Symbol"'), "α"),
        (field(r"eq \o\ac(○,1)") + field(r"eq \o\ac(○,인)"), "①(인)"),
        (CONTROL.format(r("Enter a date")), "Enter a date"),
        (f"<w:smartTag><w:customXml>{r('Seoul')}</w:customXml></w:smartTag>", "Seoul"),
        (r(RUBY), "漢字(한자)"),
        (r('<w:sym w:font="Wingdings 2" w:char="F052"/>'), "☑"),
        (r("\uf06d", '<w:rFonts w:ascii="Symbol"/>') + r("m"), "μm"),
        (r("e") + r("<w:noBreakHyphen/>") + r("ma") + r("<w:softHyphen/>") + r("il"), "e-mail"),
        (r("a") + r("<w:tab/>") + r("b") + r("<w:br/>") + r("c"), "a b\nc"),
    ],
    ids=range(17),
)
def test_text_reads_as_word_shows_it(markup, text):
    assert texts(p(markup)) == [text]


def test_a_drop_cap_joins_its_word():
    assert texts(p("O", '<w:framePr w:dropCap="drop"/>') + p("nce")) == ["Once"]


def test_equations_are_latex_in_a_line_or_on_their_own():
    x, y = ("<m:r><m:t>x</m:t></m:r>", "<m:r><w:ins><m:t>y</m:t></w:ins></m:r>")
    math = f"<m:oMath><m:f><m:num>{x}</m:num><m:den>{y}<w:del>{x}</w:del></m:den></m:f></m:oMath>"
    inline, display = blocks(p(r("so ") + math) + p(f"<m:oMathPara>{math}</m:oMathPara>"))
    assert [(run.text, run.styles) for run in inline.runs][1] == (r"\frac{x}{y}", {"formula"})
    assert (display.kind, display.text) == ("formula", r"\frac{x}{y}")


def test_tracked_changes_read_as_accepted():
    gone = "<w:rPr><w:del/></w:rPr>"
    changes = f"<w:del>{r('old')}</w:del><w:ins>{r('new')}</w:ins>"
    changes += f"<w:moveFrom>{r('here')}</w:moveFrom><w:moveTo>{r(' there')}</w:moveTo>"
    was_heading = f"<w:pPrChange><w:pPr>{val(pStyle='Heading1')}</w:pPr></w:pPrChange>"
    body = item("one") + item(f"<w:del>{r('two')}</w:del>", format=gone) + item("three")
    body += p("jo", gone) + p("ined") + p(changes, was_heading)
    rows = tr("a", "b"), tr("c", "d", format="<w:del/>"), tr("e", tc("x", "<w:cellDel/>"), "f")
    numbering = abstract(0, lvl(0, "%1.")) + num(1, 0)
    assert outline(body + tbl(*rows), numbering=numbering) == [
        ("list_item", 1, "1. one"),
        ("list_item", 1, "2. three"),
        ("paragraph", None, "joined"),
        ("paragraph", None, "new there"),
        ("table", None, "a | b\ne | f"),
    ]
