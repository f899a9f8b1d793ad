"""Is the advice right? Take it, then carry out every move and score on fresh rows.

python benchmarks/advice.py moves [SEED] | noise | pick [SET...]

DRAWS sets how many times `pick` is tried on each set.
"""

import os
import sys
import tempfile
from itertools import product
from statistics import mean

import numpy as np
import polars as pl
from sets import TABLES, TEXTS, in_parallel, open_set, print_header, print_row
from sklearn.metrics import average_precision_score, f1_score

import nextmove
from nextmove.loop import advising
from nextmove.loop.bench import reopened
from nextmove.loop.training import measure_recipe
from nextmove.moves.offers import named

SETS, IMAGES = (*TABLES, *TEXTS), ("cifar10", "mnist")
SKEWED = ("bank_marketing", "diabetes_readmission", "mammography", "sms", "stroke", "thyroid_sick")
SIZES, MOST_FRESH = (400, 1600), {"table": 5000, "text": 2000, "image": 500}
IMAGE_SIZES = (100, 300)
DATA_MOVES = ("more-data", "more-of-class", "more-of-group", "review-labels")
TRULY, GAP = 0.02, 0.05


def shuffled(name: str, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both sides together: rows to label, and fresh ones."""
    data = open_set(name)
    rows = pl.concat([data.cells("train"), data.cells("test")]).sample(fraction=1, shuffle=True, seed=seed)
    rows = rows.drop(data.group or [])
    fresh = min(len(rows) * 2 // 5, MOST_FRESH[data.kind])
    return rows[fresh:], rows[:fresh]


def options(name: str, workspace: str | None) -> dict:
    return open_set(name).keywords() | {"group": None, "workspace": workspace}


def macro_f1(truth: pl.Series, said: pl.Series) -> float:
    """A row that got an error is wrong, and no class of its own."""
    return f1_score(truth, said, labels=truth.unique().to_list(), average="macro")


def carried_out(name: str, size: int, seed: int) -> dict:
    rows, fresh = shuffled(name, seed)
    count = min((IMAGE_SIZES if name in IMAGES else SIZES)[size], len(rows) // (4 if size else 8))
    own, aside, positive = rows[:count], rows[count:], open_set(name).positive

    def headline(model: nextmove.Model) -> float:
        truth, said = fresh["label"], model.predictions(fresh.drop("label"))["label"].fill_null("")
        return f1_score(truth == positive, said == positive) if positive else macro_f1(truth, said)

    with tempfile.TemporaryDirectory() as work:
        first = nextmove.run(own, **options(name, work))
        advice = nextmove.try_moves(data=own, workspace=work, jobs=1).moves
        advice, before, gains = (
            [one for one in advice if one.evidence != "untried"],
            headline(first.model),
            {},
        )
        with reopened(work, None, own, 1) as (bench, method):
            for move in (one.id for one in advice if one.id not in DATA_MOVES):
                changed = method.with_recipe(
                    named(move, method.recipe, method.features).recipe, bench.runner.executor
                )
                model = measure_recipe(
                    bench.runner, method.data, bench.split, changed, bench.goal, (), curve=False
                )[2]
                gains[move] = headline(model) - before
        gains["more-data"] = headline(nextmove.run(rows[: 4 * count], **options(name, None)).model) - before
        known, more = aside.filter(pl.col("label").is_in(first.classes)), {}
        if any(one.id == "more-of-class" for one in advice):
            label, held = own["label"].value_counts().sort("count", "label").row(0)
            more["more-of-class"] = known.filter(label=label).head(3 * held)
        if any(one.id == "more-of-group" for one in advice):
            more["more-of-group"] = nextmove.pick(
                known, 3 * first.error_groups[0].rows, group=1, data=own, workspace=work
            )
        for move, added in more.items():
            gains[move] = headline(nextmove.run(own, add=added, **options(name, None)).model) - before
    point = first.curve[-1]
    found = {
        "case": f"{name} {count}",
        "advice": [(one.id, one.recommended, one.gain and one.gain.value, one.expected) for one in advice],
        "of run": [(one.id, one.recommended) for one in first.moves if one.evidence != "untried"],
        "gains": gains,  # mending labels cannot be carried out, so it gains nothing
        "gap": point.validation_error.value - point.training_error,
    }
    print(found, file=sys.stderr, flush=True)
    return found


def moves(seed: str = "2") -> None:
    cases = in_parallel(carried_out, *zip(*product((*IMAGES, *SETS[::-1]), (1, 0), [int(seed)]), strict=True))
    report(cases)


def report(cases: list[dict]) -> None:
    print_header("Case", "Top move", "Its gain", "Best move", "Its gain")
    for case in cases:
        top, (best, most) = case["advice"][0][0], max(case["gains"].items(), key=lambda one: one[1])
        print_row(case["case"], top, f"{case['gains'].get(top, 0):+.3f}", best, f"{most:+.3f}")
    print_header("Share of the best gain", "All moves", "Without data moves")
    columns = [shares(cases, ()), shares(cases, DATA_MOVES)]
    for rule in columns[0] | columns[1]:
        print_row(rule, *(f"{own[rule]:.0%}" if rule in own else "" for own in columns))
    print_header(
        "Advice of",
        "Cases where a move gains 2 points",
        "One that gains is recommended",
        "Recommended moves",
        "Of those, harmful",
    )
    for title, key in (("`run`, then `try`", "advice"), ("`run` alone", "of run")):
        backed = [[case["gains"].get(one[0], 0) for one in case[key] if one[1]] for case in cases]
        ripe = [own for own, case in zip(backed, cases, strict=True) if max(case["gains"].values()) >= TRULY]
        every = [gain for own in backed for gain in own]
        found, harm = mean(max(own, default=0) > 0 for own in ripe), mean(gain < 0 for gain in every)
        print_row(title, len(ripe), f"{found:.0%}", len(every), f"{harm:.1%}")


def shares(cases: list[dict], left_out: tuple[str, ...]) -> dict[str, float]:
    gains = [{move: gain for move, gain in case["gains"].items() if move not in left_out} for case in cases]

    def total(choices: list[str | None]) -> float:
        return sum(own.get(choice, 0) for own, choice in zip(gains, choices, strict=True))

    def tops(key: str) -> list[str | None]:
        return [next((one[0] for one in case[key] if one[0] not in left_out), None) for case in cases]

    fixed = {move: total([move] * len(cases)) for own in gains for move in own}
    found = {"Our top move": total(tops("advice")), "That of `run` alone": total(tops("of run"))}
    if left_out:
        found[f"The best fixed move (`{max(fixed, key=fixed.get)}`)"] = max(fixed.values())
    else:
        found["Always more data"] = fixed["more-data"]
        found["The gap rule"] = total(
            ["more-data" if case["gap"] > GAP else "weaker-regularisation" for case in cases]
        )
    found["A random move"] = sum(mean(own.values()) for own in gains)
    return {rule: value / sum(max(0, *own.values()) for own in gains) for rule, value in found.items()}


def advises_on_noise(name: str, seed: int) -> tuple[bool, bool]:
    rows = shuffled(name, seed)[0].head(500)
    rows = rows.with_columns(pl.col("label").shuffle(seed))
    with tempfile.TemporaryDirectory() as work:
        lists = (
            nextmove.run(rows, **options(name, work)).moves,
            nextmove.try_moves(data=rows, workspace=work, jobs=1).moves,
        )
    return tuple(any(move.recommended for move in own) for own in lists)


def noise() -> None:
    found = np.array(in_parallel(advises_on_noise, *zip(*product(SETS, range(2)), strict=True)))
    print_header("Draws with random labels", "`run` recommends something", "`try` does")
    print_row(len(found), *(f"{own.mean():.1%}" for own in found.T))


START, BATCH, ROUNDS, MOST_POOL = 300, 150, 2, 12_000
TOTAL = START + ROUNDS * BATCH
RANDOM_LABELS = (TOTAL, 2 * TOTAL - START, 2 * TOTAL)


def labelled_by_pick(name: str, seed: int) -> list[float]:
    """The loss with picked labels, with as many random ones, with twice the new ones, and twice in all.

    The last is with as many random ones that only train, as picked ones do.
    """
    # No move is looked at here, so none is measured.
    advising.LEAST_ALLOWANCE = advising.ALLOWED_FITS = 0
    rows, fresh = shuffled(name, seed)
    # Every beginning has each class's share, so that the first rows hold some of a rare one.
    rows = rows.sort((pl.int_range(pl.len()) / pl.len()).over("label"), maintain_order=True)
    positive, own = open_set(name).positive, rows[:START]
    pool = rows[START:][:MOST_POOL].filter(pl.col("label").is_in(own["label"].implode()))

    def loss(result: nextmove.Run) -> float:
        said = result.model.predictions(fresh.drop("label"))
        if positive:
            return 1 - average_precision_score(fresh["label"] == positive, said[f"p_{positive}"].fill_null(0))
        return 1 - macro_f1(fresh["label"], said["label"].fill_null(""))

    with tempfile.TemporaryDirectory() as work:
        nextmove.run(own, **options(name, work))
        added, pool = [], pool.with_row_index("id")
        for _ in range(ROUNDS):
            ids = (
                nextmove.pick(
                    pool.drop("label"),
                    BATCH,
                    data=own,
                    add=pl.concat(added) if added else None,
                    workspace=work,
                )["id"]
                .cast(pl.UInt32)
                .implode()
            )
            added.append(pool.filter(pl.col("id").is_in(ids)).drop("id"))
            pool = pool.filter(~pl.col("id").is_in(ids))
            picked = nextmove.run(own, add=pl.concat(added), **options(name, work))
    return [
        loss(picked),
        *(loss(nextmove.run(rows[:count], **options(name, None))) for count in RANDOM_LABELS),
        loss(nextmove.run(own, add=rows[START:TOTAL], **options(name, None))),
    ]


def pick(*names: str) -> None:
    print_header(
        "Set",
        "Draws",
        f"Loss: {TOTAL} labels, by `pick`",
        *(f"{count:,} at random" for count in RANDOM_LABELS),
        f"{TOTAL}, by `--add`",
        *(f"`pick` less {count:,}" for count in RANDOM_LABELS[::2]),
    )
    for name in names or [name for name in SETS if name != "german_credit"]:
        seeds = range(3, 3 + int(os.environ.get("DRAWS", 12 if name in SKEWED else 4)))
        losses = np.array(in_parallel(labelled_by_pick, [name] * len(seeds), seeds))
        gaps = (losses[:, :1] - losses[:, [1, 3]]).T
        print_row(
            name + " (skewed)" * (name in SKEWED),
            len(seeds),
            *(f"{one:.3f}" for one in losses.mean(axis=0)),
            *(f"{own.mean():+.3f} ± {own.std(ddof=1) / len(own) ** 0.5:.3f}" for own in gaps),
        )


if __name__ == "__main__":
    {"moves": moves, "noise": noise, "pick": pick}[sys.argv[1]](*sys.argv[2:])
