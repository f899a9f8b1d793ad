"""How far the last doubling of a curve reaches towards all the rows."""

import math
from collections.abc import Sequence


def doubling(sizes: Sequence[float], rows: float) -> tuple[int, float] | None:
    """Which size is nearest half the last, and how many steps like that lead from the last to `rows`."""
    if len(sizes) < 2:
        return None
    earlier = min(range(len(sizes) - 1), key=lambda at: abs(sizes[at] - sizes[-1] / 2))
    if sizes[earlier] >= sizes[-1]:
        return None
    return earlier, min(math.log(rows / sizes[-1]) / math.log(sizes[-1] / sizes[earlier]), 1.5)
