import textwrap

from tests.typesetting import PROSE, Pdf

LEFT = [f"Moorings on the {side} quay by the week" for side in ("north", "south", "east", "west")]
RIGHT = [f"Repairs to {part} at the old boat yard" for part in ("hulls", "masts", "sails", "oars")]


def test_cards_with_uneven_tops_are_read_by_column():
    pdf = Pdf()
    for n, (left, right) in enumerate(zip(LEFT, RIGHT, strict=True)):
        pdf.text(60, 120 + 70 * n, f"Offer {n}", 12, "hebo").lines(60, 136 + 70 * n, [left] * 2)
        pdf.text(330, 140 + 70 * n, f"Trade {n}", 12, "hebo").lines(330, 156 + 70 * n, [right] * 2)
    text = " ".join(pdf.body())
    assert text.rindex("Moorings") < text.index("Trade 0")


def test_lists_side_by_side_are_read_one_after_the_other():
    left, right = [*LEFT, "Water"], [*RIGHT, "Paint"]
    pdf = Pdf().lines(60, 120, [f"· {x}" for x in left]).lines(330, 120, [f"· {x}" for x in right])
    assert pdf.body() == left + right


def test_a_title_beside_a_paragraph_stays_out_of_it():
    pdf = Pdf().lines(60, 130, ["A busy", "Winter"], 28).prose(118, x=300, letters=45)
    assert " ".join(pdf.body()) == f"A busy Winter {PROSE[0]}"


def test_a_paragraph_that_runs_around_a_sidebar_is_one():
    text = " ".join(PROSE)
    first = textwrap.wrap(text, 100)[0]
    narrow = textwrap.wrap(text[len(first) + 1 :], 45)
    pdf = Pdf().text(60, 120, first).lines(60, 133, narrow[:7])
    pdf.text(60, 133 + 7 * 13, " ".join(narrow[7:]))
    pdf.prose(140, PROSE[1], x=330, letters=40, size=9)
    assert pdf.body() == [text, PROSE[1]]
