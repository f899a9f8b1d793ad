"""Figures that follow from recall and the false-positive rate, and so can be restated for any prevalence."""

import math
from dataclasses import astuple, dataclass

from nextmove.base.arrays import Rows
from nextmove.metrics.estimate import Estimate, proportion


@dataclass(frozen=True)
class Rates:
    recall: Estimate
    false_positive_rate: Estimate

    def precision_at(self, prevalence: float) -> Estimate:
        """The interval is that of the ratio of the two rates, from their own (Donner and Zou, 2012)."""
        if (known := self._known()) is None or known[0][0] + known[1][0] == 0:
            return Estimate()
        found, alarms = known
        odds = prevalence / (1 - prevalence)
        low = odds * _lowest_ratio(found[0], found[1], alarms[0], alarms[2])
        inverse_high = _lowest_ratio(alarms[0], alarms[1], found[0], found[2]) / odds
        return Estimate(
            odds * found[0] / (odds * found[0] + alarms[0]), low / (1 + low), 1 / (1 + inverse_high)
        )

    def cost_at(self, prevalence: float, costs: tuple[float, float]) -> Estimate:
        """The mean cost a row, with the two rates' intervals added in quadrature."""
        if (known := self._known()) is None:
            return Estimate()
        (recall, recall_low, recall_high), (rate, rate_low, rate_high) = known
        alarm, miss = costs[0] * (1 - prevalence), costs[1] * prevalence
        value = alarm * rate + miss * (1 - recall)
        down = math.hypot(alarm * (rate - rate_low), miss * (recall_high - recall))
        up = math.hypot(alarm * (rate_high - rate), miss * (recall - recall_low))
        return Estimate(value, max(value - down, 0.0), value + up)

    def _known(self) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
        found, alarms = astuple(self.recall), astuple(self.false_positive_rate)
        return None if None in found + alarms else (found, alarms)


def rates(matrix: Rows, positive: int, clumped: float = 1.0) -> Rates:
    found, alarms = (
        proportion(matrix[row, positive], matrix[row].sum(), clumped) for row in (positive, 1 - positive)
    )
    return Rates(found, alarms)


def _lowest_ratio(top: float, top_low: float, bottom: float, bottom_high: float) -> float:
    # The lower root of (top - r * bottom)^2 = (top - top_low)^2 + r^2 * (bottom_high - bottom)^2.
    product, constant = top * bottom, top_low * (2 * top - top_low)
    root = math.sqrt(max(product**2 - constant * bottom_high * (2 * bottom - bottom_high), 0))
    return constant / (product + root) if constant > 0 else 0.0
