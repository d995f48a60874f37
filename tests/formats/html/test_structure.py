import base64

import pytest

from pagemill.document import Span
from pagemill.errors import DocumentError
from pagemill.formats.html.content import html_items
from tests.formats.html.reading import (
    PROSE,
    WITH_OCR,
    blocks_of,
    parts_of,
    png,
    seen,
    texts,
)


def test_a_page_goes_through_the_pipeline(read):
    page = "<title>운항 안내 - 항만공사</title><nav><a href=/>홈</a></nav><h1>운항 안내</h1><p>정오"
    document = read(page.encode(), "a.html", ocr="off")
    assert document.title == "운항 안내"
    assert [b.text for b in document.blocks if b.in_body] == ["운항 안내", "정오"]


@pytest.mark.parametrize(
    ("html", "items"),
    [
        ("<ol start=3><li>a<li value=7>b<li>c</ol>", ["3. a", "7. b", "8. c"]),
        ("<ol reversed><li>a<li>b</ol>", ["2. a", "1. b"]),
        ("<ol type=I start=4><li>a<li type=a>b</ol>", ["IV. a", "e. b"]),
        ("<ol type=a start=28><li>a</ol>", ["ab. a"]),
        ("<style>ol ol{list-style:hangul}</style><ol><li>a<ol><li>b", ["1. a", "가. b"]),
        ("<ol style='list-style:none'><li>(1) a</ol>", ["(1) a"]),
        ("<ol><li>a<li hidden>x<li><p>b<p>c</ol>", ["1. a", "2. b\nc"]),
    ],
)
def test_items_have_the_numbers_that_a_browser_shows(html, items):
    assert seen(html) == [("list_item", item) for item in items]


@pytest.mark.parametrize(
    ("html", "blocks"),
    [
        ("<dl><dt>a<dd>b</dl>", [("paragraph", "a"), ("paragraph", "b")]),
        ("a<br>b<br> <br>c", [("paragraph", "a\nb"), ("paragraph", "c")]),
        ("<pre>\n a  <b>b</b>\n<span class=linenos>2</span>c</pre>", [("code", " a  b\nc")]),
        ("<pre><div>a</div><div> b</div></pre>", [("code", "a\n b")]),
        ("<figure><img alt=a src=a.png><figcaption>b", [("figure", "a"), ("caption", "b")]),
        ("<h2><div>a</div><div>b</div><a href=#a>¶</a></h2>", [("heading", "a b")]),
        ("<ol start=2><li><h2>a</h2></ol>", [("heading", "2. a")]),
        ("<ruby>漢<rp>(<rt>かん</rt>字<rt>じ</ruby>", [("paragraph", "漢字(かんじ)")]),
        ("<q>co&shy;op</q> 10<sup>3</sup>", [("paragraph", "“coop” 10³")]),
        ("<p style='display:flex'><span>a</span><span>b</span>", [("paragraph", "a b")]),
        ("<svg><title>x</title><text>a</text><text>b</text></svg>", [("paragraph", "a b")]),
        ("<x-a><template shadowrootmode=open>a</template></x-a>", [("paragraph", "a")]),
        ("<iframe srcdoc='<p>a'></iframe><script>x</script><!--x-->", [("paragraph", "a")]),
    ],
)
def test_blocks(html, blocks):
    assert seen(html) == blocks


def test_a_heading_with_no_end_tag_does_not_take_in_the_text():
    assert seen(f"<h2>a<div>{PROSE}</div>") == [("heading", "a"), ("paragraph", PROSE.strip())]


def test_links_and_emphasis_are_spans():
    (block,) = blocks_of("<a href=/x><i>a</i> <i>b</i></a> <span style='font-weight:700'>c</span>")
    assert Span("link", 0, 3, "/x") in block.spans
    assert Span("bold", 4, 5) in block.spans


def test_a_form_gives_its_values_and_no_secret():
    form = (
        "<form>Name<input value=Kim><input type=password value=x><input type=hidden value=x>"
        "<input type=checkbox checked>yes<select><option>a<option selected>b</select>"
        "<textarea>c\nd</textarea></form>"
    )
    assert texts(form) == ["Name Kim ☑ yes b c\nd"]


def test_merged_cells_keep_their_places():
    caption, table = blocks_of(
        "<table><caption>Fares</caption><thead><tr><td rowspan=9>a<td colspan=2>b</thead>"
        "<tr><td rowspan=0>c<td>d<td>e<tr><td>f<td>g</table>"
    )
    assert caption.kind == "caption"
    assert [(c.text, c.row, c.column, c.row_span, c.column_span) for c in table.cells] == [
        *[("a", 0, 0, 1, 1), ("b", 0, 1, 1, 2), ("c", 1, 0, 2, 1), ("d", 1, 1, 1, 1)],
        *[("e", 1, 2, 1, 1), ("f", 2, 1, 1, 1), ("g", 2, 2, 1, 1)],
    ]


def test_a_layout_table_is_unwrapped_and_the_table_in_it_stays():
    inner = "<table><tr><th>a<th>b<tr><td>1<td>2</table>"
    assert seen(f"<table><tr><td>logo<td><h1>T</h1>{inner}</table>") == [
        *[("paragraph", "logo"), ("heading", "T"), ("table", "a | b\n1 | 2")]
    ]


@pytest.mark.parametrize(
    ("html", "latex"),
    [
        (
            "<math><mfrac><mi>α</mi><msup><mi>x</mi><mn>2</mn></msup></mfrac>",
            r"\frac{\alpha}{x^{2}}",
        ),
        (
            "<math><munder><mo>∑</mo><mi>i</mi></munder><msqrt><mi>y</mi></msqrt>",
            r"\sum_{i}\sqrt{y}",
        ),
        (
            "<span class=katex><span hidden><math><semantics><mi>a</mi><annotation "
            "encoding=application/x-tex>a_1</annotation></semantics></math></span>a1</span>",
            "a_1",
        ),
        ("<span class=MathJax>a1</span><script type=math/tex>a_1</script>", "a_1"),
        (r"<script src=mathjax.js></script><p>\[a &lt; 1\]", "a < 1"),
        (r"<span class=math>\(a\)</span>", "a"),
    ],
)
def test_formulas_are_latex(html, latex):
    assert seen(html) == [("formula", latex)]


def test_a_note_follows_the_paragraph_that_cites_it():
    assert seen(
        "<p>a<sup><a href=#n>1</a></sup><a href=#m>2</a><p>b"
        "<aside id=n role=doc-footnote hidden><p>1. c</aside>"
        "<aside id=m role=doc-footnote>"
        "<span class=label>[<a href=#r role=doc-backlink>2</a>]</span> d</aside>"
    ) == [
        *[("paragraph", "a[1][2]"), ("footnote", "[1] c"), ("footnote", "[2] d")],
        ("paragraph", "b"),
    ]


@pytest.mark.parametrize(
    "html",
    [
        "<p>a</p></body></html><p>b",
        "<b><p>a</b></p><table>b",
        "<div>" * 3000 + "a<p>b",
        "<?xml version='1.0'?><html><title/><script src='x'/><p><i hidden=''/>a<p><![CDATA[b]]>",
    ],
    ids=["after the end", "misnested", "deep", "XHTML"],
)
def test_broken_markup_loses_nothing(html):
    assert texts(html) == ["a", "b"]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("<meta charset=euc-kr>", "cp949"),
        ("<meta http-equiv=Content-Type content='text/html; charset=ks_c_5601-1987'>", "cp949"),
        ("<?xml version='1.0' encoding='euc-kr'?>", "cp949"),
        ("<meta charset=euc-kr>", "utf-8-sig"),
        ("<meta charset=unicode>", "utf-16"),
        ("", "cp949"),
        ("", "utf-8"),
    ],
)
def test_encodings(head, encoding):
    text = "똠양꿍을 파는 식당의 안내입니다"
    assert texts(f"{head}<p>{text}".encode(encoding)) == [text]


def test_a_wrong_charset_is_reported():
    (part,) = parts_of("<meta charset=utf-8><p>운항 안내".encode("cp949"))
    assert "not UTF-8" in part.omitted.message


def test_binary_data_is_refused():
    with pytest.raises(DocumentError, match="binary data"):
        parts_of(bytes(range(1, 256)))


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<div id=app></div><script src=a.js></script>", "without its scripts"),
        ("<noscript>Enable JavaScript</noscript><p>Loading…<script></script>", "its scripts"),
        ("<frameset><frame src=menu.htm></frameset>", "menu.htm"),
        ("<iframe src=main.htm></iframe>", "main.htm"),
        ("<meta http-equiv=refresh content='0; url=b.htm'>", "leads to another"),
    ],
)
def test_a_page_with_no_text_of_its_own_says_why(html, cause):
    assert cause in parts_of(html)[0].omitted.message


def test_an_empty_or_short_page_is_whole():
    assert parts_of("<html></html>")[0].omitted is None
    assert parts_of("<p>Closed.<script></script>")[0].omitted is None
    assert texts(f"<body><noscript>{PROSE}</noscript><script></script>") == [PROSE.strip()]


def test_only_a_picture_in_the_file_is_a_region(tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    data = base64.b64encode(png()).decode()
    page = f"<img alt=a src='{tmp_path}/a.png'><p><img alt=b src='data:image/png;base64,{data}'>"
    (part,) = parts_of(page, options=WITH_OCR)
    assert [(block.kind, block.text) for block in part.blocks] == [("figure", "a"), ("figure", "b")]
    assert [(each.index, bool(each.image)) for each in part.ocr_regions] == [(2, True)]
    assert part.omitted is None


def test_mail_keeps_its_menus_and_has_its_pictures_by_name():
    html = "<nav><a href=/>a</a></nav><img src=cid:1><p>b"
    menu, picture, text = html_items(html, WITH_OCR, {"cid:1": png()}.get, main_only=False)
    assert (menu.kind, text.text) == ("paragraph", "b")
    assert picture.load().image
