from tests.formats.docx.documents import blocks, p, style, tbl, tc, texts, tr, val


def cells(table, **sides):
    (block,) = (each for each in blocks(table, **sides) if not each.hidden)
    return {c.text: (c.row, c.column, c.row_span, c.column_span) for c in block.cells if c.text}


def headers(table, **sides):
    return [cell.text for cell in blocks(table, **sides)[0].cells if cell.header]


def test_cells_are_merged_across_and_down():
    table = tbl(
        tr(tc("a", val(vMerge="restart")), tc("b", val(gridSpan=2))),
        tr(tc("covered", "<w:vMerge/>"), "c", "d"),
        tr(tc("e", val(hMerge="restart")), tc("", "<w:hMerge/>"), "f"),
        tr("g", "h", format=val(gridBefore=1)),
    )
    assert cells(table) == {
        **{"a": (0, 0, 2, 1), "b": (0, 1, 1, 2), "c": (1, 1, 1, 1), "d": (1, 2, 1, 1)},
        **{"e": (2, 0, 1, 2), "f": (2, 2, 1, 1), "g": (3, 1, 1, 1), "h": (3, 2, 1, 1)},
    }
    assert [block.text for block in blocks(table) if block.hidden] == ["covered"]


def test_a_ragged_edge_makes_no_column():
    table = tbl(tr("a", tc("b", val(gridSpan=2))), tr("c", "d"))
    assert cells(table)["b"] == (0, 1, 1, 1)


def test_rows_and_cells_in_content_controls_are_read():
    control = "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>".format
    assert texts(tbl(control(tr("a", "b")), tr(control(tc("c")), "d"))) == ["a | b\nc | d"]


def test_a_table_inside_a_frame_of_one_cell_is_a_table():
    inner = tbl(tr("a", "b"), tr("c", "d"))
    assert texts(tbl(tr(tc(p("Before") + inner + p())))) == ["Before", "a | b\nc | d"]


def test_header_rows_are_those_that_repeat_or_that_the_style_sets_apart():
    rows = tr("c", "d"), tr("e", "f")
    assert headers(tbl(tr("a", "b", format="<w:tblHeader/>"), *rows)) == ["a", "b"]
    styles = style("Grid", type="table", more='<w:tblStylePr w:type="firstRow"/>')
    assert headers(tbl(*rows, format=val(tblStyle="Grid", tblLook="04A0")), styles=styles) == [
        *"cd"
    ]
    assert headers(tbl(*rows, format=val(tblStyle="Grid", tblLook="0480")), styles=styles) == []
