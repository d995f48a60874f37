"""Each test reads the same document as HWPX and as HWP 5."""

import io

import pytest
from PIL import Image

from pagemill.document import Kind, Run
from pagemill.formats.hwp.equations import to_latex
from tests.formats.hwp import documents as d
from tests.formats.hwp.documents import box, cell, control, field, p, run, table


def blocks_of(*paragraphs, extra=()):
    files = d.parts("".join(paragraphs), extra=extra)
    blocks = d.content_of(d.hwpx(files)).blocks
    assert d.content_of(d.hwp(files)).blocks == blocks
    return blocks


def outline(*paragraphs):
    return [(block.kind.value, block.level, block.text) for block in blocks_of(*paragraphs)]


def texts(*paragraphs):
    return [f"({b.text})" if b.hidden else b.text for b in blocks_of(*paragraphs)]


def test_outline_levels_are_headings_with_their_numbers():
    found = outline(
        p("총칙", shape=d.OUTLINE_1),
        p("목적", shape=d.OUTLINE_2),
        p("운영", shape=d.OUTLINE_1),
        p("조직", shape=d.OUTLINE_2),
        p("부록", style=1),
    )
    assert found == [
        ("heading", 1, "제1장 총칙"),
        ("heading", 2, "1.1 목적"),
        ("heading", 1, "제2장 운영"),
        ("heading", 2, "2.1 조직"),
        ("heading", 1, "부록"),
    ]


def test_an_outline_level_that_numbers_sentences_is_a_list():
    found = outline(
        p("총칙", shape=d.OUTLINE_1),
        p("직원은 규정을 지켜야 한다.", shape=d.OUTLINE_2),
        p("그 밖의 사항", shape=d.OUTLINE_2),
    )
    assert [kind for kind, _, _ in found] == ["heading", "list_item", "list_item"]


def test_each_list_counts_on_its_own():
    shapes = [d.NUMBER_1, d.NUMBER_2, d.NUMBER_2, d.OTHER_LIST, d.NUMBER_1, d.NUMBER_2, d.BULLET]
    found = texts(*(p("항목", shape=shape) for shape in shapes))
    assert found == ["1. 항목", "가. 항목", "나. 항목", "③ 항목", "2. 항목", "가. 항목", "항목"]


def test_typed_bullets_nest_and_a_remark_keeps_its_mark():
    lines = ["○ 대상", "- 청년", "※ 34세까지", "ㅇ기간", "○○○ 귀하", "- 아 래 -", "-3도"]
    assert outline(*map(p, lines)) == [
        ("list_item", 1, "대상"),
        ("list_item", 2, "청년"),
        ("list_item", 3, "※ 34세까지"),
        ("list_item", 1, "기간"),
        *(("paragraph", None, line) for line in lines[4:]),
    ]


def test_an_item_that_was_wrapped_by_hand_is_one_item():
    first = "작업 장소는 보안 등 특별한 사유가 있는 경우를 제외하고는 계약상대자가"
    assert texts(p(f" ○ {first}"), p("     정할 수 있다."), p("     끝.")) == [
        f"{first} 정할 수 있다.",
        "끝.",
    ]


def test_a_title_box_and_a_frame_give_a_heading_and_paragraphs():
    title = table([p(run("Ⅰ", d.LARGE)), "", p(run("과업안내", d.LARGE))])
    data = table(["구분", "금액"], ["무대", "1,200"])
    frame = table([p("과업의 범위는 다음 표와 같다.") + p(data)])
    assert outline(p(title), p(frame)) == [
        ("heading", 1, "Ⅰ 과업안내"),
        ("paragraph", None, "과업의 범위는 다음 표와 같다."),
        ("table", None, "구분 | 금액\n무대 | 1,200"),
    ]


def test_a_table_has_its_caption_merged_cells_and_shaded_header():
    number = '<hp:ctrl><hp:autoNum num="3" numType="TABLE"/></hp:ctrl>'
    head = [cell(0, 0, p(run("담당", d.WHITE)), across=2, fill=d.NAVY)]
    caption, grid = blocks_of(p(table(head, ["이름", "김"], caption=p("표 ", number, " 명단"))))
    assert (caption.kind, caption.text) == (Kind.CAPTION, "표 3 명단")
    assert [(c.text, c.column_span, c.header) for c in grid.cells] == [
        ("담당", 2, True),
        ("이름", 1, False),
        ("김", 1, False),
    ]


def test_text_boxes_follow_their_paragraph_from_the_top_unless_they_are_in_its_line():
    group = (
        f'<hp:container>{box("넷", top=9000)}{box("셋")}<hp:pos treatAsChar="1"/></hp:container>'
    )
    floating = p("문장의 ", box("둘", top=9000), box("하나", top=2000), "끝")
    found = texts(floating, p(group), p(box("참고", inline=True), "일정"))
    assert found == ["문장의 끝", "하나", "둘", "셋", "넷", "참고 일정"]


def test_notes_follow_their_list_and_endnotes_the_document():
    foot, end = control("footNote", "각주", 'number="1"'), control("endNote", "출처", 'number="1"')
    found = texts(p("○ 하나", foot), p("○ 둘", end), p("맺음"))
    assert found == ["하나[1]", "둘[미주 1]", "[1] 각주", "맺음", "[미주 1] 출처"]


def test_a_memo_is_a_comment_with_its_author():
    memo = field("MEMO", "예산", "다시 확인", Command="MEMO/65535/1/0/0/김철수/", Author="김철수")
    assert outline(p(memo)) == [("paragraph", None, "예산"), ("comment", None, "김철수: 다시 확인")]


def test_headers_and_footers_are_furniture_once():
    header = control("header", "대외비")
    assert outline(p(header, control("footer", "총무과"), "본문"), p(header)) == [
        ("paragraph", None, "본문"),
        ("page_header", None, "대외비"),
        ("page_footer", None, "총무과"),
    ]


def test_white_and_tiny_text_and_hidden_comments_are_hidden():
    found = texts(
        p("보임", run("흰색", d.WHITE), "끝", run("작음", d.TINY)),
        p(run("그림자", d.SHADOWED), control("hiddenComment", "설명")),
    )
    assert found == ["보임 끝", "(흰색 작음)", "그림자", "(설명)"]


def test_white_text_is_seen_where_something_may_lie_behind_it():
    assert texts(p(box("", wrap="BEHIND_TEXT")), p(run("표지", d.WHITE))) == ["표지"]


def test_a_prompt_is_hidden_and_a_filled_field_is_text():
    command = "Clickhere:set:44:Direction:wstring:2:이름 HelpState:wstring:0:  "
    fields = (field("CLICK_HERE", text, Command=command) for text in ("이름", "홍길동"))
    assert texts(*(p("성명: ", each) for each in fields)) == ["성명:", "(이름)", "성명: 홍길동"]


def test_emphasis_and_links_are_kept():
    link = field("HYPERLINK", "안내", Command=r"https\://example.org/a\?b;1;0;0;")
    shapes = {"굵게": d.BOLD, "취소": d.STRUCK, "m": d.NOT_STRUCK, "2": d.RAISED}
    (block,) = blocks_of(p(*(run(text, shape) for text, shape in shapes.items()), link))
    assert block.runs == (
        Run("굵게", frozenset({"bold"})),
        Run("취소", frozenset({"struck"})),
        Run("m"),
        Run("²", frozenset({"raised"})),
        Run("안내", link="https://example.org/a?b"),
    )


def test_special_characters_and_form_controls_are_text():
    found = texts(
        p('<hp:compose circleType="SHAPE_CIRCLE" composeText="12"/>', "\U000f0854책\U000f0855"),
        p("<hp:dutmal><hp:mainText>漢字</hp:mainText><hp:subText>한자</hp:subText></hp:dutmal>"),
        p('<hp:checkBtn caption="예" value="CHECKED"/><hp:checkBtn caption="아니요"/>'),
    )
    assert found == ["⑫《책》", "漢字(한자)", "☑ 예 ☐ 아니요"]


def test_tracked_changes_are_accepted():
    begin, end = '<hp:deleteBegin Id="1" TcId="1"/>', '<hp:deleteEnd Id="1" TcId="1" paraend="0"/>'
    added = '<hp:insertBegin Id="2" TcId="2"/>새 <hp:insertEnd Id="2" TcId="2"/>'
    body = p(f"앞 {begin}지운", shape=d.NUMBER_1) + p(f"말{end}{added}뒤", shape=d.NUMBER_1)
    blocks = d.content_of(d.hwpx(d.parts(body))).blocks
    assert [block.text for block in blocks] == ["1. 앞 새 뒤"]


def test_an_equation_on_its_own_line_is_a_formula():
    equation = "<hp:equation><hp:script>{a} over {b}</hp:script></hp:equation>"
    assert outline(p(equation)) == [("formula", None, r"\frac{a}{b}")]


@pytest.mark.parametrize(
    ("script", "latex"),
    [
        ("1 OVER 2 TIMES rm x", r"\frac{1}{2} \times x"),
        ("left { x right }", r"\left\{ x \right\}"),
        ("sum from {k=1} to n k", r"\sum_{k = 1}^n k"),
        ("sinx le Gamma `DEG", r"\sin x \leq \Gamma {}^{\circ}"),
        ("{입찰 가격} over 2", r"\frac{\text{입찰 가격}}{2}"),
        ("{" * 99 + "x", "{" * 99 + "x"),
    ],
)
def test_the_editors_spellings_become_latex(script, latex):
    assert to_latex(script) == latex


def test_a_chart_is_a_table():
    def points(name, value):
        return f'<c:{name}><c:pt idx="0"><c:v>{value}</c:v></c:pt></c:{name}>'

    series = points("tx", "매출") + points("cat", "1분기") + points("val", "4.3")
    chart = (
        '<c:chartSpace xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart"><c:chart>'
        f"<c:plotArea><c:barChart><c:ser>{series}</c:ser></c:barChart></c:plotArea></c:chart>"
        "</c:chartSpace>"
    )
    extra = {"Chart/chart1.xml": chart}
    (block,) = blocks_of(p('<hp:chart chartIDRef="Chart/chart1.xml"/>'), extra=extra)
    assert block.text == "| 매출\n1분기 | 4.3"


@pytest.mark.parametrize("save", [d.hwp, d.hwpx])
def test_a_picture_is_a_region_with_its_authors_description(save):
    png = io.BytesIO()
    Image.effect_noise((200, 200), 80).save(png, "png")
    picture = (
        '<hp:pic><hc:img binaryItemIDRef="image1"/><hp:sz width="9000" height="9000"/>'
        "<hp:shapeComment>그림입니다.\n원본 그림의 이름: a.png\n조직도</hp:shapeComment></hp:pic>"
    )
    files = d.parts(p(picture), extra={"BinData/image1.png": png.getvalue()})
    content = d.content_of(save(files), ocr="auto")
    assert [(block.kind, block.text) for block in content.blocks] == [(Kind.FIGURE, "조직도")]
    assert Image.open(io.BytesIO(content.ocr_regions[0].image)).size == (200, 200)
