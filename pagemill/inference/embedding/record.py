"""Records which embedding model made the vectors in an output folder."""

from typing import Literal

from msgspec import Struct

from pagemill.config.embedding import Precision

Metric = Literal["cosine", "dot", "euclidean"]


class EmbeddingRecord(Struct, frozen=True, omit_defaults=True):
    """The `embedding` entry of `pagemill.json`. Vectors may mix only if theirs are equal."""

    name: str
    revision: str | None  # none for a model that only a server knows
    dimension: int
    metric: Metric
    precision: Precision = "float32"  # in which a CPU runs it

    def __str__(self) -> str:
        name = f"{self.name}@{self.revision[:12]}" if self.revision else self.name
        return name if self.precision == "float32" else f"{name} in {self.precision}"
