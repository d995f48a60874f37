import pytest

from pagemill.formats.sheets.number_formats.codes import built_in_code
from pagemill.formats.sheets.number_formats.format import number_format

MARCH_FIRST = 46082.75  # a Sunday in 2026, at 18:00
ACCOUNTING = '_-"₩"* #,##0_-;-"₩"* #,##0_-;_-"₩"* "-"_-;_-@_-'


@pytest.mark.parametrize(
    ("code", "displayed"),
    [
        ("General", {0.1 + 0.2: "0.3", 1 / 3: "0.333333333", 123456789012: "1.23457E+11"}),
        ("General", {1e-10: "1E-10", 0.00001: "0.00001", -12345678901: "-12345678901"}),
        ("0", {0.5: "1", 2.5: "3", -2.5: "-3", -0.4: "0", 1e17 + 64: "100000000000000000"}),
        ("0.00", {1.005: "1.01", 0: "0.00"}),
        ("#.##", {0.5: ".5", 12: "12."}),
        ("0%", {0.115: "12%"}),
        ("000", {7: "007", 1234: "1234"}),
        ("000-0000-0000", {1012345678: "010-1234-5678"}),
        ('#,##0,"천원"', {1234567: "1,235천원"}),
        (ACCOUNTING, {1200: "₩1,200", -5: "-₩5", 0: "₩-"}),
        ("[$€-407] #,##0.0;[Red](0)", {1200: "€ 1,200.0", -3: "(3)"}),
        ('[>=1000]0.0,"K";[<0]"less";0', {2500: "2.5K", -1: "less", 9: "9"}),
        ("0.00E+00", {99999: "1.00E+05", 0.00123: "1.23E-03"}),
        ("##0.0E+0", {12345: "12.3E+3"}),
        ("# ?/?", {2.5: "2 1/2", 0.333: "1/3", 3: "3"}),
        ("?/8", {1.25: "10/8"}),
        ("0.0 m", {2: "2.0 m"}),
        (";;;", {5: ""}),
        ('[DBNum4][$-412]"일금 "General"원정"', {1_200_000: "일금 일백이십만원정"}),
        ("yyyy-mm-dd hh:mm", {MARCH_FIRST: "2026-03-01 18:00", 60: "1900-02-29 00:00", -1: "-1"}),
        ("ddd, mmm d h:mm AM/PM", {MARCH_FIRST: "Sun, Mar 1 6:00 PM"}),
        ('[$-412]m"월" d"일" dddd AM/PM h"시"', {MARCH_FIRST: "3월 1일 일요일 오후 6시"}),
        ("m/d(aaa)", {MARCH_FIRST: "3/1(일)"}),
        ('[$-411]ggge"年"', {MARCH_FIRST: "令和8年"}),
        ("[$-F800]dddd\\, mmmm dd\\, yyyy", {MARCH_FIRST: "2026-03-01"}),
        ("[h]:mm:ss", {1.5: "36:00:00"}),
        ("mm:ss.0", {61.26 / 86400: "01:01.3"}),
    ],
)
def test_a_number_is_written_as_it_is_displayed(code, displayed):
    assert {value: number_format(code).number(float(value)) for value in displayed} == displayed


def test_a_text_has_its_own_section():
    texts = [number_format(code).text("김") for code in ('@"님"', "0;0;0;", "0.0", ACCOUNTING)]
    assert texts == ["김님", "", "김", "김"]


def test_dates_may_count_from_1904():
    assert number_format("yyyy-mm-dd", "", True).number(0.0) == "1904-01-01"


def test_built_in_formats_follow_the_language_of_the_workbook():
    def written(number, language):
        return number_format(built_in_code(number, language), language).number(MARCH_FIRST)

    assert written(14, "") == written(55, "ko") == "2026-03-01"
    assert (written(31, "ko"), written(55, "ja")) == ("2026년 03월 01일", "2026年3月")
    assert number_format('"\\"#,##0', "ko").number(1200.0) == "₩1,200"
