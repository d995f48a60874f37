import textwrap

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagemill.document import Box
from pagemill.layout.page.analysis import lay_out
from pagemill.layout.page.elements import PageContent, Word
from tests.typesetting import PROSE, Pdf


def test_columns_stored_across_are_read_down_after_the_text_above():
    pdf = Pdf().prose(100, PROSE[2])
    left, right = (textwrap.wrap(text, 45) for text in PROSE[:2])
    pdf.rows(160, (60, 320), zip(left, right, strict=False), pitch=13)
    pdf.lines(60, 160 + 13 * len(right), left[len(right) :])
    assert pdf.kinds() == [("paragraph", PROSE[n]) for n in (2, 0, 1)]


@pytest.mark.parametrize("letters", [28, 38])
def test_a_paragraph_goes_on_in_the_next_column(letters):
    lines = textwrap.wrap(PROSE[2], letters)
    half = (len(lines) + 1) // 2
    assert Pdf().lines(60, 200, lines[:half]).lines(320, 200, lines[half:]).body() == [PROSE[2]]


def test_an_indent_starts_a_paragraph():
    pdf, y = Pdf(), 200
    for text in PROSE:
        first, *rest = textwrap.wrap(text, 60)
        pdf.text(78, y, first).lines(60, y + 13, rest)
        y += 13 * (1 + len(rest))
    assert pdf.body() == list(PROSE)


def test_short_numbered_items_nest_by_their_indent():
    pdf = Pdf().prose(120)
    items = [(80, "1. Cast off"), (80, "2. Make sail"), (110, "a. jib"), (110, "b. mizzen")]
    for number, (x, text) in enumerate([*items, (80, "3. Steer")]):
        pdf.text(x, 170 + 13 * number, text)
    assert [(b.level, b.text) for b in pdf.read().blocks if b.kind == "list_item"] == [
        (1, "1. Cast off"),
        (1, "2. Make sail"),
        (2, "a. jib"),
        (2, "b. mizzen"),
        (1, "3. Steer"),
    ]


def test_drawn_bullets_make_a_list():
    pdf = Pdf().lines(80, 200, ["Rope", "Tar"])
    pdf.page.draw_circle((70, 197), 1.6, fill=(0, 0, 0))
    pdf.page.draw_rect((68, 208, 71.5, 211.5), color=None, fill=(0, 0, 0))
    assert pdf.kinds() == [("list_item", "Rope"), ("list_item", "Tar")]


def test_code_keeps_its_lines_and_indents():
    pdf = Pdf().prose(120).prose(160, PROSE[1])
    pdf.text(60, 210, "for boat in fleet:", font="cour").text(84, 223, "moor(boat)", font="cour")
    assert pdf.kinds()[2:] == [("code", "for boat in fleet:\n    moor(boat)")]


def test_captions_and_footnotes_are_marked():
    note = "1 The count leaves out yachts, ferries and the vessels of the harbour service."
    pdf = Pdf().prose(120).text(60, 300, "Figure 2: The outer anchorage")
    pdf.rule(60, 680, 200, 680).text(60, 692, note, 8)
    assert [kind for kind, _ in pdf.kinds()] == ["paragraph", "caption", "footnote"]


@pytest.mark.parametrize("leader", ["", " " + "." * 90])
def test_a_contents_entry_keeps_its_page_number(leader):
    entries = [("Arrivals", "2"), ("The lighthouse", "9"), ("Landings", "14"), ("Accounts", "30")]
    pdf = Pdf().rows(200, (60, 520), [(title + leader, page) for title, page in entries], pitch=20)
    assert pdf.body() == [f"{title} {page}" for title, page in entries]


def test_letter_spaced_and_overprinted_words_come_whole_and_once():
    pdf, x = Pdf(), 60
    for letter in "TIDE TABLE":
        pdf.text(x, 200, letter)
        x += pymupdf.get_text_length(letter, "helv", 10) + 4
    for shift in (0, 0.3, 0.6):
        pdf.text(60 + shift, 300, "Keep clear of the crane")
    assert pdf.body() == ["TIDE TABLE", "Keep clear of the crane"]


def test_a_hyphen_at_a_line_end_stays_only_in_a_compound():
    lines = [
        "The council heard a long and detailed report on the recon-",
        "struction of the quay, which has long been a rather well-",
        "used place, and on the new cranes that stand at the deep-",
        "water berth. No other deep-water berth is free.",
    ]
    (text,) = Pdf().lines(60, 200, lines).body()
    assert all(word in text for word in ("reconstruction", "well-used", "the deep-water"))


PLACES = st.tuples(st.integers(0, 11), st.integers(0, 14))
RULES = st.tuples(PLACES, st.integers(1, 10), st.booleans())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        PLACES, st.tuples(st.sampled_from(["w{}x", "{}", "W{}x.", "({})"]), st.booleans())
    ),
    st.lists(RULES, max_size=14),
)
def test_any_arrangement_keeps_every_word_once(placed, rules):
    words = [
        Word(form.format(1000 + n), 50 + 40 * x, 200 + 13 * y, 87 + 40 * x, 210 + 13 * y, 10, bold)
        for n, ((x, y), (form, bold)) in enumerate(placed.items())
    ]
    boxes = [
        Box(48 + 40 * x, 198 + 13 * y, 48 + 40 * (x + n * level), 198 + 13 * (y + n * (not level)))
        for (x, y), n, level in rules
    ]
    text = " ".join(
        block.text for block in lay_out(PageContent(600, 800, [[w] for w in words], boxes))
    )
    assert [text.count(word.text) for word in words] == [1] * len(words)


def test_a_heading_on_a_line_of_its_own_ends_the_columns_above():
    pdf = Pdf().prose(150, PROSE[0], letters=45).prose(150, PROSE[1], 320, 45)
    pdf.text(60, 250, "Landings", 14).prose(275, PROSE[2], letters=45).prose(275, PROSE[0], 320, 45)
    assert pdf.body() == [*PROSE[:2], "Landings", PROSE[2], PROSE[0]]


def test_a_raised_digit_does_not_change_the_number_before_it():
    end = 60 + pymupdf.get_text_length("It holds 10", "helv", 10)
    pdf = Pdf().text(60, 200, "It holds 10").text(end, 196, "6", 6.5).text(end + 4, 200, " litres.")
    assert pdf.body() == ["It holds 10⁶ litres."]
