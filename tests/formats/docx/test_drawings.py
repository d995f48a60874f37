import io

from PIL import Image

from tests.formats.docx.documents import (
    box,
    content,
    docx,
    drawing,
    outline,
    p,
    r,
    texts,
    xml,
)
from tests.samples import picture

IMAGE = ("i", "image", "media/a.png", picture())
PICTURE = '<pic:pic><pic:blipFill><a:blip r:embed="i"/>{}</pic:blipFill></pic:pic>'
SERIES = (
    "<c:ser><c:tx><c:v>Sales</c:v></c:tx>"
    '<c:cat><c:strLit><c:pt idx="0"><c:v>May</c:v></c:pt></c:strLit></c:cat>'
    '<c:val><c:numLit><c:pt idx="0"><c:v>12</c:v></c:pt></c:numLit></c:val></c:ser>'
)
CHART = ("c", "chart", "chart.xml", xml("c:chartSpace", f"<c:chart>{SERIES}</c:chart>"))


def vml_box(text):
    return f"<v:shape><v:textbox><w:txbxContent>{p(text)}</w:txbxContent></v:textbox></v:shape>"


def test_a_text_box_is_read_once_after_its_paragraph():
    group = drawing(f"<wpg:wgp>{box(p('One'))}{box(p('Two'))}</wpg:wgp>", frame="anchor")
    branches = f"<mc:Choice>{group}</mc:Choice><mc:Fallback>{r('One Two')}</mc:Fallback>"
    body = p(f"<mc:AlternateContent>{branches}</mc:AlternateContent>{r('Anchor')}")
    assert texts(body) == ["Anchor", "One", "Two"]


def test_vml_groups_and_word_art_are_read():
    art = '<v:shape><v:textpath string="Sale"/></v:shape>'
    assert texts(p(r(f"<w:pict><v:group>{vml_box('Box')}{art}</v:group></w:pict>"))) == [
        "Box",
        "Sale",
    ]


def test_a_chart_is_a_table_and_smart_art_a_list():
    point = '<dgm:pt modelId="1"><dgm:t><a:p><a:r><a:t>Plan</a:t></a:r></a:p></dgm:t></dgm:pt>'
    data = ("d", "diagramData", "d.xml", xml("dgm:dataModel", f"<dgm:ptLst>{point}</dgm:ptLst>"))
    body = p(drawing('<c:chart r:id="c"/>')) + p(drawing('<dgm:relIds r:dm="d"/>'))
    assert outline(body, [CHART, data]) == [
        ("table", None, "| Sales\nMay | 12"),
        ("list_item", 1, "Plan"),
    ]


def test_a_missing_chart_costs_only_itself():
    found = content(docx(p(r("Text") + drawing('<c:chart r:id="c"/>')), [(*CHART[:3], None)]))
    assert [block.text for block in found.blocks] == ["Text"]
    assert found.omitted.message == "the document lacks its part word/chart.xml"


def test_pictures_become_regions_as_they_are_cropped():
    shape = (
        '<v:shape alt="Preview" style="width:3in;height:90pt"><v:imagedata r:id="i" {}/></v:shape>'
    )
    body = p(drawing(PICTURE.format(""), 'descr="A notice"'))
    body += p(drawing(PICTURE.format('<a:srcRect r="50000"/>'), 'descr="a.png"'))
    body += p(r("<w:object>" + shape.format('cropright="32768f"') + "</w:object>"))
    found = content(docx(body, [IMAGE]), ocr="auto")
    assert [block.text for block in found.blocks] == ["A notice", "", "Preview"]
    whole, *halves = (Image.open(io.BytesIO(region.image)).size for region in found.ocr_regions)
    ratios = [round(width / height / (whole[0] / whole[1]), 1) for width, height in halves]
    assert ratios == [0.5, 0.5]
