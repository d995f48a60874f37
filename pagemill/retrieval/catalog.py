"""OUT's documents by metadata, path and format. It gives a filter its one meaning."""

from collections import defaultdict
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pagemill.errors import UsageError
from pagemill.retrieval.filters import Condition, Equals, Filter, InFormat, Range
from pagemill.retrieval.paths import format_of, glob_regex, normal_path
from pagemill.retrieval.ranges import compares, ordered
from pagemill.retrieval.snapshot import metadata_of
from pagemill.retrieval.tags import tags_of

Mask = NDArray[np.bool_]


class Catalog:
    def __init__(self, documents: pa.Table) -> None:
        self._paths = [normal_path(path) for path in documents["relative_path"].to_pylist()]
        self._metadata = [metadata_of(text) for text in documents["metadata"].to_pylist()]

    def passing(self, filter: Filter) -> Mask:
        rows = zip(self._paths, self._metadata, strict=True)
        return np.array(
            [all(any(_meets(c, *row) for c in cl) for cl in filter.clauses) for row in rows], bool
        )

    def check(self, filter: Filter, fixed: Filter) -> None:
        known: dict[str, None] = defaultdict()
        for metadata, passes in zip(self._metadata, self.passing(fixed), strict=True):
            known |= dict.fromkeys(map(normal_path, metadata if passes else ()))
        for key in filter.keys:
            if key not in known and key not in fixed.keys:
                near = "".join(f"; did you mean `{k}`?" for k in get_close_matches(key, known, 1))
                raise UsageError(f"no document has the metadata key `{key}`{near}")


def _meets(condition: Condition, path: str, metadata: dict) -> bool:
    if isinstance(condition, Equals):
        return condition.tag in tags_of(metadata)
    if isinstance(condition, Range):
        value = metadata.get(condition.key)
        values = map(ordered, value if isinstance(value, list) else [value])
        return any(all(compares(v, *bound) for bound in condition.bounds) for v in values)
    if isinstance(condition, InFormat):
        return format_of(path) == condition.name
    return bool(glob_regex(condition.pattern).fullmatch(path))
