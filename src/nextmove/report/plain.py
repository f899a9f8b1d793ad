"""A diagnosis as plain values, for JSON."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from nextmove.diagnose.diagnosis import Diagnosis
from nextmove.diagnose.forecast import Forecast
from nextmove.diagnose.groups.groups import ErrorGroup
from nextmove.diagnose.reviewed import Reviewed
from nextmove.diagnose.skip import Skip
from nextmove.diagnose.suspects import Suspects
from nextmove.metrics.confusion import confused_pairs
from nextmove.metrics.decision import Threshold
from nextmove.metrics.goal import PROMISES, Aim
from nextmove.metrics.scorecard import Scorecard
from nextmove.recipe.forms import to_plain
from nextmove.report.moves import move_fields
from nextmove.report.promise import decision_choice, goal_statement, more_rows

MOST_PAIRS = 20


def diagnosis_fields(result: Diagnosis) -> dict[str, Any]:
    facts, goal, rule = result.facts, result.card.goal, result.decision
    fields = {
        "source": facts.source,
        "rows": facts.rows,
        "classes": list(facts.classes),
        "positive": None if goal.positive is None else facts.classes[goal.positive],
        "class_rows": dict(zip(facts.classes, facts.class_rows, strict=True)),
        "unlabelled": facts.unlabelled,
        **_card_fields(result.card, facts.classes),
        "findings": [asdict(finding) for finding in result.findings],
        "choices": [asdict(choice) for choice in (*facts.choices, *decision_choice(result))],
    }
    if isinstance(rule, Threshold):
        fields["threshold"] = _threshold_fields(result, rule)
    if tradeoff := result.tradeoff:
        fields["average_precision"] = asdict(tradeoff.average_precision)
        fields["roc_auc"] = asdict(tradeoff.roc_auc)
        fields["tradeoff"] = [asdict(point) for point in tradeoff.marks]
        names = ("threshold", "precision", "recall")
        fields["precision_recall"] = [
            {name: getattr(point, name) for name in names} for point in tradeoff.curve
        ]
    if result.reliability:
        bins = [asdict(one) for one in result.reliability.bins]
        fields["calibration"] = asdict(result.reliability) | {"bins": bins}
    if result.band:
        low, high = (rule.band or (None, None)) if isinstance(rule, Threshold) else (None, rule.doubt)
        fields["unsure"] = {"above": low, "below": high, **asdict(result.band)}
    if result.test:
        about = {"rows": result.test.card.rows, "sealed": facts.test_is_sealed}
        fields["test"] = about | _card_fields(result.test.card, facts.classes)
    if result.without_leaks:
        fields["without_leaks"] = {"name": goal.metric.value, **asdict(result.without_leaks)}
    if facts.validation:
        fields["validation"] = {"method": facts.validation, "rows": result.card.rows}
        fields["expected"] = result.expected
        fields["unsettled_leaks"] = list(facts.leaks)
        fields["curve"] = [asdict(point) for point in result.curve]
        fields["recipe"] = facts.recipe and to_plain(facts.recipe)
    return fields | _advice_fields(result)


def reviewed_fields(reviewed: Reviewed) -> dict[str, Any]:
    fields: dict[str, Any] = {"categories": list(map(asdict, reviewed.categories))}
    return fields | ({"blind": asdict(reviewed.human)} if reviewed.human else {})


def _advice_fields(result: Diagnosis) -> dict[str, Any]:
    """A diagnostic that was skipped leaves its list empty, and its reason under `skipped`."""
    facts, goal = result.facts, result.card.goal
    forecast, groups, suspects = result.forecast, result.groups, facts.suspects
    parts = {"forecasts": forecast, "error_groups": groups, "suspect_labels": suspects}
    fields: dict[str, Any] = {name: [] for name, part in parts.items() if part is not None}
    fields["skipped"] = {name: part.reason for name, part in parts.items() if isinstance(part, Skip)}
    if result.moves:
        fields["moves"] = move_fields(result.moves)
    if verdict := result.verdict:
        fields |= {"verdict": verdict.code.value, "verdict_message": verdict.message}
        fields |= {"target": goal.target, "human_level": goal.human_level}
    if isinstance(forecast, Forecast):
        fields["forecasts"] = [asdict(step) for step in forecast.steps]
        fields["rows_for_target"] = forecast.needed and asdict(forecast.needed)
    if isinstance(groups, tuple):
        fields["error_groups"] = list(map(_group_fields, groups))
    if isinstance(suspects, Suspects):
        classes = np.array(facts.classes, object)
        fields["suspect_labels"] = list(suspects.ids)
        fields["suspects"] = {
            "checked": suspects.checked,
            "wrong": asdict(suspects.wrong),
            "given": classes[suspects.given].tolist(),
            "suggested": classes[suspects.suggested].tolist(),
            "chance": suspects.chances.round(4).tolist(),
        }
    if comparison := facts.comparison:
        fields["learner_curves"] = {
            "metric": comparison.metric.value,
            "rows": list(comparison.sizes),
            "validation_rows": comparison.validation_rows,
            "curves": [{"learner": one.learner, "values": list(one.figures)} for one in comparison.curves],
        }
    return fields


def _group_fields(group: ErrorGroup) -> dict[str, Any]:
    # `asdict` would copy each of the ids by itself.
    fields = asdict(replace(group, ids=())) | {
        "ids": group.ids,
        "mistakes": len(group.ids),
        "lift": group.lift,
    }
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields.items()}


def _threshold_fields(result: Diagnosis, rule: Threshold) -> dict[str, Any]:
    goal = result.card.goal
    wanted: dict[str, Any] = {"name": goal.aim.value}
    if goal.aim in PROMISES:
        wanted |= {"level": goal.level, "confidence": goal.confidence}
    elif goal.aim is Aim.COSTS:
        wanted |= {"cost_fp": goal.costs[0], "cost_fn": goal.costs[1]}
    fields = {
        "value": rule.value,
        "met": result.met,
        "goal": wanted,
        "message": goal_statement(result),
    }
    if rule.shortfall:
        fields["more_rows"] = {
            "class": result.facts.classes[rule.shortfall.label],
            "rows": more_rows(result, rule.shortfall),
        }
    return fields


def _card_fields(card: Scorecard, classes: tuple[str, ...]) -> dict[str, Any]:
    fields: dict[str, Any] = {"metric": {"name": card.goal.metric.value, **asdict(card.metric)}}
    if card.positive and card.rates:
        fields |= {name: asdict(getattr(card.positive, name)) for name in ("precision", "recall", "f1")}
        fields |= {
            "false_positive_rate": asdict(card.rates.false_positive_rate),
            "flagged": card.flagged_share,
        }
    if restated := card.restated_precision:
        fields["precision_at_prevalence"] = {"prevalence": card.goal.prevalence, **asdict(restated)}
    pairs = confused_pairs(card.confusion, MOST_PAIRS)
    return fields | {
        "accuracy": asdict(card.accuracy),
        "macro_f1": asdict(card.macro_f1),
        "baselines": [asdict(guess) | {"label": classes[guess.label]} for guess in card.guesses],
        "beats_guessing": card.beats_guessing,
        "confusion": card.confusion.tolist(),
        "confused_pairs": [
            {"is": classes[own], "said": classes[said], "rows": count} for own, said, count in pairs
        ],
        "by_class": {name: asdict(figures) for name, figures in zip(classes, card.by_class, strict=True)},
    }
