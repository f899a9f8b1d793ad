"""From a quarter of each train side, how well is the gain from all of it forecast?

    python benchmarks/forecast.py [SET...]

The true gain is the test side's score with all rows less that with a quarter, averaged over DRAWS draws.
"""

import sys
import tempfile
import warnings
from itertools import product

import numpy as np
import polars as pl
from scipy.optimize import curve_fit
from sets import TABLES, TEXTS, in_parallel, open_set, print_header, print_row

import nextmove

DRAWS = 10
DRIFTING = "electricity"  # its test side is from later years, where more old rows do not help


def plain_power_law(result: nextmove.Run) -> float:
    """The rival: least squares on the same curve."""
    sizes, losses = np.array([(point.rows, 1 - point.metric.value) for point in result.curve]).T

    def law(rows, floor, scale, exponent):
        return floor + scale * (rows / sizes[-1]) ** -exponent

    with warnings.catch_warnings(action="ignore"):
        fit, _ = curve_fit(
            law, sizes, losses, [losses[-1] / 2] * 2 + [0.5], bounds=(0, [1, 1, 2]), max_nfev=9999
        )
    return law(result.rows, *fit) - law(4 * result.rows, *fit)


def draw(name: str, seed: int) -> list[dict]:
    data, found = open_set(name), {}
    rows, test = data.cells("train").sample(fraction=1, shuffle=True, seed=seed), data.cells("test")
    for part, own in (("quarter", rows.head(len(rows) // 4)), ("all", rows)):
        with tempfile.TemporaryDirectory() as workspace:
            options = data.keywords() | {"workspace": workspace}
            runs = {"accuracy": nextmove.run(own, metric="accuracy", seed=seed, **options)}
            if data.positive:
                runs["F1"] = nextmove.threshold(metric="f1", workspace=workspace)
        for metric, result in runs.items():
            line = found.setdefault(metric, {"set": name, "metric": metric})
            line[part] = nextmove.evaluate(test, result.model, jobs=1).metric.value
            if part == "quarter":
                line["plain"] = plain_power_law(result)
                line |= vars(result.forecasts[-1].gain) if result.forecasts else {}
    return list(found.values())


def main(*names: str) -> None:
    jobs = zip(*product(names or (*TEXTS, *TABLES), range(DRAWS)), strict=True)
    draws = pl.DataFrame([line for lines in in_parallel(draw, *jobs) for line in lines])
    true, value = pl.col("true"), pl.col("value")
    draws = draws.with_columns(true=(pl.col("all") - pl.col("quarter")).mean().over("set", "metric"))
    figures = {
        "True gain": true.mean(),
        "Forecast": value.mean(),
        "Off by": (value - true).abs().mean(),
        "Plain fit": (pl.col("plain") - true).abs().filter(value.is_not_null()).mean(),
        "“No gain”": true.abs().filter(value.is_not_null()).mean(),
        "Width": (pl.col("high") - pl.col("low")).median(),
        "Covered": true.is_between("low", "high").filter(value.is_not_null()).mean(),
        "Abstained": value.is_null().mean(),
    }
    for (metric,), part in draws.group_by("metric", maintain_order=True):
        print_header(f"Points of {metric}", *figures)
        by_set = part.group_by("set", maintain_order=True).agg(**figures)
        steady = part.filter(pl.col("set") != DRIFTING)
        totals = [
            (name, *own.select(**figures).row(0))
            for name, own in (("**All**", part), (f"**Without {DRIFTING}**", steady))
        ]
        for name, *points, covered, abstained in [*by_set.rows(), *totals]:
            print_row(name, *(f"{100 * one:.2f}" for one in points), f"{covered:.0%}", f"{abstained:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
