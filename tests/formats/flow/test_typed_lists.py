from pagemill.document import Block, Kind
from pagemill.formats.flow.lists import with_structure


def levels(*items):
    blocks = [Block(Kind.PARAGRAPH, each) if isinstance(each, str) else each for each in items]
    return [(block.level, block.text) for block in with_structure(blocks)]


def test_typed_bullets_nest_and_an_empty_one_is_dropped():
    found = levels("○ 매출이 줄었음", "- 환율", "•", "ㅇ 경쟁", "o 대책")
    assert found == [(1, "매출이 줄었음"), (2, "환율"), (1, "경쟁"), (1, "대책")]


def test_automatic_items_keep_their_depth():
    items = [Block(Kind.LIST_ITEM, text, level=2) for text in ("1. One.", "가. Two.")]
    assert levels(*items) == [(2, "1. One."), (2, "가. Two.")]


def test_words_subtitles_and_ticked_boxes_are_no_bullets():
    texts = ["O presidente falou.", "M. Terry", "- 민주묘지에 울려퍼지는 가을밤의 노래 -"]
    texts += ["□ 동의", "■ 거부"]
    assert levels(*texts) == [(None, text) for text in texts]
