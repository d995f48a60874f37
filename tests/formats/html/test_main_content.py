import pytest

from tests.formats.html.reading import PROSE, blocks_of, parts_of, texts

LINKS = "<a href=/a>Home</a> <a href=/b>News</a> <a href=/c>Jobs</a>"
ARTICLE = f"<h1>Ferries</h1><p>{PROSE}</p>"
CONTENT = ["Ferries", PROSE.strip()]


def test_menus_are_kept_as_headers_and_footers():
    page = f"<header>{LINKS}</header><main>{ARTICLE}</main><footer>Port Ltd</footer>"
    kinds = [(block.kind, block.text[:14]) for block in blocks_of(page)]
    assert (kinds[0], kinds[-1]) == (("page_header", "Home News Jobs"), ("page_footer", "Port Ltd"))


@pytest.mark.parametrize(
    "page",
    [
        f"<nav>{LINKS}</nav>{ARTICLE}<div id=footer>Port Ltd</div>",
        f"<a href=#c>본문 바로가기</a><div>{LINKS}</div>{ARTICLE}<ul class=lnb><li>{LINKS}</ul>",
        f"{ARTICLE}<div class=cookieBanner>We use cookies <button>OK</button></div>",
        f"<main>{ARTICLE}</main><aside><h2>Weather</h2>Rain</aside>",
        f"<form><header>{ARTICLE}<nav>{LINKS}</nav></header></form>",
        f"<header><nav>{LINKS}</nav><h1>Ferries</h1></header><main>{PROSE}</main>",
        f"<div class='sidebar-left nav-open'>{ARTICLE}</div>",
        f"<table><tr><td>{ARTICLE}<td>{LINKS}</table><div>Copyright ⓒ Port</div>",
    ],
    ids=["named", "Korean", "cookies", "aside", "wrapped", "title", "misnamed", "table"],
)
def test_only_the_article_is_in_the_body(page):
    assert texts(page) == CONTENT


@pytest.mark.parametrize(
    "rest",
    [
        f"<h2>Sources</h2><p>{LINKS}",
        f"<section id=related-links><p>{LINKS}</section>",
        "<aside>Jobs</aside>",
        "<article><footer>Jobs</footer></article>",
        "<table>" + f"<tr><td>Pier<td class=menu>{LINKS}" * 3 + "</table>",
    ],
)
def test_what_only_looks_like_a_menu_stays(rest):
    assert texts(ARTICLE + rest)[-1].endswith("Jobs")


def test_a_byline_between_the_title_and_the_main_element_stays():
    page = f"<h1>Ferries</h1><div><a href=/kim>Kim</a>, 1 March 2026</div><main>{PROSE}</main>"
    assert texts(page)[1] == "Kim, 1 March 2026"


def test_a_page_of_links_is_its_links():
    assert texts(f"<nav>{LINKS}</nav>") == ["Home News Jobs"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [("Ferries | Port of Mokpo", "Ferries"), ("Timetable", "Timetable"), ("제목 없음", None)],
)
def test_title(title, expected):
    assert parts_of(f"<title>{title}</title>{ARTICLE}")[0].title == expected
