"""Do promises and intervals hold for the model that ships? Needs `uv run --with mapie`.

    python benchmarks/promises.py draw FOLDER [RESAMPLES]    train on each resample, and keep its scores
    python benchmarks/promises.py tables FOLDER

A resample is a `nextmove.run` on random rows of a set. Its model then scores up to FRESH other rows, whose
figures stand for the truth. Every rival picks its threshold from the same out-of-fold scores.
"""

import sys
import tempfile
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sets import in_parallel, open_set, print_header, print_row

import nextmove

FRESH = 15_000
GOALS = ("min_recall", "max_fpr", "min_precision")
FIGURES = ("f1", "precision", "recall")


@dataclass(frozen=True)
class Case:
    set: str
    positive: str  # against all other classes
    rows: int
    levels: tuple[float, ...] = ()  # of GOALS; with none, the case is for intervals alone
    note: str = ""
    part: float = 1  # of the resamples

    @property
    def name(self) -> str:
        return f"{self.set}{self.note}"


CASES = [
    Case("adult", ">50K", 1500, (0.9, 0.05, 0.7)),
    Case("bank_marketing", "subscribed", 1500, (0.8, 0.05, 0.3)),
    Case("electricity", "up", 1200, (0.9, 0.05, 0.8)),
    Case("enron-spam", "spam", 900, (0.95, 0.01, 0.95)),
    Case("tweeteval-offensive", "offensive", 1500, (0.9, 0.05, 0.5)),
    Case("waimai", "positive", 1500, (0.9, 0.02, 0.8)),
    Case("adult", ">50K", 84, note=", few"),
    Case("mammography", "calcification", 860, note=", few"),
    Case("tweeteval-emoji", "Christmas_tree", 700, note=", few"),
    Case("adult", ">50K", 8400, note=", many", part=0.3),
    Case("tweeteval-emoji", "red_heart", 9700, note=", many", part=0.3),
]


def rates(truth: np.ndarray, scores: np.ndarray, threshold: float) -> dict[str, float]:
    flagged = scores >= threshold
    hits = np.sum(flagged & truth)
    return {
        "recall": hits / truth.sum(),
        "fpr": flagged[~truth].mean(),
        "precision": hits / flagged.sum() if flagged.any() else np.nan,
        "f1": 2 * hits / (flagged.sum() + truth.sum()),
    }


def draw(case: Case, seeds: range, folder: Path) -> None:
    data = open_set(case.set)
    pool = pl.concat([data.cells("train"), data.cells("test")])
    # Copies on both sides would let the fresh rows flatter a text model.
    pool = pool.unique("text", keep="first", maintain_order=True) if data.kind == "text" else pool
    pool = pool.with_columns(label=(pl.col("label") == case.positive).cast(pl.Int8))
    for seed in seeds:
        if (path := folder / f"{case.name} {seed}.npz").exists():
            continue
        rows = pool.sample(min(case.rows + FRESH, len(pool)), shuffle=True, seed=seed)
        fresh = rows.slice(case.rows, 8000 if case.set == "enron-spam" else None)
        with tempfile.TemporaryDirectory() as workspace:
            first = nextmove.run(rows.head(case.rows), positive=1, jobs=1, workspace=workspace)
            promised = [
                nextmove.threshold(workspace=workspace, **{goal: level})
                for goal, level in zip(GOALS, case.levels, strict=False)
            ]
        held, fields = first.held_out.filter(part="validation"), first.to_dict()
        np.savez(
            path,
            held_truth=held["truth"] == "1",
            held_scores=held["p_1"],
            truth=fresh["label"] == 1,
            scores=first.model.predict_proba(fresh)[:, 1],
            best=first.threshold,
            promised=[run.threshold if run.met else np.nan for run in promised],
            estimates=np.array(
                [[fields[name][end] for end in ("value", "low", "high")] for name in FIGURES], float
            ),
            expected=fields["expected"],
            positives=fields["class_rows"]["1"],
        )


def plain_threshold(goal: str, level: float, truth: np.ndarray, scores: np.ndarray) -> float:
    """The one that just meets the goal on the rows at hand."""
    from sklearn.metrics import precision_recall_curve, roc_curve

    if goal == "min_precision":
        precision, _, cuts = precision_recall_curve(truth, scores)
        return cuts[precision[:-1] >= level].min() if (precision[:-1] >= level).any() else np.nan
    fpr, recall, cuts = roc_curve(truth, scores, drop_intermediate=False)
    return cuts[recall >= level].max() if goal == "min_recall" else cuts[fpr <= level].min()


def tuned_threshold(goal: str, level: float, truth: np.ndarray, scores: np.ndarray) -> float:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.metrics import make_scorer
    from sklearn.model_selection import TunedThresholdClassifierCV

    class Given(ClassifierMixin, BaseEstimator):
        def fit(self, _x, _y):
            self.classes_ = np.array([0, 1])
            return self

        def predict_proba(self, x):
            return np.column_stack([1 - x, x])

    def merit(y, said):
        found = rates(y == 1, said, 0.5)
        return np.nan_to_num(left_free(goal, found)) if is_kept(goal, level, found) else -1

    tuner = TunedThresholdClassifierCV(
        Given().fit(None, None), scoring=make_scorer(merit), cv="prefit", refit=False
    )
    return tuner.fit(scores[:, None], truth.astype(int)).best_threshold_


def mapie_threshold(goal: str, level: float, truth: np.ndarray, scores: np.ndarray) -> float:
    from mapie.risk_control import BinaryClassificationController

    controller = BinaryClassificationController(lambda x: np.column_stack([1 - x, x]), goal[4:], level, 0.95)
    with warnings.catch_warnings(action="ignore"):
        best = controller.calibrate(scores[:, None], truth.astype(int)).best_predict_param
    return np.nan if best is None else best


def is_kept(goal: str, level: float, found: dict[str, float]) -> bool:
    return found["fpr"] <= level if goal == "max_fpr" else not found[goal[4:]] < level


def left_free(goal: str, found: dict[str, float]) -> float:
    return found["precision" if goal == "min_recall" else "recall"]


def promise_tables(draws: dict[Case, list[dict]]) -> None:
    for place, goal in enumerate(GOALS):
        free = "Precision" if goal == "min_recall" else "Recall"
        print_header(
            f"`--{goal.replace('_', '-')}`",
            "Level",
            "Promised",
            "Missed",
            "Plain",
            "Tuner",
            "MAPIE",
            f"{free}, ours",
            "MAPIE's",
        )
        for case in (case for case in draws if case.levels):
            level, made, missed, kept = case.levels[place], [], [], []
            for one in draws[case]:
                rivals = (
                    rival(goal, level, one["held_truth"], one["held_scores"])
                    for rival in (plain_threshold, tuned_threshold, mapie_threshold)
                )
                cuts = [one["promised"][place], *rivals]
                found = [None if np.isnan(cut) else rates(one["truth"], one["scores"], cut) for cut in cuts]
                made.append(found[0] is not None)
                missed.append([own is not None and not is_kept(goal, level, own) for own in found])
                # With no promise, the safe thing is to flag everything for recall, and else nothing.
                safe = one["truth"].mean() if goal == "min_recall" else 0
                kept.append([safe if own is None else left_free(goal, own) for own in (found[0], found[3])])
            shares = (f"{share:.1%}" for share in np.mean(missed, axis=0))
            print_row(
                case.name,
                level,
                f"{np.mean(made):.0%}",
                *shares,
                *(f"{one:.3f}" for one in np.mean(kept, axis=0)),
            )


def interval_table(draws: dict[Case, list[dict]]) -> None:
    print_header(
        "Set",
        "Positives",
        "Resamples",
        "F1 covered",
        "Precision",
        "Recall",
        "F1 − fresh",
        "`expected` − fresh",
    )
    gaps = []
    for case, own in draws.items():
        fresh = np.array(
            [[rates(one["truth"], one["scores"], one["best"])[name] for name in FIGURES] for one in own]
        )
        value, low, high = np.moveaxis(np.array([one["estimates"] for one in own]), -1, 0)
        covered = [
            np.mean(((low <= fresh) & (fresh <= high))[~np.isnan(value + fresh)[:, at], at])
            for at in range(3)
        ]
        gaps.append(
            [np.mean(value[:, 0] - fresh[:, 0]), np.mean([one["expected"] for one in own] - fresh[:, 0])]
        )
        positives = round(np.mean([one["positives"] for one in own]))
        print_row(
            case.name,
            f"{positives:,}",
            len(own),
            *(f"{one:.0%}" for one in covered),
            *(f"{gap:+.3f}" for gap in gaps[-1]),
        )
    print_row("Mean", *[""] * 5, *(f"{gap:+.3f}" for gap in np.mean(gaps, axis=0)))


def main(step: str, place: str, resamples: str = "200") -> None:
    folder = Path(place)
    if step == "draw":
        folder.mkdir(exist_ok=True)
        halves = [
            (case, range(first, round(int(resamples) * case.part), 2)) for case in CASES for first in (0, 1)
        ]
        in_parallel(partial(draw, folder=folder), *zip(*halves, strict=True))
        return
    draws = {
        case: [dict(np.load(path)) for path in sorted(folder.glob(f"{case.name} [0-9]*.npz"))]
        for case in CASES
    }
    draws = {case: own for case, own in draws.items() if own}
    interval_table(draws)
    promise_tables(draws)


if __name__ == "__main__":
    main(*sys.argv[1:])
