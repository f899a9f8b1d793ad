"""The bars that `evaluate` holds a model to: from its options, or from the model's own goal."""

import math

from nextmove.base.errors import InputError
from nextmove.base.phrases import flag_name
from nextmove.metrics.gate import FIGURES, Bar
from nextmove.metrics.goal import PROMISES, Aim, Goal, Metric


def given_bars(goal: Goal, **levels: float | None) -> list[Bar]:
    """Unlike a promise, a bar may ask for perfection."""
    bars = []
    for name, level in levels.items():
        if level is None:
            continue
        flag, metric = flag_name(name), goal.metric if name == "target" else FIGURES[Aim(name)]
        if name != "target" and goal.positive is None:
            raise InputError(f"{flag} needs two classes, and the model has more. Use --target.")
        is_cost = metric is Metric.COST
        if not (0 <= level < math.inf if is_cost else 0 <= level <= 1):
            wanted = "a cost a row" if is_cost else "a value from 0 to 1, such as 0.9 for 90%"
            raise InputError(f"{flag} is {level:g}. Give {wanted}.")
        bars.append(Bar(name, metric, level))
    return bars


def stored_bars(goal: Goal) -> list[Bar]:
    promise = {goal.aim.value: goal.level} if goal.aim in PROMISES else {}
    if not (bars := given_bars(goal, **promise, target=goal.target)):
        raise InputError(
            "--stored-goal has nothing to check: the model was given no promise and no --target. "
            "Use --min-recall, --min-precision, --max-fpr or --target here."
        )
    return bars
