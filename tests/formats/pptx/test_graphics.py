from datetime import date

from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from pagemill.document import Span
from tests.decks import add, alternate, attach, body, graphic, pages, rezipped, shape, texts
from tests.samples import new_slide, saved


def with_chart(data, type=XL_CHART_TYPE.LINE):
    deck, slide = new_slide()
    return deck, slide.shapes.add_chart(type, 0, 2_000_000, 4_000_000, 3_000_000, data).chart


def test_a_merged_head_is_a_head_and_a_cell_keeps_its_link():
    deck, slide = new_slide()
    table = slide.shapes.add_table(3, 2, 0, 2_000_000, 4_000_000, 2_000_000).table
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(2, 1).text = "one\ntwo"
    table.cell(2, 1).text_frame.paragraphs[1].runs[0].hyperlink.address = "https://a.example"
    block = pages(deck)[0].blocks[1]
    assert [(c.row, c.column, c.row_span, c.header) for c in block.cells] == [
        *[(0, 0, 2, True), (0, 1, 1, True), (1, 1, 1, True)],
        *[(2, 0, 1, False), (2, 1, 1, False)],
    ]
    assert block.assembled().spans == (Span("link", 4, 7, "https://a.example", cell=4),)


def test_a_chart_has_its_titles_dates_percentages_and_gaps():
    data = CategoryChartData(number_format="0%")
    data.categories = [date(2024, 5, 1), date(2024, 6, 1)]
    data.add_series("Full", (0.07, None))
    data.add_series("Boats", (4.4000000000000004, 1250), '#,##0 "days"')
    data.add_series("Dues", (9, 1250.5), "#,##0.0 USD")
    deck, chart = with_chart(data)
    chart.chart_title.text_frame.text = "Berths"
    chart.value_axis.axis_title.text_frame.text = "Share"
    assert [(block.kind, block.text) for block in pages(deck)[0].blocks[1:]] == [
        ("caption", "Berths"),
        (
            "table",
            "| Full | Boats | Dues\n2024-05-01 | 7% | 4.4 | 9\n2024-06-01 |  | 1250 | 1250.5",
        ),
        ("paragraph", "Share"),
    ]


def test_categories_of_two_levels_are_two_columns():
    data = CategoryChartData()
    year = data.add_category("2024")
    for quarter in ("Q1", "Q2"):
        year.add_sub_category(quarter)
    data.add_series("Boats", (1, 2))
    assert texts(pages(with_chart(data)[0])[0])[1] == "|  | Boats\n2024 | Q1 | 1\n| Q2 | 2"


def test_scattered_series_keep_their_own_x_values():
    data = XyChartData()
    data.add_series("A").add_data_point(1, 10)
    data.add_series("B").add_data_point(2, 20)
    deck, _ = with_chart(data, XL_CHART_TYPE.XY_SCATTER)
    assert texts(pages(deck)[0])[1:] == ["| A\n1 | 10", "| B\n2 | 20"]


def test_a_waterfall_is_read_and_not_its_fallback():
    deck, slide = new_slide()
    chart = """<x:chartSpace><x:chartData><x:data id="0">
        <x:strDim type="cat"><x:lvl><x:pt idx="0">Fuel</x:pt></x:lvl></x:strDim>
        <x:numDim type="val"><x:lvl formatCode="General"><x:pt idx="0">-5</x:pt></x:lvl></x:numDim>
        </x:data></x:chartData><x:chart><x:plotArea><x:series>
        <x:tx><x:txData><x:v>Cost</x:v></x:txData></x:tx><x:dataId val="0"/>
        </x:series></x:plotArea></x:chart></x:chartSpace>"""
    link = attach(slide, "charts/chartEx1.xml", chart, "chartEx")
    add(slide, alternate(graphic(f'<x:chart r:id="{link}"/>'), shape("Not in your version")))
    assert texts(pages(deck)[0]) == ["Slide", "| Cost\nFuel | -5"]


def test_a_damaged_chart_costs_only_itself():
    data = CategoryChartData()
    data.categories = ["May"]
    data.add_series("Boats", (3,))
    whole = saved(with_chart(data)[0])
    (page,) = pages(rezipped(whole, lambda name, old: old[:99] if "charts/c" in name else old))
    assert texts(page) == ["Slide"]
    assert "ppt/charts/chart1.xml is not valid XML" in page.failure.message


def test_smartart_keeps_its_hierarchy_and_order():
    deck, slide = new_slide()
    names = ("stray", "Crew", "Mate", "Captain", "Cook")
    points = "".join(f'<x:pt modelId="{name}">{body(name, tag="x:t")}</x:pt>' for name in names)
    links = "".join(
        f'<x:cxn srcId="{parent}" destId="{name}" srcOrd="{order}"/>'
        for parent, name, order in [
            *[("Captain", "Cook", 1), ("Captain", "Mate", 0), ("top", "Captain", 0)],
            *[("Mate", "Crew", 0), ("Crew", "Captain", 0)],
        ]
    )
    top = '<x:pt modelId="top" type="doc"/>'
    model = (
        f"<x:dataModel><x:ptLst>{points}{top}</x:ptLst><x:cxnLst>{links}</x:cxnLst></x:dataModel>"
    )
    add(slide, graphic(f'<x:relIds r:dm="{attach(slide, "data1.xml", model, "diagramData")}"/>'))
    assert [(block.text, block.level) for block in pages(deck)[0].blocks[1:]] == [
        *[("Captain", 1), ("Mate", 2), ("Crew", 3), ("Cook", 2), ("stray", 1)]
    ]
