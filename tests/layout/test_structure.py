import textwrap

import pytest

from tests.typesetting import PROSE, Pdf


def headings(pdf):
    return [(block.level, block.text) for block in pdf.read().blocks if block.kind == "heading"]


def test_running_headers_numbers_and_watermarks_stay_out_of_the_body():
    pdf = Pdf()
    for number, text in enumerate(PROSE, 1):
        pdf = pdf.new_page() if number > 1 else pdf
        pdf.text(60, 40, "Harbour Review", 8).prose(200, text).text(295, 770, f"- {number} -")
        pdf.text(100, 230, "DRAFT", 90, color=(0.9, 0.9, 0.9))
    assert pdf.body() == list(PROSE)
    assert [kind for kind, _ in pdf.kinds()][:4] == [
        "page_header",
        "paragraph",
        "page_number",
        "watermark",
    ]


def test_a_paragraph_that_crosses_a_page_is_one():
    lines = textwrap.wrap(PROSE[0], 50)
    pdf = Pdf().lines(60, 690, lines[:2]).text(295, 770, "1").new_page().lines(60, 110, lines[2:])
    (block,) = [block for block in pdf.text(295, 770, "2").read().blocks if block.in_body]
    assert (block.text, [box.page for box in block.boxes]) == (PROSE[0], [1, 2])


def test_size_and_weight_rank_headings():
    pdf = Pdf().text(60, 120, "Review", 20).text(60, 160, "Arrivals", 14).prose(185)
    pdf.text(60, 240, "Pilots", font="hebo").prose(262, PROSE[1])
    assert headings(pdf) == [(1, "Review"), (2, "Arrivals"), (3, "Pilots")]


def test_the_outline_names_headings_that_type_does_not_show():
    pdf = Pdf().text(60, 160, "Arrivals").prose(185).text(60, 240, "Pilots").prose(262, PROSE[1])
    assert headings(pdf) == []
    pdf.document.set_toc([[1, "Arrivals", 1], [2, "Pilots", 1]])
    assert headings(pdf) == [(1, "Arrivals"), (2, "Pilots")]


def test_tags_name_headings_too():
    pdf = Pdf().text(60, 160, "Arrivals").prose(185)
    document, page = pdf.document, pdf.page.xref
    root, tags = document.get_new_xref(), []
    for mark, (name, stream) in enumerate(zip(("H2", "P"), pdf.page.get_contents(), strict=False)):
        begin = f"/{name} <</MCID {mark}>> BDC ".encode()
        document.update_stream(stream, begin + document.xref_stream(stream) + b" EMC")
        tag = document.get_new_xref()
        document.update_object(tag, f"<</S/{name}/P {root} 0 R/Pg {page} 0 R/K {mark}>>")
        tags.append(f"{tag} 0 R")
    kids = f"[{' '.join(tags)}]"
    document.update_object(root, f"<</Type/StructTreeRoot/K{kids}/ParentTree<</Nums[0{kids}]>>>>")
    document.xref_set_key(page, "StructParents", "0")
    document.xref_set_key(document.pdf_catalog(), "StructTreeRoot", f"{root} 0 R")
    assert headings(pdf) == [(2, "Arrivals")]


def on_three_pages(draw):
    pdf = Pdf()
    for number, text in enumerate(PROSE, 1):
        draw((pdf.new_page() if number > 1 else pdf).prose(120, text), number)
    return pdf


@pytest.mark.parametrize(
    "draw",
    [
        lambda pdf, n: pdf.text(60, 40, "Harbour Review", 12, "hebo"),
        lambda pdf, n: pdf.text(60, 770, "This is a draft, and is not to be quoted or passed on."),
        lambda pdf, n: pdf.text(290, 770, ["II", "III", "IV"][n - 1]),
        lambda pdf, n: pdf.text(25, 600, "Lent by the town library", 8, rotate=90),
        lambda pdf, n: pdf.text(150, 420, "SPECIMEN", 48, color=(0.85, 0.85, 0.85)),
        lambda pdf, n: pdf.text(150, 135, "SPECIMEN", 30, color=(0.6, 0.6, 0.6)),
    ],
    ids=["large", "sentence", "roman", "sideways", "pale", "grey"],
)
def test_furniture_of_any_look_leaves_the_body(draw):
    assert on_three_pages(draw).body() == list(PROSE)


@pytest.mark.parametrize(
    ("y", "form", "font"), [(80, "Article {}", "hebo"), (72, "Invoice 104{}", "helv")]
)
def test_titles_that_count_up_with_the_pages_stay(y, form, font):
    pdf = on_three_pages(lambda pdf, n: pdf.text(60, y, form.format(n), font=font))
    assert pdf.body()[::2] == [form.format(n) for n in (1, 2, 3)]


def test_a_total_at_the_foot_and_a_white_title_stay():
    pdf = Pdf().prose(300).text(60, 715, "Tonnes landed").text(60, 735, "482")
    pdf.page.draw_rect((0, 60, 600, 160), fill=(0, 0, 0.4))
    pdf.text(60, 120, "Review", 36, color=(1, 1, 1)).text(60, 138, "Spring", color=(1, 0.6, 0))
    assert pdf.body() == ["Review", "Spring", PROSE[0], "Tonnes landed", "482"]
