"""Is the model held back by too few rows (variance), by its inputs or its learner (bias), or not at all?

A sparse text model fits its training rows whatever happens, so the gap between the curves proves nothing.
Variance is read off the forecast, and bias off a reference: the target, human level or a stronger model.
"""

from dataclasses import dataclass
from enum import StrEnum

from nextmove.base.phrases import counted
from nextmove.diagnose.forecast import Forecast
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.standing import Reference, Standing, find_standing
from nextmove.metrics.estimate import Gain, Z
from nextmove.metrics.figures import figure, gain_words
from nextmove.metrics.goal import Metric
from nextmove.metrics.scorecard import Scorecard

# In points of the metric.
WORTH, CLEAR_LEAD, NEAR_HUMAN, NEAR_PERFECT, LEVELLED = 1.5, 2.0, 2.0, 1.0, 4.0
REAL_PART = 0.25  # of what is lacking, for more rows to count as part of the answer
# Standard errors by which a forecast must be above 0: less where the model fits a target that is in reach.
SURE, LIKELY = 1.6, 1.0
SCARCE_ROWS, OVERFIT = 50, 5.0  # validated rows of the rarer of two classes; points above the headline
WEAK, STRONG = 0.5, 0.75  # skill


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


def find_verdict(
    card: Scorecard, forecast: Forecast | Skip | None, training: float | None, stronger: Stronger | None
) -> Verdict:
    """`training` is the headline on rows that the model was fitted on. An audit has only the card."""
    metric = card.goal.metric
    if (now := find_standing(card)) is None:
        return Verdict(Code.UNCLEAR, f"{metric.words} is undefined at this threshold")
    if enough := _enough(now, card.beats_guessing):
        return enough
    reference = now.target or now.human
    if training is None:
        state = _short_of(now, reference) if reference else f"{now.words} has no --target to meet"
        return Verdict(
            Code.UNCLEAR, f"{state}; telling bias from variance takes the curves of `nextmove run`"
        )
    case = _Case(now, metric, forecast if isinstance(forecast, Forecast) else None, metric.sign * training)
    verdict = case.against_model(stronger) or (case.against(reference) if reference else case.alone())
    return (verdict.code is Code.UNCLEAR and case.scarce(card)) or verdict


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
            return Verdict(Code.GOOD_ENOUGH, f"{now.words} is at or beyond {now.human.words}")
    elif beats_guessing and max(now.room, now.value - now.worst) <= NEAR_PERFECT * now.point:
        return Verdict(
            Code.GOOD_ENOUGH, f"{now.words} leaves little to gain; if you need more, give --target"
        )
    return None


def _short_of(now: Standing, reference: Reference) -> str:
    relation = "falls short of" if now.best < reference.level else "may fall short of"
    return f"{now.words} {relation} {reference.words}"


@dataclass(frozen=True)
class _Case:
    now: Standing
    metric: Metric
    forecast: Forecast | None
    training: float

    def against_model(self, stronger: Stronger | None) -> Verdict | None:
        now = self.now
        if (
            stronger is None
            or stronger.gain.low <= 0
            or (lead := stronger.gain.value) < CLEAR_LEAD * now.point
        ):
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
        if self.forecast is None:
            if ceiling < level:
                return Verdict(Code.HIGH_BIAS, f"{short}, as the model does even on its training rows")
            return Verdict(Code.UNCLEAR, f"{short}, and the curve gives no forecast")
        gain = self.forecast.gain
        if level > min(max(ceiling, now.value + gain.high), max(now.value + self.forecast.utmost, now.best)):
            if self._rows_help(level - now.value):
                return Verdict(
                    Code.BOTH, f"{short}; {self._more_rows()}, but rows alone will not close the gap"
                )
            if gain.high <= max(LEVELLED * now.point, REAL_PART * (level - now.value)) or gain.low > 0:
                return Verdict(Code.HIGH_BIAS, f"{short}, and {self._few_gains}")
        elif self._rows_help(0, LIKELY if self.training >= level else SURE) or (
            gain.low > 0 and gain.value >= (level - now.value) / 2
        ):
            return Verdict(Code.HIGH_VARIANCE, f"{short}, and {self._more_rows()}")
        return Verdict(
            Code.UNCLEAR, f"{short}, and the curve cannot tell whether more rows would close the gap"
        )

    def alone(self) -> Verdict:
        now = self.now
        if self.forecast is None:
            return Verdict(Code.UNCLEAR, "the curve gives no forecast, and there is no --target to judge by")
        if self._rows_help(0):
            return Verdict(Code.HIGH_VARIANCE, self._more_rows())
        if self.forecast.gain.high > LEVELLED * now.point:
            return Verdict(
                Code.UNCLEAR, f"the rows are too few to tell whether more would help: {self._more_rows()}"
            )
        if now.skill < STRONG:
            return Verdict(Code.HIGH_BIAS, f"{now.words} has levelled off, and {self._few_gains}")
        return Verdict(
            Code.UNCLEAR, f"{self._more_rows('only ')}; whether {now.words} will do takes a --target"
        )

    def scarce(self, card: Scorecard) -> Verdict | None:
        """So few rows of a class make the curve too noisy to read, but a model that overfits them tells."""
        rows, now = min(one.rows for one in card.by_class), self.now
        overfits = self.training > now.value + OVERFIT * now.point
        if not (card.positive and rows < SCARCE_ROWS and card.beats_guessing and overfits):
            return None
        fit = figure(self.metric.sign * self.training)
        reason = f"with {counted(rows, 'row')} of the rarer class the model scores {fit} on its own rows"
        return Verdict(
            Code.HIGH_VARIANCE, f"{reason} and {now.words} on new ones, so label more of that class"
        )

    def _rows_help(self, lacking: float, errors: float = SURE) -> bool:
        """Whether 4× the rows are likely to gain something, and the forecast is a gain worth having."""
        if self.forecast is None:
            return False
        gain, worth = self.forecast.gain, min(WORTH * self.now.point, REAL_PART * self.now.room)
        return gain.value > errors * (gain.value - gain.low) / Z and gain.value >= max(
            worth, REAL_PART * lacking
        )

    def _told(self, gain: Gain) -> str:
        return f"{gain_words(gain)} in {self.metric.words}"

    def _more_rows(self, only: str = "") -> str:
        return f"4× the data should gain {only}{self._told(self.forecast.gain)}" if self.forecast else ""

    @property
    def _few_gains(self) -> str:
        now = self.now
        if now.human and now.human.level > now.best:
            remedy = "it takes better features or a stronger model to use what people see"
        elif now.human or now.skill < WEAK:
            remedy = (
                "the inputs do not seem to hold enough to predict the label, so more rows would be wasted"
            )
        else:
            remedy = "it takes new inputs or better features, not more rows"
        return f"{self._more_rows('only ')}: {remedy}"
