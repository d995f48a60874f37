import pytest

from pagemill import search
from tests.retrieval.outs import Out

RULE = "제15조 회사는 1년간 80퍼센트 이상 출근한 근로자에게 {}일의 연차 유급휴가를 준다."
PRICE = "견적 금액은 부가가치세를 포함하여 모두 {} 원이며 발행한 날부터 한 달 동안 유효합니다."


def paths(hits):
    return [hit["relative_path"] for hit in hits]


def test_more_copies_than_candidates_leave_room_for_other_passages(tmp_path):
    copies = {f"team{n}/leave.pdf": ["leave leave leave"] for n in range(70)}
    out = Out(tmp_path).put(copies | {"other.pdf": ["Unpaid leave needs a long letter."]}).path
    first, second = search(out, "leave")
    assert (len(first["duplicates"]), second["relative_path"]) == (69, "other.pdf")
    assert not any("text" in copy for copy in first["duplicates"])
    assert len(search(out, "leave", fold=False)) == 5


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("인사/취업규칙_2022.pdf", "인사/취업규칙_2024.pdf"),
        ("인사/2023년/취업규칙.pdf", "인사/2024년/취업규칙.pdf"),
        ("인사/백업/취업규칙.pdf", "인사/취업규칙.pdf"),
        ("취업규칙(구).pdf", "취업규칙.pdf"),
        ("취업규칙.pdf", "취업규칙_최종본.pdf"),
        ("취업규칙_231230.pdf", "취업규칙_240102.pdf"),
        ("rules v2.pdf", "rules v10.pdf"),
        ("old/rules.docx", "rules.pdf"),
        ("rules_2019.pdf", "rules.pdf"),
        ("rules.pdf", "rules_v2.pdf"),
        ("rules_v1.pdf", "rules_v3_2024.pdf"),
        ("rules.pdf", "rules_2024_final.pdf"),
        ("취업규칙_190102.pdf", "취업규칙_240715.pdf"),
        ("취업규칙_23년.pdf", "취업규칙_2024.pdf"),
        ("rules_v2.pdf", "rules_final.pdf"),
        ("rules_v1_final.pdf", "rules_v2.pdf"),
        ("규정_2022_최종.pdf", "규정_2024.pdf"),
        ("규정 2차 개정.pdf", "규정 3차 개정.pdf"),
    ],
)
def test_the_newest_edition_is_shown_and_the_older_keeps_its_text(tmp_path, older, newer):
    out = Out(tmp_path).put({older: [RULE.format(15)], newer: [RULE.format(20)]}).path
    (hit,) = search(out, "연차 유급휴가")
    (other,) = hit["duplicates"]
    assert (hit["relative_path"], other["relative_path"]) == (newer, older)
    assert "20일" in hit["text"] and "15일" in other["text"]


def test_the_edition_that_the_query_names_is_shown(tmp_path):
    editions = {"규칙_2022.pdf": [RULE.format(15)], "규칙_2024.pdf": [RULE.format(20)]}
    out = Out(tmp_path).put(editions).path
    assert paths(search(out, "2022년 연차 휴가")) == ["규칙_2022.pdf"]
    assert paths(search(out, "연차 휴가 15일")) == ["규칙_2022.pdf"]


@pytest.mark.parametrize("query", ["what may 연차 be", "연차 article 05", "1년 근무 연차"])
def test_a_word_or_a_number_that_is_no_date_chooses_no_edition(tmp_path, query):
    editions = {"규칙_2019-05-01.pdf": [RULE.format(15)], "규칙_2024-07-15.pdf": [RULE.format(20)]}
    assert paths(search(Out(tmp_path).put(editions).path, query)) == ["규칙_2024-07-15.pdf"]


def test_editions_that_say_when_they_were_revised_are_still_one_hit(tmp_path):
    editions = {
        "old/규칙.pdf": [RULE.format(15) + " 2019"],
        "규칙.pdf": [RULE.format(15) + " 2024"],
    }
    assert paths(search(Out(tmp_path).put(editions).path, "연차")) == ["규칙.pdf"]


BILL = "The amount due for electricity {} is {} dollars. Please pay it by transfer within ten days."


@pytest.mark.parametrize("query", ["the electricity bill for February", "2월 electricity"])
def test_the_month_that_the_query_names_is_shown(tmp_path, query):
    bills = {f"bill_2024-0{n}.pdf": [BILL.format("", 37 * n)] for n in (1, 2, 3)}
    assert paths(search(Out(tmp_path).put(bills).path, query)) == ["bill_2024-02.pdf"]


@pytest.mark.parametrize(
    "periods", [("January", "February"), ("1월", "2월"), ("2024-01", "2024-02")]
)
def test_the_documents_of_a_series_stay_apart(tmp_path, periods):
    bills = {f"bill_2024-0{n}.pdf": [BILL.format(own, 37)] for n, own in enumerate(periods, 1)}
    assert sorted(paths(search(Out(tmp_path).put(bills).path, "electricity"))) == list(bills)


def test_a_passage_is_never_hidden_behind_one_that_lacks_a_word_of_the_query(tmp_path):
    bills = {f"unit {n}.pdf": [BILL.format(name, 37)] for n, name in ((1904, "Ann"), (2011, "Bo"))}
    assert paths(search(Out(tmp_path).put(bills).path, "what Ann must pay"))[0] == "unit 1904.pdf"


@pytest.mark.parametrize(
    "names", [("삼호전자/견적서.pdf", "대한물산/견적서.pdf"), ("quote-1001.pdf", "quote-1002.pdf")]
)
def test_documents_from_one_template_stay_apart(tmp_path, names):
    out = Out(tmp_path).put({name: [PRICE.format(n)] for n, name in enumerate(names)}).path
    assert sorted(paths(search(out, "견적 금액"))) == sorted(names)


def test_a_folder_is_searched(tmp_path):
    quotes = {
        f"{name}/견적서.pdf": [PRICE.format(n)] for n, name in enumerate(["대한물산", "삼호전자"])
    }
    out = Out(tmp_path).put(quotes).path
    assert paths(search(out, "삼호전자 견적 금액"))[0] == "삼호전자/견적서.pdf"
    assert paths(search(out, "대한물산의 견적 금액"))[0] == "대한물산/견적서.pdf"


def test_a_copy_outside_the_filter_is_not_named(tmp_path):
    groups = {"a.pdf": {"group": "all"}, "secret/a.pdf": {"group": "board"}}
    out = Out(tmp_path).put(dict.fromkeys(groups, ("tug",)), groups).path
    (hit,) = search(out, "tug", any={"group": ["all"]})
    assert (hit["relative_path"], hit["duplicates"]) == ("a.pdf", [])
