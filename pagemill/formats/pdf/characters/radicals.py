"""Replaces radicals with the Han characters that share their glyphs, which a search is for."""

import re
import unicodedata

from pagemill.formats.pdf.characters.page_text import PageText, text_of

_RADICAL = re.compile("[\u2e80-\u2fd5]")
_KANGXI = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}
# Those of the supplement that are characters of their own. NFKC knows only two of them.
_SUPPLEMENT = str.maketrans(
    "⺁⺇⺊⺎⺏⺐⺒⺓⺛⺝⺞⺟⺠⺩⺫⺽⻁⻃⻄⻅⻆⻉⻋⻑⻒⻓⻔⻗⻘⻙⻚⻛⻜⻝⻡⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳",
    "厂几卜兀尣尢巳幺旡月歺母民王罒臼虎覀西见角贝车長镸长门雨青韦页风飞食首马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟",
)
# A radical stands for the old form of a character, but the font draws its own language's.
_JAPANESE = str.maketrans("⼾⿊⾭⿈", "戸黒青黄")
_SIMPLIFIED = str.maketrans("⼾⾭⿈", "户青黄")
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_ONLY_SIMPLIFIED = re.compile("[这们为个时发对说业产动现经务关开过进实账电设资检]")


def replace_radicals(text: PageText) -> None:
    if text.text.isascii() or not _RADICAL.search(text.text):
        return
    local = _JAPANESE if _KANA.search(text.text) else {}
    local = local or (_SIMPLIFIED if _ONLY_SIMPLIFIED.search(text.text) else {})
    for line in text.lines:
        if _RADICAL.search(text_of(line)):
            for char in text.line_chars(line):
                char["c"] = char["c"].translate(local).translate(_SUPPLEMENT).translate(_KANGXI)
            text.respell(line)
