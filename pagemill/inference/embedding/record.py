"""Which model made an OUT's vectors."""

from typing import Literal

from msgspec import Struct

Metric = Literal["cosine", "dot", "euclidean"]


class EmbeddingRecord(Struct, frozen=True):
    """Stored under `embedding` in `pagemill.json`. Vectors may meet only if these are equal."""

    name: str
    revision: str | None  # none for a model that only a server knows
    dimension: int
    metric: Metric

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:12]}" if self.revision else self.name
