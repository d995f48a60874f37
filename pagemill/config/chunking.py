"""The settings that decide what a chunk holds."""

from typing import Annotated, Any

from msgspec import Meta, Struct


class Chunking(Struct, frozen=True):
    max_tokens: Annotated[int, Meta(ge=16)] = 400
    context: bool = True  # whether `embed_text` has the title and the headings before `text`

    @property
    def output_settings(self) -> dict[str, Any]:
        """The settings that change the chunks. `context` is named only if it is off."""
        return {"max_tokens": self.max_tokens} | ({} if self.context else {"context": False})


class Visibility(Struct, frozen=True):
    """What chunks, titles, Markdown and HTML hold besides the text that a page shows."""

    hidden: bool = False
    notes: bool = True  # speaker notes and comments


AS_SEEN = Visibility()
