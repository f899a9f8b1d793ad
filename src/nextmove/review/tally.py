"""Each category's share of the rows that were read, and the most that fixing it would gain."""

from dataclasses import dataclass

import numpy as np

from nextmove.base.arrays import Bools, Rows
from nextmove.diagnose.groups.groups import gain_if_fixed
from nextmove.metrics.decision import Likeliest
from nextmove.metrics.estimate import Estimate, proportion
from nextmove.metrics.judgement import Judgement
from nextmove.metrics.scorecard import score
from nextmove.review.decks import Deck


@dataclass(frozen=True)
class Share:
    rows: int
    share: Estimate  # with no interval unless the deck is a random sample
    most_gain: float | None  # in the headline metric


class Tally:
    def __init__(self, deck: Deck) -> None:
        self._deck = deck
        if (past := deck.past) and deck.population is not None:
            # Only the labels are measured, so the rule that gave them is not needed.
            card = score(past.goal, past.predictions, past.said)
            self._judged = Judgement(Likeliest(()), past.said, card)

    def share(self, has: Bools, is_read: Bools) -> Share:
        """Both have an entry for each card."""
        share = proportion(int(has.sum()), int(is_read.sum()))
        if (past := self._deck.past) is None or (population := self._deck.population) is None:
            return Share(int(has.sum()), Estimate(share.value), None)
        is_miss = past.predictions.truth[population] == past.goal.positive
        fixed = _likely_members(population, is_miss, has, is_read)
        gain = gain_if_fixed(fixed, past.predictions, self._judged) if has.any() else None
        return Share(int(has.sum()), share, gain)


def _likely_members(population: Rows, is_miss: Bools, has: Bools, is_read: Bools) -> Rows:
    """The tagged mistakes, and as large a share of the unread ones, in the same mix of misses and others."""
    has, is_read = (np.pad(own, (0, len(population) - len(own))) for own in (has, is_read))
    members, each = [population[has]], int((~is_read).sum()) / max(int(is_read.sum()), 1)
    for side in (is_miss, ~is_miss):
        members.append(population[side & ~is_read][: round(each * int(has[side].sum()))])
    return np.concatenate(members)
