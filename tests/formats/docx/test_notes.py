from tests.formats.docx.documents import (
    abstract,
    blocks,
    item,
    lvl,
    num,
    outline,
    p,
    r,
    texts,
    val,
    xml,
)


def cite(id, kind="footnote", font=""):
    return r(f'<w:{kind}Reference w:id="{id}"/>', font)


def notes(kind, **bodies):
    return "".join(f'<w:{kind} w:id="{id}">{p(text)}</w:{kind}>' for id, text in bodies.items())


def test_footnotes_follow_their_list_in_the_order_cited_and_endnotes_the_document():
    body = item(r("a") + cite("y") + cite("x", "endnote")) + item(r("b") + cite("x")) + p("End")
    found = texts(
        body,
        footnotes=notes("footnote", x="Second", y="First", z="Never cited"),
        endnotes=notes("endnote", x="Last"),
        numbering=abstract(0, lvl(0, "-", "bullet")) + num(1, 0),
    )
    assert found == ["a[1][i]", "b[2]", "[1] First", "[2] Second", "End", "[i] Last"]


def test_marks_follow_the_section_or_are_the_authors_own():
    own = r('<w:footnoteReference w:customMarkFollows="1" w:id="y"/><w:t>†</w:t>')
    settings = val(numFmt="lowerLetter", numRestart="eachSect")
    section = f"<w:sectPr><w:footnotePr>{settings}</w:footnotePr></w:sectPr>"
    body = p(r("A") + cite("x"), "<w:sectPr/>") + p(r("B") + own + cite("z")) + section
    found = texts(body, footnotes=notes("footnote", x="X", y="† Y", z="Z"))
    assert found == ["A[1]", "[1] X", "B[†][a]", "[†] Y", "[a] Z"]


def test_a_note_that_is_cited_in_hidden_text_is_hidden():
    body = p(r("Seen") + cite("x", font="<w:vanish/>"))
    assert texts(body, footnotes=notes("footnote", x="Secret")) == ["Seen"]


def test_a_comment_follows_its_paragraph_with_its_author():
    comments = f'<w:comment w:id="1" w:author="김민수">{p("Why?")}{p("Check it.")}</w:comment>'
    assert outline(p(r("Total") + cite(1, "comment")), comments=comments) == [
        ("paragraph", None, "Total"),
        ("comment", None, "김민수: Why?\nCheck it."),
    ]


def test_headers_and_footers_are_kept_once_and_out_of_the_body():
    parts = [(id, "header", f"{id}.xml", xml("w:hdr", p("Acme"))) for id in ("h1", "h2")]
    parts.append(("f", "footer", "f.xml", xml("w:ftr", p("Confidential"))))
    first = '<w:sectPr><w:headerReference r:id="h1"/><w:footerReference r:id="f"/></w:sectPr>'
    body = p("Text", first) + first.replace("h1", "h2")
    assert outline(body, parts) == [
        ("page_header", None, "Acme"),
        ("paragraph", None, "Text"),
        ("page_footer", None, "Confidential"),
    ]


def test_what_nothing_cites_is_hidden_and_what_deleted_text_cites_is_dropped():
    rule = f'<w:footnote w:id="0" w:type="continuationNotice">{p("Continued")}</w:footnote>'
    found = blocks(
        p(r("Seen") + f"<w:del>{cite('x')}{cite('c', 'comment')}</w:del>"),
        footnotes=rule + notes("footnote", x="Deleted", y="Stray note"),
        comments=notes("comment", c="Deleted", d="Stray comment"),
    )
    expected = [("Seen", False), ("Stray note", True), ("Stray comment", True)]
    assert [(block.text, block.hidden) for block in found] == expected


def test_a_comment_in_hidden_text_is_hidden():
    body = p(r("Seen") + cite("c", "comment", "<w:vanish/>"))
    assert texts(body, comments=notes("comment", c="Secret")) == ["Seen"]
