"""What skewed classes do to the figures."""

from collections.abc import Iterator

from nextmove.base.phrases import counted, listing, percent
from nextmove.diagnose.findings import Finding
from nextmove.metrics.scorecard import Scorecard

RARE_ROWS = 20
SKEWED, VERY_SKEWED = 0.8, 0.95  # the commonest class's share


def rare_classes(
    card: Scorecard, classes: tuple[str, ...], class_rows: tuple[int, ...], column: str | None
) -> Iterator[Finding]:
    rare = sorted((count, label) for label, count in enumerate(class_rows) if 0 < count < RARE_ROWS)
    if not rare:
        return
    count, label = rare[0]
    recall = card.by_class[label].recall
    low, high = (0.0, 1.0) if recall.low is None or recall.high is None else (recall.low, recall.high)
    message = (
        f"Class {classes[label]!r} has only {counted(count, 'row')}, so its recall could be anything from "
        f"{low:.0%} to {high:.0%}. Label more of it."
    )
    if others := [classes[label] for _, label in rare[1:]]:
        message += f" Also under {RARE_ROWS} rows: {listing(others)}."
    yield Finding("rare_class", column, message, {"rows": count, "recall_low": low, "recall_high": high})


def misleading_accuracy(card: Scorecard, classes: tuple[str, ...], column: str | None) -> Iterator[Finding]:
    majority = card.guesses[0]
    error, guess_error = 1 - (card.accuracy.value or 0), 1 - (majority.accuracy or 0)
    if guess_error > 0 and (
        guess_error <= 1 - VERY_SKEWED or (guess_error <= 1 - SKEWED and error > guess_error / 2)
    ):
        better = "precision and recall" if card.positive else "each class's figures"
        yield Finding(
            "misleading_accuracy",
            column,
            f"Accuracy misleads here: the model is wrong on {percent(error)} of rows, and always saying "
            f"{classes[majority.label]!r} is wrong on {percent(guess_error)}. Go by {better}.",
            {"error": error, "majority_error": guess_error},
        )
