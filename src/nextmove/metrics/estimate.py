"""A figure with its 95% interval."""

from dataclasses import dataclass
from typing import Any

Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """All three are None where the figure is undefined, as precision is when nothing was flagged."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Gain:
    """A change in the headline metric. Above 0 is better, for a cost too."""

    value: float
    low: float
    high: float


def proportion(hits: float, total: float, clumping: float = 1.0) -> Estimate:
    """Wilson's interval. `clumping` is how many rows it takes to tell as much as one independent row."""
    if total == 0:
        return Estimate()
    share = float(hits / total)
    low, high = wilson(share, total / clumping)
    return Estimate(share, min(max(float(low), 0.0), share), max(min(float(high), 1.0), share))


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    """The two ends, for numbers or for arrays."""
    middle = share + Z * Z / (2 * count)
    reach = Z * (share * (1 - share) / count + Z * Z / (4 * count * count)) ** 0.5
    return (middle - reach) / (1 + Z * Z / count), (middle + reach) / (1 + Z * Z / count)
