"""Results as plain values, for JSON."""

from dataclasses import asdict
from typing import Any

from nextmove.diagnose.diagnosis import Diagnosis, Measurement
from nextmove.metrics.decision import Threshold
from nextmove.metrics.scorecard import Guess, Scorecard
from nextmove.recipe.forms import to_plain


def measurement_fields(result: Measurement) -> dict[str, Any]:
    classes, positive = result.classes, result.card.goal.positive
    fields = {
        "rows": result.rows,
        "classes": list(classes),
        "positive": None if positive is None else classes[positive],
        "class_rows": dict(zip(classes, result.class_rows, strict=True)),
        "unlabelled": result.unlabelled,
        **_card_fields(result.card, classes),
    }
    if isinstance(result.decision, Threshold):
        fields["threshold"] = {"value": result.decision.value, "met": True}
    return fields | {"choices": [asdict(choice) for choice in result.choices]}


def diagnosis_fields(result: Diagnosis) -> dict[str, Any]:
    fields = measurement_fields(result) | {
        "validation": {"method": "time" if result.by_time else "random", "rows": result.card.rows},
        "curve": [asdict(point) for point in result.curve],
        "findings": [asdict(finding) for finding in result.findings],
        "recipe": result.recipe and to_plain(result.recipe),
    }
    if result.test:
        about = {"rows": result.test.rows, "sealed": result.test_is_sealed}
        fields["test"] = about | _card_fields(result.test, result.classes)
    return fields


def _card_fields(card: Scorecard, classes: tuple[str, ...]) -> dict[str, Any]:
    def guess(one: Guess) -> dict[str, Any]:
        return asdict(one) | {"label": classes[one.label]}

    return {
        "metric": {"name": card.goal.metric.value, **asdict(card.metric)},
        **{
            name: asdict(getattr(card.positive, name))
            for name in ("precision", "recall", "f1")
            if card.positive
        },
        "accuracy": asdict(card.accuracy),
        "baselines": [guess(one) for one in (card.majority, card.flag_all) if one],
        "beats_guessing": card.beats_guessing,
        "confusion": card.confusion.tolist(),
        "by_class": {name: asdict(figures) for name, figures in zip(classes, card.by_class, strict=True)},
    }
