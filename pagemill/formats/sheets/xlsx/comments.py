"""Reads a sheet's notes and threaded comments."""

from collections.abc import Iterator

from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.ooxml.xml import attribute, child, children, content, number
from pagemill.formats.sheets.model import Anchored, areas_of, comment
from pagemill.formats.sheets.package import present
from pagemill.formats.sheets.xlsx.strings import plain_text, unescaped


def read_comments(sheet: XmlPart, book: XmlPart) -> Iterator[Anchored]:
    threaded = set()
    for part in present(sheet, "threadedComment"):
        lists = (each.root for each in present(book, "person"))
        people = {attribute(p, "id"): attribute(p, "displayName") for own in lists for p in own}
        for element in children(part.root, "threadedComment"):
            author = people.get(attribute(element, "personId"), "")
            for area in areas_of(attribute(element, "ref")):
                threaded.add(area)
                yield comment(*area[:2], author, unescaped(content(child(element, "text"))))
    for part in present(sheet, "comments"):
        authors = dict(enumerate(map(content, children(child(part.root, "authors"), "author"))))
        for element in children(child(part.root, "commentList"), "comment"):
            author = authors.get(int(number(element, "authorId")), "")
            for area in areas_of(attribute(element, "ref")):
                if area not in threaded:  # a thread has a copy here, for older programs
                    yield comment(*area[:2], author, plain_text(child(element, "text")))
