import pytest

from pagemill.document import Span
from pagemill.formats.ooxml.equations import to_latex
from tests.decks import OFFICE, add, alternate, attach, body, pages, run, shape, texts, xml
from tests.samples import new_slide


def read(*shapes):
    deck, slide = new_slide()
    add(slide, *shapes)
    return [block.assembled() for block in pages(deck)[0].blocks[1:]]


def numbered(text, scheme="arabicPeriod", level=0, start=1):
    return (
        f'<a:pPr lvl="{level}"><a:buAutoNum type="{scheme}" startAt="{start}"/></a:pPr>{run(text)}'
    )


def test_numbers_count_by_level_and_restart_after_a_break():
    blocks = read(
        shape(
            numbered("a", start=3),
            numbered("b", "alphaLcParenR", 1),
            numbered("c", "alphaLcParenR", 1),
            "",
            numbered("d", start=3),
            numbered("e", "alphaLcParenR", 1),
            "plain",
            numbered("f", start=3),
            numbered("g", "romanUcParenBoth", start=14),
        )
    )
    assert [(block.text, block.level) for block in blocks] == [
        *[("3. a", 1), ("a) b", 2), ("b) c", 2), ("4. d", 1), ("a) e", 2)],
        *[("plain", None), ("3. f", 1), ("(XIV) g", 1)],
    ]


@pytest.mark.parametrize(
    ("bullet", "expected"),
    [
        ("", ("list_item", "x")),
        ("<a:buNone/>", ("paragraph", "x")),
        ('<a:buAutoNum type="arabicParenR"/>', ("list_item", "1) x")),
    ],
)
def test_bullets_and_places_come_from_the_layout_and_the_master(bullet, expected):
    deck, slide = new_slide(layout=1)
    slide.placeholders[1].text = "x"
    styles = slide.slide_layout.placeholders[1].element.find(".//{*}lstStyle")
    styles.append(xml(f"<a:lvl1pPr>{bullet}</a:lvl1pPr>"))
    block = pages(deck)[0].blocks[1]
    assert (block.kind, block.text) == expected
    assert block.boxes[0].box == (0.05, 0.2333, 0.95, 0.8933)


def test_a_link_spans_its_runs_and_a_jump_within_the_deck_is_none():
    deck, slide = new_slide()
    web = slide.part.relate_to("https://a.example/", f"{OFFICE}/relationships/hyperlink", True)
    out, jump = (f'<a:hlinkClick r:id="{link}"/>' for link in (web, "rId1"))
    runs = (
        run("  See ") + run(" the ", inner=out) + run("map ", 'b="1"', out) + run("now", "", jump)
    )
    add(slide, shape(f'<a:pPr><a:buAutoNum type="arabicPeriod"/></a:pPr>{runs}'))
    block = pages(deck)[0].blocks[1].assembled()
    assert block.text == "1. See the map now"
    assert block.spans == (Span("link", 7, 14, "https://a.example/"), Span("bold", 11, 14))


def test_a_link_overlaps_bold_after_a_typed_bullet():
    deck, slide = new_slide()
    web = slide.part.relate_to("https://a.example/", f"{OFFICE}/relationships/hyperlink", True)
    out = f'<a:hlinkClick r:id="{web}"/>'
    add(
        slide, shape(run("•  See ", 'b="1"') + run("the ", 'b="1"', out) + run("map", 'i="1"', out))
    )
    block = pages(deck)[0].blocks[1].assembled()
    assert block.text == "See the map"
    assert block.spans == (
        Span("bold", 0, 7),
        Span("link", 4, 11, "https://a.example/"),
        Span("italic", 8, 11),
    )


def test_a_run_inherits_the_styles_that_it_does_not_set():
    runs = run("The ") + run("2", 'b="0"') + run("nd", 'b="0" baseline="30000"')
    (block,) = read(shape(f'<a:pPr><a:defRPr b="1"/></a:pPr>{runs}'))
    assert (block.text, block.spans) == ("The 2nd", (Span("bold", 0, 3), Span("raised", 5, 7)))


def test_raised_digits_and_symbol_fonts_read_as_they_look():
    runs = [
        run("10") + run("6", 'baseline="30000"') + run(" CO") + run("2", 'baseline="-25%"'),
        run("2") + run("nd", 'baseline="30000"'),
        run("m", inner='<a:latin typeface="Symbol"/>') + run("g_x000B_next"),
        run("a \uf0e0 b", inner='<a:sym typeface="Wingdings"/>'),
    ]
    assert [b.text for b in read(shape(*runs))] == ["10⁶ CO₂", "2nd", "μg\nnext", "a → b"]


def omml(name, properties="", **parts):
    def inner(text):
        return text if text.startswith("<") else f"<m:r><m:t>{text}</m:t></m:r>"

    given = ((key, each) for key, v in parts.items() for each in ([v] if isinstance(v, str) else v))
    content = "".join(f"<m:{key}>{inner(each)}</m:{key}>" for key, each in given)
    return f"<m:{name}><m:{name}Pr>{properties}</m:{name}Pr>{content}</m:{name}>"


HALF = omml("f", num="1", den="2")
EQUATIONS = {
    r"\frac{x}{\alpha b}": omml("f", num="\U0001d465", den="\U0001d6fcb"),
    r"{ab}_{i}^{2}": omml("sSubSup", e="ab", sub="i", sup="2"),
    r"\sqrt[3]{x}": omml("rad", deg="3", e="x"),
    r"\sqrt{x-1}": omml("rad", '<m:degHide m:val="1"/>', deg="", e="x−1"),
    r"\sum_{i=1}^{\infty} i": omml("nary", '<m:chr m:val="∑"/>', sub="i=1", sup="∞", e="i"),
    r"\int x": omml("nary", sub="", sup="", e="x"),
    r"\left(\frac{1}{2}\right)": omml("d", e=HALF),
    r"\left\{a\right.": omml("d", '<m:begChr m:val="{"/><m:endChr m:val=""/>', e="a"),
    r"\lim_{n\to0} n": omml("func", fName=omml("limLow", e="lim", lim="n→0"), e="n"),
    r"\vec{v}": omml("acc", '<m:chr m:val="\u20d7"/>', e="v"),
    r"\overline{x}": omml("bar", '<m:pos m:val="top"/>', e="x"),
    r"\begin{matrix} a \\ \frac{1}{2} \end{matrix}": omml(
        "m", mr=["<m:e><m:r><m:t>a</m:t></m:r></m:e>", f"<m:e>{HALF}</m:e>"]
    ),
    r"\begin{aligned} a&=1 \\ b&=2 \end{aligned}": omml("eqArr", e=["a&amp;=1", "b&amp;=2"]),
    r"\text{5\% of}": "<m:r><m:rPr><m:nor/></m:rPr><m:t>5% of</m:t></m:r>",
}


@pytest.mark.parametrize("latex", EQUATIONS)
def test_an_equation_is_latex(latex):
    assert to_latex(xml(EQUATIONS[latex])) == latex


def test_an_equation_is_read_once_and_not_its_fallback():
    half = f"<x:m><m:oMath>{HALF}</m:oMath></x:m>"
    inline, alone = read(alternate(shape(run("Take ") + half, half), shape("Take ")))
    assert (inline.text, inline.spans) == (r"Take \frac{1}{2}", (Span("formula", 5, 16),))
    assert (alone.kind, alone.text) == ("formula", r"\frac{1}{2}")


def test_a_sentence_at_the_foot_stays_though_it_holds_the_slides_number():
    deck, slide = new_slide()
    field = '<a:fld type="slidenum"><a:t>1</a:t></a:fld>'
    add(slide, shape(run("Dues rose by a fifth, as on slide ") + field, box=(40, 500, 600, 30)))
    assert texts(pages(deck)[0]) == ["Slide", "Dues rose by a fifth, as on slide 1"]


def test_footers_dates_and_numbers_stay_out_of_the_body():
    deck, slide = new_slide()
    marks = ('type="ftr" idx="11"', 'type="dt" idx="10"', 'type="sldNum" idx="12"')
    for mark in marks:
        add(slide, shape("x").replace("<p:nvPr/>", f"<p:nvPr><p:ph {mark}/></p:nvPr>"))
    field = '<a:fld type="slidenum"><a:t>1</a:t></a:fld>'
    add(slide, shape(run("Page ") + field, box=(600, 500, 80, 30)), shape(run("Step ") + field))
    add(
        slide.slide_layout, shape("Internal", box=(0, 510, 99, 20)), shape("Aim", box=(0, 99, 9, 9))
    )
    add(slide.slide_layout.slide_master, shape("Draft"))
    (page,) = pages(deck)
    assert texts(page) == ["Slide", "Aim", "Step 1"]
    assert [(block.kind, block.text) for block in page.blocks[3:]] == [
        *[("page_footer", "x"), ("page_footer", "x"), ("page_number", "x")],
        *[("page_number", "Page 1"), ("page_footer", "Internal"), ("watermark", "Draft")],
    ]


def test_comments_of_both_kinds_have_their_authors():
    deck, slide = new_slide()
    attach(deck, "a.xml", '<p:l><p:cmAuthor id="0" name="Ann"/></p:l>', "commentAuthors")
    attach(deck, "b.xml", '<x:l><x:author id="{B}" name="Bo"/></x:l>', "authors")
    attach(slide, "c.xml", '<p:l><p:cm authorId="0"><p:text>Old</p:text></p:cm></p:l>', "comments")
    reply = f'<x:replyLst><x:reply authorId="?">{body("Yes")}</x:reply></x:replyLst>'
    attach(
        slide, "d.xml", f'<x:l><x:cm authorId="{{B}}">{reply}{body("Ok?")}</x:cm></x:l>', "comments"
    )
    assert [(block.kind, block.text) for block in pages(deck)[0].blocks[1:]] == [
        ("comment", text) for text in ("Ann: Old", "Bo: Ok?", "Yes")
    ]


def test_what_is_hidden_or_off_the_slide_is_marked_and_comes_last():
    blocks = read(
        shape("hidden", box=(0, 150, 99, 20), properties='hidden="1"'),
        shape("parked", box=(800, 200, 99, 20)),
        shape("shown"),
    )
    assert [(b.text, b.hidden) for b in blocks] == [
        ("shown", False),
        ("hidden", True),
        ("parked", True),
    ]


@pytest.mark.parametrize(("size", "title"), [(3200, "Harbour"), (1800, "")])
def test_a_large_text_box_is_the_title_of_a_slide_that_has_none(size, title):
    deck, _ = new_slide()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    add(slide, shape("body"), shape(run("Harbour", f'sz="{size}"'), box=(50, 30, 600, 50)))
    page = pages(deck)[1]
    assert (page.blocks[0].kind, page.blocks[0].text) == ("heading", title)
    assert texts(page) == ["Harbour", "body"]


def test_the_first_line_of_a_banner_is_the_title_though_the_body_is_as_large():
    deck, _ = new_slide()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    title, subtitle, text = (run(each, 'sz="2400"') for each in ("Harbour", "in May", "body"))
    add(slide, shape(text), shape(title, subtitle, box=(50, 10, 600, 65)))
    assert [block.kind for block in pages(deck)[1].blocks] == ["heading", "paragraph", "paragraph"]


def test_a_large_figure_does_not_take_the_titles_place():
    deck, _ = new_slide()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    add(
        slide,
        shape(run("$4.2M", 'sz="6000"')),
        shape(run("Sales", 'sz="2800"'), box=(0, 0, 99, 50)),
    )
    blocks = pages(deck)[1].blocks
    assert [(b.kind, b.text) for b in blocks] == [("heading", "Sales"), ("paragraph", "$4.2M")]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["•one"], [("one", 1)]),
        (["- one", "– two", "- 5 °C"], [("one", 1), ("two", 1), ("- 5 °C", None)]),
        (["1. one", "2) two", "3.5 km"], [("1. one", 1), ("2) two", 1), ("3.5 km", None)]),
        (["Be brief.", "– Ann"], [("Be brief.", None), ("– Ann", None)]),
        ([f"{run('• a')}<a:br/>{run('• b')}"], [("• a\n• b", None)]),
    ],
)
def test_typed_bullets_and_numbers_make_a_list(typed, expected):
    assert [(block.text, block.level) for block in read(shape(*typed))] == expected


def test_a_formula_keeps_its_place_after_a_typed_bullet():
    (item,) = read(shape(f"{run('• Take ')}<x:m><m:oMath>{HALF}</m:oMath></x:m>"))
    assert (item.text, item.spans) == (r"Take \frac{1}{2}", (Span("formula", 5, 16),))


def test_the_number_of_a_notes_page_is_no_note():
    deck, slide = new_slide()
    slide.notes_slide.notes_text_frame.text = "say this"
    add(slide.notes_slide, shape('<a:fld type="slidenum"><a:t>1</a:t></a:fld>'))
    assert texts(pages(deck)[0]) == ["Slide", "say this"]
