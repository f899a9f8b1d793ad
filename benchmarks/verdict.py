"""Is the verdict right on cases that were built to have one? They come from the train sides alone.

    python benchmarks/verdict.py [FIRST_SEED]

A quarter of each set is held back, to set the targets and to confirm that a case is what it was built to be.
"""

import sys
from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl
from sets import TABLES, TEXTS, in_parallel, open_set, print_header, print_row

import nextmove

MOST_ROWS, DRAWS = 8000, 3
CLEAR = 0.05  # a gain or a gap, on the held-back rows

Case = tuple[str, str, nextmove.Run]  # the right verdict, how it was built, and the run


def real_cases(name: str, seed: int) -> Iterator[Case]:
    data = open_set(name)
    pool = data.cells("train").sample(fraction=1, shuffle=True, seed=seed)
    held, rows = pool.head(min(len(pool) // 4, MOST_ROWS)), pool.slice(len(pool) // 4, MOST_ROWS)
    options = data.keywords() | {
        "types": dict.fromkeys({"diag_1", "diag_2", "diag_3"} & {*pool.columns}, "category")
    }

    def score(result: nextmove.Run, test: pl.DataFrame = held) -> float:
        return nextmove.evaluate(
            test.filter(pl.col("label").is_in(result.classes)), result.model
        ).metric.value

    full = nextmove.run(rows, **options)
    reached, noise = score(full), full.metric.value - full.metric.low
    if (easy := reached - max(CLEAR, 3 * noise)) > 0:
        yield "good_enough", "a target well below the score", nextmove.run(rows, target=easy, **options)
    if noise < 0.02:
        yield (
            "good_enough",
            "human level at the score",
            nextmove.run(rows, human_level=reached - 0.005, **options),
        )

    few = [rows.head(max(len(rows) // 16, 150) * factor) for factor in (1, 4)]
    small, larger = (nextmove.run(part, **options) for part in few)
    if min(score(larger), reached) - score(small) >= CLEAR:
        yield "high_variance", "few rows, no target", small
        yield (
            "high_variance",
            "few rows, a target that more reach",
            nextmove.run(few[0], target=reached, **options),
        )

    blurred, blurred_held = (shuffled_mostly(part, seed) for part in (rows, held))
    weak = nextmove.run(blurred, target=reached, **options)
    if reached - score(weak, blurred_held) >= 3 * CLEAR:
        yield "high_bias", "most rows' inputs say nothing, a target", weak
        yield (
            "high_bias",
            "most rows' inputs say nothing, 1,500 rows",
            nextmove.run(blurred.head(1500), target=reached, **options),
        )
        yield (
            "high_bias",
            "most rows' inputs say nothing, human level",
            nextmove.run(blurred, human_level=reached, **options),
        )


def shuffled_mostly(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Three rows in four trade labels, so that their inputs say nothing of them."""
    random = np.random.default_rng(seed)
    traded = np.flatnonzero(random.random(len(rows)) < 0.75)
    return rows.with_columns(rows["label"].scatter(traded, rows["label"].gather(random.permutation(traded))))


def made_cases(seed: int) -> Iterator[Case]:
    from sklearn.tree import DecisionTreeClassifier

    random = np.random.default_rng(seed)

    def run(inputs: np.ndarray, labels: np.ndarray, **options: object) -> nextmove.Run:
        rows = pl.DataFrame(inputs).with_columns(label=labels.astype(int))
        return nextmove.run(rows, jobs=1, workspace=None, **options)

    inputs, noise = random.normal(size=(6000, 8)), random.logistic(size=6000)
    slope, crossed = inputs[:, :4].sum(axis=1), inputs[:, 0] * inputs[:, 1]
    yield "high_bias", "a cause that is in no column, no target", run(inputs, slope / 3 + noise > 0)
    yield (
        "high_bias",
        "a linear learner, a crossed rule",
        run(inputs, 9 * crossed + noise > 0, learner="linear"),
    )
    stump, tree = (DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (1, None))
    yield "high_bias", "your estimator: a stump", run(inputs, 2 * slope + noise > 0, estimator=stump)
    yield "high_variance", "your estimator: an unpruned tree", run(inputs, slope + noise > 0, estimator=tree)
    wide = random.normal(size=(400, 200))
    yield "high_variance", "200 columns, 400 rows, no target", run(wide, wide.sum(axis=1) > 0)
    apart = np.abs(slope) > 0.3
    yield "good_enough", "classes that lie apart, no target", run(inputs[apart], slope[apart] > 0)


def gap_rule(result: nextmove.Run) -> str:
    """The rival: the textbook's reading of the two curves."""
    goal, last = result.details.card.goal, result.curve[-1]
    if result.metric.value >= (goal.target or goal.human_level or 0.99):
        return "good_enough"
    return "high_variance" if last.validation_error.value - last.training_error > 0.05 else "high_bias"


def outcomes(name: str | None, seed: int) -> list[tuple]:
    cases = real_cases(name, seed) if name else made_cases(seed)
    found = [
        (right, how, name, run.verdict, gap_rule(run), run.details.verdict.message)
        for right, how, run in cases
    ]
    for right, how, _, verdict, _, message in found:
        if verdict != right:
            print(f"{name}, {how}: {message}", file=sys.stderr)
    return found


def main(first: str = "0") -> None:
    jobs = [*product((*TEXTS, *TABLES), range(DRAWS)), *product([None], range(10))]
    found = in_parallel(outcomes, [name for name, _ in jobs], [seed + int(first) for _, seed in jobs])
    cases = pl.DataFrame(
        [line[:5] for lines in found for line in lines], ["right", "how", "set", "ours", "gap"], orient="row"
    )
    figures = {
        "Sets": pl.col("set").drop_nulls().n_unique(),
        "Cases": pl.len(),
        "Right": (pl.col("ours") == pl.col("right")).mean(),
        "Unclear": (pl.col("ours") == "unclear").mean(),
        "Gap rule, right": (pl.col("gap") == pl.col("right")).mean(),
    }
    print_header("Built to be", "How", *figures)
    lines = cases.group_by("right", "how").agg(**figures).sort("right", "how").rows()
    for right, how, sets, count, *shares in [*lines, ("All", "", *cases.select(**figures).row(0))]:
        print_row(right.replace("_", " "), how, sets or "", count, *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main(*sys.argv[1:])
