"""A figure with its 95% interval."""

import math
from dataclasses import dataclass

Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """All three are None where the figure is undefined, as precision is when nothing was flagged."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def proportion(hits: float, total: float, clumping: float = 1.0) -> Estimate:
    """Wilson's interval. `clumping` is how many rows it takes to tell as much as one independent row."""
    if total == 0:
        return Estimate()
    share, count = float(hits / total), float(total / clumping)
    middle = (share + Z * Z / (2 * count)) / (1 + Z * Z / count)
    reach = Z * math.sqrt(share * (1 - share) / count + Z * Z / (4 * count * count)) / (1 + Z * Z / count)
    return Estimate(share, min(max(middle - reach, 0.0), share), max(min(middle + reach, 1.0), share))
