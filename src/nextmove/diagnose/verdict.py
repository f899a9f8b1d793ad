"""Is the model held back by too few rows (variance), by its inputs or its learner (bias), or not at all?

A sparse text model fits its training rows whatever happens, so the gap between the curves proves nothing.
Variance is read off the forecast, and bias off a reference: the target, human level or a stronger model.
"""

from dataclasses import dataclass
from enum import StrEnum
from statistics import median_low

from nextmove.base.phrases import counted
from nextmove.diagnose.forecast import Forecast, is_worth_having
from nextmove.diagnose.standing import Reference, Standing, find_standing
from nextmove.diagnose.trend import Trend
from nextmove.metrics.estimate import Gain, Z
from nextmove.metrics.figures import figure, gain_words
from nextmove.metrics.goal import Metric
from nextmove.metrics.scorecard import Scorecard

# In points of the metric.
WORTH, CLEAR_LEAD, NEAR_HUMAN, NEAR_PERFECT, LEVELLED = 1.5, 2.0, 2.0, 1.0, 4.0
REAL_PART = 0.25  # of what is lacking, for more rows to count as part of the answer
# Standard errors by which a forecast must be above 0: less where the model fits a target that is in reach.
SURE, LIKELY = 1.6, 1.0
SCARCE_ROWS, OVERFIT = 50, 5.0  # validated rows of the median class; points above the headline
WEAK, STRONG = 0.5, 0.75  # skill
WEAK_RANKING, SHARP = 0.85, 0.025  # ROC AUC; the standard error of a trend that can be trusted
MANY_SLIPS = 0.05


class Code(StrEnum):
    HIGH_VARIANCE = "high_variance"
    HIGH_BIAS = "high_bias"
    BOTH = "both"
    GOOD_ENOUGH = "good_enough"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Verdict:
    code: Code
    reason: str

    @property
    def message(self) -> str:
        title = "high bias and high variance" if self.code is Code.BOTH else self.code.replace("_", " ")
        return f"{title.capitalize()}: {self.reason}."


@dataclass(frozen=True)
class Stronger:
    added: tuple[str, ...]  # the learners that it blends in
    gain: Gain


@dataclass(frozen=True)
class Signs:
    """What a run knows beyond its held-out figures."""

    training: float  # the headline on rows that the model was fitted on
    forecast: Forecast | None
    trend: Trend | None
    stronger: Stronger | None
    slips: float  # the share of labels that look wrong, at the least


def find_verdict(card: Scorecard, signs: Signs | None, is_promised: bool, test: Scorecard | None) -> Verdict:
    if (now := find_standing(card)) is None:
        return Verdict(Code.UNCLEAR, f"{card.goal.metric.words} is undefined at this threshold")
    reference = now.target or now.human
    if enough := _enough(now, card.beats_guessing):
        tested = test and find_standing(test)
        if tested and tested.best + now.point < min(now.worst, reference.level if reference else now.worst):
            return Verdict(
                Code.UNCLEAR, f"the test rows give only {tested.words}, so they are unlike the others"
            )
        return (
            enough if is_promised else Verdict(Code.UNCLEAR, f"{now.words} would do, but the goal is not met")
        )
    if signs is None:
        state = _short_of(now, reference) if reference else f"{now.words} has no --target to meet"
        return Verdict(
            Code.UNCLEAR, f"{state}; telling bias from variance takes the curves of `nextmove run`"
        )
    case = _Case(now, card.goal.metric, signs)
    if verdict := case.against_model(reference.level - now.value if reference else 0):
        return verdict
    verdict = case.against(reference) if reference else case.alone()
    if verdict.code is Code.UNCLEAR:
        return case.climbing() or case.scarce(card) or verdict
    return (verdict.code is Code.HIGH_BIAS and not reference and case.scarce(card)) or verdict


def _enough(now: Standing, beats_guessing: bool) -> Verdict | None:
    if now.target:
        if now.worst >= now.target.level:
            return Verdict(Code.GOOD_ENOUGH, f"{now.words} meets {now.target.words}")
        if now.value >= now.target.level:
            return Verdict(
                Code.UNCLEAR, f"{now.words} probably meets {now.target.words}; more rows would tell"
            )
    elif now.human:
        near = now.human.level - NEAR_HUMAN * now.point
        if now.best >= now.human.level and now.worst >= near - now.point and now.value >= near:
            relation = "near" if now.value < now.human.level else "at or beyond"
            return Verdict(Code.GOOD_ENOUGH, f"{now.words} is {relation} {now.human.words}")
    elif beats_guessing and max(now.room, now.value - now.worst) <= NEAR_PERFECT * now.point:
        return Verdict(
            Code.GOOD_ENOUGH, f"{now.words} leaves little to gain; if you need more, give --target"
        )
    return None


def _short_of(now: Standing, reference: Reference) -> str:
    relation = "falls short of" if now.best < reference.level else "may fall short of"
    return f"{now.words} {relation} {reference.words}"


class _Case:
    def __init__(self, now: Standing, metric: Metric, signs: Signs) -> None:
        self.now, self.metric, self.signs = now, metric, signs
        self.forecast, self.trend, self.training = signs.forecast, signs.trend, metric.sign * signs.training

    def against_model(self, lacking: float) -> Verdict | None:
        now, stronger = self.now, self.signs.stronger
        if stronger is None or stronger.gain.low <= 0:
            return None
        if (lead := stronger.gain.value) < max(CLEAR_LEAD * now.point, REAL_PART * lacking):
            return None
        ahead = f"blending in {' and '.join(stronger.added)} gains {self._told(stronger.gain)}"
        if self.training > now.value + lead + now.point:
            fit = figure(self.metric.sign * self.training)
            return Verdict(
                Code.HIGH_VARIANCE, f"the model overfits, scoring {fit} on its own rows, and {ahead}"
            )
        if self._rows_help(lead):
            return Verdict(Code.BOTH, f"{ahead}, and {self._more_rows()}")
        return Verdict(Code.HIGH_BIAS, f"the learner is too simple for the data, as {ahead}")

    def against(self, reference: Reference) -> Verdict:
        now, level, short = self.now, reference.level, _short_of(self.now, reference)
        # Rows alone never lift a model past what it scores on the rows that it has seen.
        ceiling = max(self.training + now.best - now.value, now.best)
        if (forecast := self.forecast) is None:
            if ceiling < level and not self.climbing():
                return Verdict(Code.HIGH_BIAS, f"{short}, as the model does even on its training rows")
            return Verdict(Code.UNCLEAR, f"{short}, and the curve gives no forecast")
        gain, lacking = forecast.gain, level - now.value
        is_far = forecast.needed is not None and forecast.needed.low is None
        if level <= min(max(ceiling, now.value + gain.high), max(now.value + forecast.utmost, now.best)):
            errors = LIKELY if self.training >= level and not is_far else SURE
            if self._rows_help(0, errors) or (gain.low > 0 and gain.value >= lacking / 2):
                return Verdict(Code.HIGH_VARIANCE, f"{short}, and {self._more_rows()}")
            if not is_far:
                return Verdict(
                    Code.UNCLEAR, f"{short}, and the curve cannot tell if more rows would close the gap"
                )
        if self._rows_help(lacking):
            return Verdict(Code.BOTH, f"{short}; {self._more_rows()}, but rows alone will not close the gap")
        return Verdict(Code.HIGH_BIAS, f"{short}, and {self._few_gains}")

    def alone(self) -> Verdict:
        now = self.now
        if self.forecast is None:
            return Verdict(Code.UNCLEAR, "the curve gives no forecast, and there is no --target to judge by")
        if self._rows_help(0):
            return Verdict(Code.HIGH_VARIANCE, self._more_rows())
        is_flat = self.trend and self.trend.is_flat and self.trend.error < SHARP
        if self.forecast.is_masked or not (is_flat or self.forecast.gain.high <= LEVELLED * now.point):
            return Verdict(
                Code.UNCLEAR, f"the rows are too few to tell if more would help: {self._more_rows()}"
            )
        if now.skill < STRONG:
            return Verdict(Code.HIGH_BIAS, f"{now.words} has levelled off, and {self._few_gains}")
        return Verdict(
            Code.UNCLEAR, f"{self._more_rows('only ')}; whether {now.words} will do takes a --target"
        )

    def climbing(self) -> Verdict | None:
        if not (self.trend and self.trend.is_climbing):
            return None
        return Verdict(Code.HIGH_VARIANCE, f"the model is still learning fast, as {self.trend.words}")

    def scarce(self, card: Scorecard) -> Verdict | None:
        """So few rows of a class make the curve too noisy to read, but a model that overfits them tells."""
        rows, now = median_low(one.rows for one in card.by_class), self.now
        if not (
            rows < SCARCE_ROWS and card.beats_guessing and self.training > now.value + OVERFIT * now.point
        ):
            return None
        have = f"{counted(rows, 'row')} of {'the rarer' if card.positive else 'a usual'} class"
        fit = figure(self.metric.sign * self.training)
        return Verdict(
            Code.HIGH_VARIANCE,
            f"with {have} the model scores {fit} on its own rows and {now.words} on new ones",
        )

    def _rows_help(self, lacking: float, errors: float = SURE) -> bool:
        """Whether 4× the rows are likely to gain something, and the forecast is a gain worth having."""
        if self.forecast is None:
            return False
        gain, worth = self.forecast.gain, min(WORTH * self.now.point, REAL_PART * self.now.room)
        is_likely = gain.value > errors * (gain.value - gain.low) / Z
        return is_likely and gain.value >= max(worth, REAL_PART * lacking)

    def _told(self, gain: Gain) -> str:
        return f"{gain_words(gain)} in {self.metric.words}"

    def _more_rows(self, only: str = "") -> str:
        return f"4× the data should gain {only}{self._told(self.forecast.gain)}" if self.forecast else ""

    @property
    def _few_gains(self) -> str:
        now = self.now
        is_weak = (
            self.trend.level < WEAK_RANKING if self.trend and self.trend.is_ranking else now.skill < WEAK
        )
        if self.signs.slips >= MANY_SLIPS:
            remedy = "check the labels first, since many look wrong"
        elif now.human and now.human.level > now.best:
            remedy = "it takes better features or a stronger model to use what people see"
        elif self.forecast and is_worth_having(self.forecast.on_average, now.room):
            remedy = "rows help a little, but a large gain takes new inputs or better features"
        elif now.human or is_weak:
            remedy = (
                "the inputs do not seem to hold enough to predict the label, so more rows would be wasted"
            )
        else:
            remedy = "it takes new inputs or better features, not more rows"
        return f"{self._more_rows('only ')}: {remedy}"
