"""Struck words, and text boxes that stand in for a table's cells."""

from pptx.util import Pt

from tests.decks import add, pages, run, shape
from tests.samples import new_slide


def test_a_struck_figure_is_marked_and_set_apart():
    deck, slide = new_slide()
    add(slide, shape(run("Run ") + run("8", 'strike="dblStrike"') + run("12", 'strike="noStrike"')))
    block = pages(deck)[0].blocks[-1].assembled()
    assert (block.text, [(s.kind, s.start, s.end) for s in block.spans]) == (
        "Run 8 12",
        [("struck", 4, 5)],
    )


def test_a_box_over_a_cell_is_read_in_that_cell():
    deck, slide = new_slide()
    table = slide.shapes.add_table(2, 2, Pt(100), Pt(200), Pt(400), Pt(80)).table
    table.cell(0, 0).text, table.cell(1, 0).text = "North", "South"
    add(slide, shape("Planned", box=(310, 243, 150, 30)), shape("Open", box=(310, 203, 150, 30)))
    add(slide, shape("Source: the port", box=(100, 275, 300, 30)))
    *_, found, note = pages(deck)[0].blocks
    assert [cell.text for cell in found.cells] == ["North", "Open", "South", "Planned"]
    assert note.text == "Source: the port"
