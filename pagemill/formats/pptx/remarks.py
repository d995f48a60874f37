"""What is said about a slide: the speaker's notes, and comments."""

from collections.abc import Iterator

from pagemill.document import Block, Kind, PageBox, clean_text
from pagemill.formats.pptx.markup import attribute, child, content, descendant
from pagemill.formats.pptx.package import Part
from pagemill.formats.pptx.templates import FURNITURE_ROLES, role_of
from pagemill.formats.pptx.text import Text, joined, text_of


def read_notes(slide: Part, place: PageBox) -> Iterator[Block]:
    for page in slide.related("notesSlide"):
        said = []
        for body in page.root.iter("{*}txBody"):
            text, role = text_of(body, page), role_of(body.getparent())
            if descendant(body, "r") is None and descendant(body, "fld") is not None:
                continue  # only the number or the date, which converters put in a plain text box
            if role not in FURNITURE_ROLES:
                said.append(text)
            elif text.text and role != "sldNum":
                yield text.block(FURNITURE_ROLES[role], place)
        if (notes := joined(said, "\n")).text:
            yield notes.block(Kind.NOTE, place)


def read_comments(slide: Part, deck: Part, place: PageBox) -> Iterator[Block]:
    """Of the old kind and of the threaded kind, each with its author's name."""
    for part in slide.related("comments"):
        lists = deck.related("commentAuthors", "authors")
        authors = {
            attribute(author, "id"): clean_text(attribute(author, "name"))
            for each in lists
            for author in (each.root if each.name in deck.package else ())
        }
        for comment in part.root.iter("{*}cm", "{*}reply"):
            plain = Text(clean_text(content(child(comment, "text"))))
            if (text := plain if plain.text else text_of(child(comment, "txBody"), part)).text:
                author = Text(authors.get(attribute(comment, "authorId"), ""))
                yield joined([author, text], ": ").block(Kind.COMMENT, place)
