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


def berths(*boxes):
    deck, slide = new_slide()
    table = slide.shapes.add_table(2, 3, Pt(100), Pt(200), Pt(450), Pt(80)).table
    table.cell(0, 0).text, table.cell(1, 0).text = "North", "South"
    for text, frame in boxes:
        slide.shapes.add_textbox(*map(Pt, frame)).text_frame.text = text
    return [cell.text for cell in pages(deck)[0].blocks[-1].cells]


def test_a_box_larger_than_its_text_is_read_where_the_text_stands():
    found = berths(("Open", (255, 203, 330, 30)), ("Shut", (405, 243, 140, 90)))
    assert found == ["North", "Open", "", "South", "", "Shut"]


def test_a_box_down_a_column_gives_each_cell_a_paragraph():
    assert berths(("Open\nShut", (255, 203, 140, 75))) == ["North", "Open", "", "South", "Shut", ""]


def test_a_typed_fraction_stays_apart_from_its_whole_number():
    deck, slide = new_slide()
    fraction = run("1", 'baseline="30000"') + run("/") + run("2", 'baseline="-25000"')
    add(slide, shape(run("Add 5") + fraction))
    assert pages(deck)[0].blocks[-1].text == "Add 5 1/2"
