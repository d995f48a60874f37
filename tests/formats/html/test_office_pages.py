from tests.formats.html.reading import blocks_of, hidden, seen, texts

TAB = "<span style='font:7.0pt \"Times New Roman\"'>&nbsp;&nbsp; </span>"


def item(tag, level, marker):
    return (
        f"<{tag} class=MsoNormal style='mso-list:l0 level{level} lfo1'><![if !supportLists]>"
        f"<span style='mso-list:Ignore'>{marker}{TAB}</span><![endif]>a<o:p></o:p></{tag}>"
    )


def test_words_lists_and_headings_have_their_numbers():
    filtered = f"<p class=MsoListParagraph><span>가.{TAB}</span>a</p>"
    page = item("h1", 1, "제3조") + item("p", 2, "3.2") + item("p", 3, "o") + filtered
    assert [(block.kind, block.level, block.text) for block in blocks_of(page)] == [
        *[("heading", 1, "제3조 a"), ("list_item", 2, "3.2 a")],
        *[("list_item", 3, "a"), ("list_item", 1, "가. a")],
    ]


def test_words_title_changes_notes_and_comments():
    assert seen(
        "<p class=MsoTitle>T<p>a<span class=msoDel><del>x</del></span>"
        "<a href=#_ftn1 name=_ftnref1>[1]</a><a class=msocomanchor id=_anchor_1>[K1]</a><p>b"
        "<div id=ftn1><p><a href=#_ftnref1 name=_ftn1>[1]</a> c</div>"
        "<div id=_com_1 class=msocomtxt><p><a class=msocomoff>[K1]</a>d</div>"
    ) == [
        *[("heading", "T"), ("paragraph", "a[1]"), ("footnote", "[1] c"), ("comment", "d")],
        ("paragraph", "b"),
    ]


def test_words_equation_is_latex_and_not_its_picture():
    assert seen(
        "<p class=MsoNormal><!--[if gte msEquation 12]><m:oMath><m:f><m:num><i><m:r>a</m:r></i>"
        "</m:num><m:den><m:r>b</m:r></m:den></m:f></m:oMath><![endif]-->"
        "<![if !msEquation]><img alt=x src=a.png><![endif]>"
    ) == [("formula", r"\frac{a}{b}")]


def test_excels_table_has_whole_values_and_no_hidden_column():
    page = (
        "<html><meta name=ProgId content=Excel.Sheet><table><col><col width=0 style='display:none'>"
        "<tr><td>품목<td>원가<td>수량<tr><td>스테인<span style='display:none'>리스</span>"
        "<td>90<td>007</table>"
    )
    assert texts(page, "a.xls") == ["품목 | 수량\n스테인리스 | 007"]
    assert hidden(page, "a.xls") == ["원가", "90"]
