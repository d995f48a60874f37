"""Records which embedding model made the vectors in an output folder."""

from typing import Literal

from msgspec import Struct

Metric = Literal["cosine", "dot", "euclidean"]


class EmbeddingRecord(Struct, frozen=True):
    """The `embedding` entry of `pagemill.json`. Vectors may mix only if theirs are equal."""

    name: str
    revision: str | None  # none for a model that only a server knows
    dimension: int
    metric: Metric

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:12]}" if self.revision else self.name
