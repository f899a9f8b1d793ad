"""What held-out scores show, for one goal. Every report is a rendering of this."""

from dataclasses import dataclass, replace
from operator import sub

from nextmove.base.choices import Choice
from nextmove.diagnose.advice import Advice
from nextmove.diagnose.broken import broken_promise
from nextmove.diagnose.comparison import Comparison, Contest
from nextmove.diagnose.curve import CurvePoint, Step, curve_point
from nextmove.diagnose.findings import Finding
from nextmove.diagnose.forecast import Forecast, find_forecast
from nextmove.diagnose.groups.groups import ErrorGroup
from nextmove.diagnose.refit import Outlook
from nextmove.diagnose.reliability import Band, Reliability, find_band, find_reliability
from nextmove.diagnose.skew import misleading_accuracy, rare_classes
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.suspects import Suspects
from nextmove.diagnose.tradeoff import Tradeoff, find_tradeoff
from nextmove.diagnose.trend import find_trend
from nextmove.diagnose.verdict import Signs, Stronger, Verdict, find_verdict
from nextmove.metrics.decision import Decision, Threshold
from nextmove.metrics.estimate import Estimate
from nextmove.metrics.goal import Goal
from nextmove.metrics.judgement import Judgement, apply, judge
from nextmove.metrics.paired import paired_gain
from nextmove.metrics.predictions import Predictions, Scale
from nextmove.metrics.scorecard import Scorecard
from nextmove.recipe.recipe import Recipe, window_of
from nextmove.trials.doubling import doubling


@dataclass(frozen=True)
class Facts:
    """What is known whatever the goal."""

    source: str  # "table", "mail", "text" or "image"
    label: str | None
    classes: tuple[str, ...]
    class_rows: tuple[int, ...]
    unlabelled: int
    choices: tuple[Choice, ...]
    findings: tuple[Finding, ...] = ()
    validation: str | None = None  # "random" or "time", where we made the folds
    test_is_sealed: bool = True
    recipe: Recipe | None = None
    added_rows: tuple[int, ...] = ()  # of `class_rows`, those that only train
    suspects: Suspects | Skip | None = None
    comparison: Comparison | None = None  # in the metric of the run that trained the learners

    @property
    def measurable_rows(self) -> tuple[int, ...]:
        return tuple(map(sub, self.class_rows, self.added_rows)) if self.added_rows else self.class_rows

    @property
    def rows(self) -> int:
        return sum(self.class_rows)

    @property
    def has_windows(self) -> bool:
        """Fewer rows reach further back for the latest, so a curve shows their age and not their number."""
        return self.recipe is not None and any(map(window_of, self.recipe.learners))

    @property
    def leaks(self) -> tuple[str, ...]:
        """The suspected leaks that the user has not settled."""
        return tuple(found.column for found in self.findings if found.code == "leak" and found.column)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out scores. They are all that a change of goal needs."""

    main: Predictions
    test: Predictions | None = None
    without_leaks: Predictions | None = None
    steps: tuple[Step, ...] = ()  # of the learning curve; the last is validated on `main`
    contest: Contest | None = None


@dataclass(frozen=True, eq=False)
class Diagnosis:
    facts: Facts
    scale: Scale
    main: Judgement
    expected: float | None  # the headline of the model that ships, which learns from all rows
    test: Judgement | None
    without_leaks: Estimate | None
    tradeoff: Tradeoff | None
    reliability: Reliability | None
    band: Band | None
    curve: tuple[CurvePoint, ...]
    findings: tuple[Finding, ...]
    rule_was_given: bool  # by a stored model, not chosen on these rows
    forecast: Forecast | Skip | None  # None where there is no curve
    verdict: Verdict | None  # None for a stored model
    groups: tuple[ErrorGroup, ...] | Skip | None = None  # added by whoever has the rows themselves
    moves: tuple[Advice, ...] = ()  # best first; added by whoever can train

    @property
    def card(self) -> Scorecard:
        return self.main.card

    @property
    def decision(self) -> Decision:
        return self.main.decision

    @property
    def met(self) -> bool:
        """False where the goal could not be promised, or a stored model's promise fails on these rows."""
        refuted = self.rule_was_given and any(found.code == "broken_promise" for found in self.findings)
        return not refuted and _is_promised(self.decision)


def diagnose(facts: Facts, evidence: Evidence, goal: Goal, settled: Decision | None = None) -> Diagnosis:
    """Choose the rule for labels on the evidence, unless it is `settled` already."""
    predictions = evidence.main
    main = judge(goal, predictions) if settled is None else apply(goal, settled, predictions)
    judged = [*(judge(goal, step.validation) for step in evidence.steps[:-1]), main]
    expected = None
    if step := doubling([step.rows for step in evidence.steps], facts.rows):
        outlook = Outlook(main.card, judged[step[0]].card, step[1])
        main, expected = replace(main, card=outlook.stretched()), outlook.expected
    rule, card = main.decision, main.card
    test = apply(goal, rule, evidence.test) if evidence.test else None
    curve = tuple(map(curve_point, evidence.steps, judged))
    forecast = find_forecast(curve, card, facts.rows) if curve else None
    if curve and facts.has_windows:
        forecast = Skip("It leans on the latest rows, so newer rows count for more than their number.")
    signs = _signs(facts, evidence, goal, curve, forecast) if curve else None
    has_chances = predictions.scale in (Scale.CALIBRATED, Scale.PROBABILITY)
    return Diagnosis(
        facts,
        predictions.scale,
        main,
        expected,
        test,
        judge(goal, evidence.without_leaks).card.metric if evidence.without_leaks else None,
        find_tradeoff(goal, rule, predictions, card.clumped) if isinstance(rule, Threshold) else None,
        find_reliability(predictions, goal.positive, card.clumped) if has_chances else None,
        find_band(rule, predictions, card.clumped),
        curve,
        (
            *(broken_promise(rule, card, "these rows") if settled else ()),
            *(broken_promise(rule, test.card, "the test rows") if test else ()),
            *facts.findings,
            *rare_classes(card, facts.classes, facts.measurable_rows, facts.label),
            *misleading_accuracy(card, facts.classes, facts.label),
        ),
        settled is not None,
        forecast,
        None if settled else find_verdict(card, signs, _is_promised(rule), test.card if test else None),
    )


def _is_promised(rule: Decision) -> bool:
    return not (isinstance(rule, Threshold) and rule.shortfall)


def _signs(
    facts: Facts,
    evidence: Evidence,
    goal: Goal,
    curve: tuple[CurvePoint, ...],
    forecast: Forecast | Skip | None,
) -> Signs:
    stronger, suspects = None, facts.suspects
    if (contest := evidence.contest) and (gain := paired_gain(goal, contest.own, contest.stronger)):
        stronger = Stronger(contest.added, gain)
    return Signs(
        judge(goal, evidence.steps[-1].training).card.metric.value or 0.0,
        forecast if isinstance(forecast, Forecast) else None,
        None if facts.has_windows else find_trend(curve),
        stronger,
        (suspects.wrong.low or 0) / suspects.checked if isinstance(suspects, Suspects) else 0.0,
    )
