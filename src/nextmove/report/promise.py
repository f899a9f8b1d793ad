"""A goal in words: what was promised and what that costs, or why it could not be."""

import math

from nextmove.base.choices import Choice
from nextmove.base.phrases import counted, percent
from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.metrics.decision import Shortfall, Threshold
from nextmove.metrics.figures import as_given
from nextmove.metrics.goal import PROMISES, Aim, Goal, Metric, shifted
from nextmove.metrics.predictions import Scale

NOUNS = {"table": "row", "mail": "message", "text": "text", "image": "image"}


def decision_choice(result: Diagnosis) -> tuple[Choice, ...]:
    rule, goal = result.decision, result.card.goal
    tuned_for = goal.metric if goal.metric in (Metric.ACCURACY, Metric.MACRO_F1) else Metric.F1
    if result.scale is Scale.LABEL:
        return ()
    if isinstance(rule, Threshold):
        reasons = {Aim.BEST: f"for the best {tuned_for.words}", Aim.FIXED: "as given"}
        why = reasons.get(goal.aim, "for the goal")
        unit = "score" if result.scale is Scale.SCORE else "probability"
        topic, flags = "threshold", "--min-recall, --min-precision, --max-fpr, --threshold"
        message = f"{result.facts.classes[rule.positive]!r} from {unit} {threshold_text(rule.value)}, {why}"
    else:
        topic, flags, message = "decision", "--metric NAME", "the likeliest class"
        message += f", with rare classes weighted up for the best {tuned_for.words}" * (max(rule.weights) > 1)
    return (Choice(topic, message, None if result.rule_was_given else flags),)


def threshold_text(value: float) -> str:
    """Exactly, if that is short; else with enough digits that a value near 1 does not read as 1."""
    if len(exact := f"{value:.15g}") <= 10:
        return exact
    digits = 2 + math.ceil(-math.log10(1 - value)) if 0.9 < value < 1 else 3
    return f"{value:.{min(digits, 16)}g}" if abs(value) < 100 else f"{value:.6g}"


def goal_statement(result: Diagnosis) -> str | None:
    rule, goal, classes = result.decision, result.card.goal, result.facts.classes
    if not isinstance(rule, Threshold) or goal.aim not in (*PROMISES, Aim.COSTS):
        return None
    price = _price(result, rule)
    if goal.aim is Aim.COSTS:
        return (
            f"Goal: the least cost, at {goal.costs[0]:g} a false alarm and {goal.costs[1]:g} a miss. That "
            f"{price}."
        )
    wanted = (
        f"{_wanted(goal, classes[rule.positive], classes[1 - rule.positive])}, with "
        f"{as_given(goal.confidence)} confidence"
    )
    if rule.shortfall is None:
        if result.rule_was_given:
            return f"The model's goal{'' if result.met else ', not met here'}: {wanted}. Here it {price}."
        return f"Promised: {wanted}. That {price}."
    why = "" if result.rule_was_given else f" {_why_not(result, rule.shortfall)}"
    return (
        f"Cannot promise {wanted}.{why} The threshold comes as near as it can, with no promise: it {price}."
    )


def more_rows(result: Diagnosis, shortfall: Shortfall) -> int | None:
    """Labelled rows to add. Only a part of them would be held out, as only a part is now."""
    if shortfall.needed is None or result.rule_was_given:
        return None
    return math.ceil(
        (shortfall.needed - shortfall.have) * result.facts.measurable_rows[shortfall.label] / shortfall.have
    )


def _wanted(goal: Goal, positive: str, negative: str) -> str:
    level = as_given(goal.level)
    if goal.aim is Aim.MIN_RECALL:
        return f"at least {level} of {positive!r} found"
    if goal.aim is Aim.MAX_FPR:
        return f"at most {level} of {negative!r} flagged"
    where = f" (at a prevalence of {as_given(goal.prevalence)})" if goal.prevalence else ""
    return f"at least {level} of those flagged are {positive!r}{where}"


def _price(result: Diagnosis, rule: Threshold) -> str:
    card, classes = result.card, result.facts.classes
    parts = [f"flags {percent(card.flagged_share or 0)} of {NOUNS[result.facts.source]}s"]
    recall = card.by_class[rule.positive].recall.value
    precision = (card.restated_precision or card.by_class[rule.positive].precision).value
    if card.goal.aim is Aim.MIN_RECALL and precision is not None:
        parts.append(f"{percent(1 - precision)} of those are false alarms")
    elif recall is not None:
        parts.append(f"misses {percent(1 - recall)} of {classes[rule.positive]!r}")
    return ", and ".join(parts)


def _why_not(result: Diagnosis, shortfall: Shortfall) -> str:
    name, more = result.facts.classes[shortfall.label], more_rows(result, shortfall)
    if shortfall.best is None:
        return (
            f"That takes {shortfall.needed:,} held-out {name!r} rows, and there are {shortfall.have:,}: "
            f"label about {more:,} more of {name!r}, or lower the goal or --confidence."
        )
    card = result.card
    best = percent(shifted(shortfall.best, card.goal.odds_shift(shortfall.have / card.rows)))
    if more is None:
        return (
            f"It cannot be reached with this model: the best precision on more than a few rows is {best}. "
            "It takes a better model, not more rows to measure on, or a lower goal."
        )
    return (
        f"Precision reaches {best} on held-out rows, too few to prove the goal or rule it out. That would "
        f"take about {counted(more, 'more row')} of {name!r}, with the other class in proportion."
    )
