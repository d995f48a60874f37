"""Lines as the default model reads them, with the vowels that it lacks left out."""

import numpy as np
import pytest

from pagemill.document import Box
from pagemill.inference.ocr.scans.text_lines import Letter, LineImage, LineReading
from pagemill.inference.ocr.scans.unknown_scripts import in_vietnamese


def flagged(text):
    readings = [
        LineReading(
            LineImage(Box(0, 20 * row, 300, 20 * row + 16), np.zeros((16, 300), np.uint8)),
            tuple(Letter(sign, x, 1.0) for x, sign in enumerate(line)),
        )
        for row, line in enumerate(text.split("|"))
    ]
    return "|".join(reading.text for reading in in_vietnamese(readings))


@pytest.mark.parametrize(
    "text",
    [
        "CNG HÒA XÃ HI CHÛ NGHÎA VIT NAM|Đc lp - T do - Hnh phúc",
        "CÔNG HÒA XÃ HI CH NGHA VIT NAM",
        "Đc lp - T do - Hnh phúc",
        "Thc don|Ph bò|Bún chá|Cơm tm",
        "Hp đng lao đng|Bng lương",
    ],
)
def test_syllables_that_lost_their_vowel_are_vietnamese(text):
    assert flagged(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "CNG|LNG|PNG|THC|VPN|BCH|NHC",
        "Thé à la CNG, LNG, PNG ou THC",
        "LNG CNG THC|40.000 đ|35.000 đ",
        "Đon 5 cm, 12 mm, 3 km, 40 kn",
        "Međutim, đak je na trg došao s gđom Đurić, tj. dr. Đukić",
        "Mr Trn Đc Thng shall sign the accounts of the club",
        "Có mé ag dul go dtí an Ph. D. lá",
        "Não há pão, só chá: 5 kg, 3 cm, 2 pc",
    ],
)
def test_acronyms_units_names_and_other_languages_are_not(text):
    assert flagged(text) == ""
