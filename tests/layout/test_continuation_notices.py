import pytest

from pagemill.document import Block, Box, Cell, Kind, PageBox, table_block
from pagemill.document.layout_cues import Cues
from pagemill.layout.structure.continuations import join_continued
from tests.typesetting import Pdf

NOTICES = """\
Table 3 (continued)
Table 3 (Continued) Sales by region
TABLE III. (Cont.)
Table 3. Cont.
Table 3 continued
Table 3 Continued. Sales by region
Table 3: Sales by region—Continued
Table 3-continued
Sales by region - continued
Sales by region, cont'd
Sales by region (cont’d)
Sales by region (in millions, continued)
Sales by region continued
3. Sales by region cont'd (in millions)
cont'd
Continued
Continued Table 3
continued on next page
Sales (continued from previous page)
Continued from page 12
(Table continues)
(계속)
- 계속 -
<표 3> 계속
표 3. 지역별 매출(계속)
다음 페이지에 계속
续表
续表 3 各地区销售额
续上表
表3（续）
表三（续）
(continued 2)
（続き）
表3 続き
前ページからの続き""".splitlines()
HEADINGS = """\
Continued growth in Asia
Table 4. Continued growth in Asia
Table 4 Continued operations
Table 4. Growth continued
Why the outbreak has continued
Revenue – continued operations
Profit (continued operations)
Continued, steady growth
Continued from strength to strength
Cont. margin by product
Sales by region continued to grow
계속영업이익
계속 성장하는 시장
표 4. 계속기업 가정
손익(계속영업)
매출 성장 계속
持续经营利润
持续表现
续保率
表4 续约情况
办理手续
收入（持续）
手続き
引き続き好調な事業
Table 4 (continued)
Table 4. Costs by region (continued)
Table 4. Sales by region (continued)
Table 3-1 (continued)
Continued Table 4
续表 4
Note 5 - Leases (continued)
Costs by region (continued)
연구개발비 (계속)
2. 계속
신규/계속
사업 현황(신규, 계속)
Projects (new/continued)
Sales by region (new, continued)
合同（新签/续）
Continued Q4
CONTINUED FY2024
Continued 2024""".splitlines()


def joined(between, titles=("Table 3. Sales by region",)):
    def text(words, page, y):
        place = PageBox(page, Box(0.1, y, 0.9, y + 0.02))
        return Block(Kind.HEADING, words, (place,), cues=Cues())

    def table(value, page, y):
        cells = [Cell(0, 0, "Region", header=True), Cell(1, 0, value)]
        block = table_block(cells, PageBox(page, Box(0.1, y, 0.9, y + 0.2)))
        return Block(block.kind, block.text, block.boxes, cells=block.cells, cues=Cues())

    first = [*(text(title, 1, 0.6) for title in titles), table("North", 1, 0.7)]
    blocks = join_continued([*first, text(between, 2, 0.15), table("South", 2, 0.2)])
    return [[cell.text for cell in block.cells] for block in blocks if block.cells]


@pytest.mark.parametrize("notice", NOTICES)
def test_a_table_goes_on_past_a_notice(notice):
    assert joined(notice) == [["Region", "North", "South"]]


@pytest.mark.parametrize("heading", HEADINGS)
def test_a_heading_that_only_holds_the_word_parts_two_tables(heading):
    assert joined(heading) == [["Region", "North"], ["Region", "South"]]


@pytest.mark.parametrize(
    ("titles", "between", "count"),
    [
        (["Note 5 - Leases", "Table 3. Rents"], "Note 5 - Leases (continued)", 1),
        (["5. Leases", "Table 3. Rents"], "Note 5 - Leases (continued)", 1),
        (["Note 4 - Debt", "Table 3. Rents"], "Note 5 - Leases (continued)", 2),
        (["Notes to the accounts", "Rents"], "Notes to the accounts (continued)", 1),
        (["Acme Inc.", "Cash flows (in millions)"], "ACME INC. CASH FLOWS (Continued)", 1),
        (["合并资产负债表"], "合并资产负债表(续)", 1),
        (["合并资产负债表"], "合并利润表(续)", 2),
        (["3. 연구개발비"], "연구개발비 (계속)", 1),
        (["Table A-3. Rents"], "Table A.3 (continued)", 1),
        (["Table 2. Costs", "Table 3. Rents"], "Table 2 (continued)", 2),
        (["Table 2. Costs", "Table 3. Rents"], "Costs (continued)", 2),
        (["Rents"], "Table 3 (continued)", 1),
        ([], "Rents (continued)", 1),
        ([], "Outlook: continued", 2),
    ],
)
def test_a_notice_must_name_this_table_or_its_section(titles, between, count):
    assert len(joined(between, titles)) == count


@pytest.mark.parametrize(("between", "count"), [("Table 3 (continued)", 1), ("Continued gains", 2)])
def test_tables_on_two_pages_of_a_pdf(between, count):
    rows = [("Port", "Boats"), ("North", "12"), ("South", "31")]
    pdf = Pdf().rows(652, (65, 205), rows).grid((60, 200, 340), range(640, 690, 16))
    pdf.new_page().text(60, 130, between, 13, "hebo")
    pdf.rows(172, (65, 205), rows).grid((60, 200, 340), range(160, 210, 16))
    assert [kind for kind, _ in pdf.kinds()].count("table") == count
