import pymupdf
import pytest

from tests.typesetting import Pdf

FONT = pymupdf.Font("cjk")


def set_glyphs(pdf, x, y, text, *, space=None, down=False):
    """With `space`, a space is that much room and no glyph; `^` is a quarter em of room."""
    writer = pymupdf.TextWriter(pdf.page.rect)
    for char in text:
        room = 2.5 if char == "^" else space if char == " " else None
        if room is None:
            writer.append((x, y), char, FONT, 10)
        x, y = (x, y + 10) if down else (x + (room or FONT.text_length(char, 10)), y)
    writer.write_text(pdf.page)
    return pdf


def stacked(lines):
    pdf = Pdf()
    for number, line in enumerate(lines):
        set_glyphs(pdf, 60, 200 + 16 * number, line)
    return pdf


@pytest.mark.parametrize("space", [None, 3])
def test_korean_has_its_spaces_whether_or_not_they_are_drawn(space):
    text = "등대 계단은 가을 전에 모두 고쳤다."
    assert set_glyphs(Pdf(), 60, 200, text, space=space).body() == [text]


@pytest.mark.parametrize("text", ["제^1^장 등대는 10^월에 문을 연다.", "灯台は^10^月に開く。"])
def test_the_room_around_digits_is_no_space(text):
    assert set_glyphs(Pdf(), 60, 200, text).body() == [text.replace("^", "")]


def test_korean_lines_join_inside_words_and_at_spaces():
    lines = [
        "겨울에는 도선사가 모자라서 큰 배가 외항",
        "에서 기다렸고 의회는 새해부터 도",
        "선사를 더 뽑아 배가 기다리는 시간을",
        "줄이기로 했다.",
    ]
    assert stacked(lines).body() == [
        "겨울에는 도선사가 모자라서 큰 배가 외항에서 기다렸고 "
        "의회는 새해부터 도선사를 더 뽑아 배가 기다리는 시간을 줄이기로 했다."
    ]


@pytest.mark.parametrize(
    "lines",
    [
        [
            "灯台の階段は秋の嵐の前に直った。",
            "守人の小屋にはまだ屋根がなく、道",
            "は大潮のたびに沈む。",
        ],
        ["灯塔的楼梯在秋季大风之前已经修", "好，但是守塔人的小屋还没有屋顶", "可以遮雨。"],
    ],
)
def test_chinese_and_japanese_lines_join_with_no_space(lines):
    assert stacked(lines).body() == ["".join(lines)]


def test_upright_letters_in_columns_are_read_down_from_the_right():
    columns = ["灯台の階段は秋の嵐の前に直っ", "たが守人の小屋にはまだ屋根が", "ない。"]
    pdf = Pdf()
    for number, column in enumerate(columns):
        set_glyphs(pdf, 500 - 16 * number, 200, column, down=True)
    assert pdf.body() == ["".join(columns)]


def test_a_rule_parts_korean_cells_that_touch():
    pdf = Pdf().grid((59, 81, 103), (189, 203, 217))
    set_glyphs(set_glyphs(pdf, 60, 200, "어종 무게", space=2), 60, 214, "청어 가득", space=2)
    assert (
        set_glyphs(pdf, 60, 300, "올해 잡은 물고기 의 양").table().text
        == "어종 | 무게\n청어 | 가득"
    )


def test_hebrew_with_numbers_and_latin_comes_in_logical_order():
    text = "המגדלור תוקן בשנת 2025, לפני הסערות (בסתיו) בעזרת Harbour Works ועלה 15% יותר."
    pdf = Pdf()
    pdf.page.insert_htmlbox((40, 200, 560, 300), f'<p dir="rtl">{text}</p>')
    assert pdf.body() == [text]


def test_the_letters_of_an_arabic_ligature_keep_their_order():
    letters = {"a": "ا", "b": "لأ", "c": "و", "d": "ل", "e": "لا", "f": "س", "g": "م"}
    assert Pdf().text(400, 200, "dcba gef").remap("helv", letters).body() == ["سلام الأول"]
