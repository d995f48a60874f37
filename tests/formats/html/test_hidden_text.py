import pytest

from tests.formats.html.reading import hidden, texts


@pytest.mark.parametrize(
    "html",
    [
        "<p hidden>x</p>",
        "<dialog>x</dialog>",
        "<style>.a{display:none} p{display:block}</style><p class=a>x</p>",
        "<style>p.a{display:none!important}</style><p class=a style='display:block'>x</p>",
        "<style>@layer a{@media screen and (min-width:40em){#a{opacity:0}}}</style><b id=a>x</b>",
        "<style><!-- /* } */ i{visibility:hidden} --></style><i>x</i>",
        "<font color=white>x</font>",
        "<font color=#f4f4f4>x</font>",
        "<table bgcolor=000080><tr><td style='color:navy'>x</table>",
        "<p style='font:1px serif'>x</p>",
        "<p style='max-height:0;overflow:hidden'>x</p>",
        "<p style='position:absolute;left:-9999px'>x</p>",
        "<p style='position:absolute;clip:rect(0 0 0 0)'>x</p>",
        "<script></script><p id=a style='display:none'>x</p>",
    ],
)
def test_what_a_person_does_not_see_is_hidden(html):
    page = f"<p>a</p>{html}<p>b"
    assert (texts(page), hidden(page)) == (["a", "b"], ["x"])


@pytest.mark.parametrize(
    "html",
    [
        "<details>x</details>",
        "<div role=tabpanel hidden>x</div>",
        "<button aria-controls=a></button><div id=a hidden>x</div>",
        "<a onclick=\"toggle('a')\"></a><div id=a style='display:none'>x</div>",
        "<style>div{display:none} :checked+div{display:block}</style><input hidden><div>x</div>",
        "<style>@media print{p{display:none}} @media (max-width:600px){p{opacity:0}}</style><p>x",
        r"<style>.a{display:none}@media(min-width:768px){.m\:b{display:block}}</style>"
        "<p class='a m:b'>x",
        "<style>p::before{display:none} p:hover{color:white}</style><p>x",
        "<style>body{display:none}</style>x",
        "<p style='opacity:0;animation:appear 1s'>x",
        "<div style='font-size:0'><p style='font-size:14px'>x",
        "<div style='visibility:hidden'><p style='visibility:visible'>x",
        "<div style='background:url(a.jpg)'><p style='color:#fff'>x",
        "<link rel=stylesheet href=dark.css><p style='color:#fff'>x",
        "<font color=white><table><tr><td>x</table></font>",
        "<script></script><p data-aos=fade style='opacity:0'>x",
        "<body bgcolor=black text=white>x",
        "<p style='color:transparent;background:linear-gradient(red,blue)'>x",
    ],
)
def test_what_a_person_sees_or_opens_with_a_click_is_content(html):
    assert (texts(html), hidden(html)) == (["x"], [])


def test_hidden_words_and_rows_follow_their_block():
    assert hidden("<p>a<span hidden>x</span> b") == ["x"]
    table = "<table><tr><th>a<th>b<tr hidden><td>x<td>y<tr><td>1<td>2</table>"
    assert (texts(table), hidden(table)) == (["a | b\n1 | 2"], ["x y"])
