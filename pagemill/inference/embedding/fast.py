"""The preset `fast`: a model of half the depth, which reads only the rarer tokens of a text.

Its name in an OUT's record stands for all of this. A change here needs a new name.
"""

import math
from collections import Counter

NAME = "fast"
MODEL = "ibm-granite/granite-embedding-107m-multilingual"
REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
KEPT_SHARE = 0.55
LEAST_KEPT = 32  # tokens, so that a query or a title is read whole


def rarest(ids: list[int], share: float) -> list[int]:
    """Keeps a share of the tokens, in their order, and the special one at each end.

    Cutting the text's end instead would hide it from search. This model's vocabulary is sorted by
    frequency, so a low id is a comma or a particle. A repeated token counts for less each time.
    """
    inner = ids[1:-1]
    if (count := max(LEAST_KEPT, int(share * len(inner)))) >= len(inner):
        return ids
    seen: Counter[int] = Counter()
    weights = []
    for token in inner:
        seen[token] += 1
        weights.append(math.log1p(token) / math.sqrt(seen[token]))
    places = sorted(range(len(inner)), key=lambda place: -weights[place])[:count]
    return [ids[0], *(inner[place] for place in sorted(places)), ids[-1]]
