"""`run` on a million rows, and `predict` on as many beside its rivals. It needs fastText.

python benchmarks/million.py [run] [predict]
"""

import json
import sys
import tempfile
from pathlib import Path

import made
import numpy as np
import polars as pl
from sets import open_set, print_header, print_row
from sklearn.metrics import average_precision_score, f1_score
from timing import BY_HAND, NEXTMOVE, apart, measured, side_by_side

FASTTEXT = (sys.executable, Path(__file__).with_name("by_fasttext.py"))
MILLION = 1_000_000
TRAINING = {
    "Short texts, 20 classes": lambda: made.texts(MILLION),
    "Short texts, 2 classes": lambda: made.texts(MILLION, "tweeteval-offensive"),
    "The same, a fifth of the labels shuffled": lambda: noisy(made.texts(MILLION, "tweeteval-offensive")),
    "Short texts, one in 1,000 of a rare class": lambda: rare(made.texts(2 * MILLION, "tweeteval-offensive")),
    "30 columns, 2 classes": lambda: made.table(MILLION),
    "30 columns, one in 1,000 of a rare class": lambda: rare(made.table(2 * MILLION)),
    "30 columns, 5 classes": lambda: made.table(MILLION, classes=5),
}


def noisy(rows: pl.DataFrame) -> pl.DataFrame:
    """Spliced texts are easier than real ones, and a solver takes longer where labels disagree."""
    label = pl.col("label")
    return rows.with_columns(pl.when(pl.int_range(pl.len()) % 5 > 0).then(label).otherwise(label.shuffle(0)))


def rare(rows: pl.DataFrame) -> pl.DataFrame:
    """A million of the rows, with a thousand of the rarer class."""
    is_common = pl.col("label") == pl.col("label").mode().first()
    kept = [rows.filter(is_common).head(MILLION - 1000), rows.filter(~is_common).head(1000)]
    return pl.concat(kept).sample(fraction=1, shuffle=True, seed=0)


def write(title: str, path: Path) -> None:
    TRAINING[title]().write_csv(path)


def run(scratch: Path) -> None:
    print_header("A million rows", "File", "`run`", "Memory")
    for at, title in enumerate(TRAINING):
        apart(write, title, path := scratch / "rows.csv")
        seconds, memory = measured(*NEXTMOVE, "run", path, "-w", scratch / str(at))
        print_row(title, f"{path.stat().st_size >> 20} MB", f"{seconds:.0f} s", f"{memory:,.0f} MB")


def predict(scratch: Path) -> None:
    print_header("Scoring", "Rival", "`predict`", "The rival", "Ratio", "Our loss", "Its loss")
    ours, theirs, model = scratch / "ours.csv", scratch / "theirs.csv", scratch / "model"

    def race(title: str, rival: str, rows: Path, work: Path, command: tuple, losses) -> None:
        own, other = side_by_side((*NEXTMOVE, "predict", rows, "-w", work, "-o", ours), command)
        times = f"{own:.1f} s", f"{other:.1f} s", f"{other / own:.1f}×"
        print_row(title, rival, *times, *(f"{loss:.3f}" for loss in losses()))

    for name in ("sms", "tweeteval-offensive", "tweeteval-emoji", "banking77"):
        data, rows, work = open_set(name), scratch / "texts.csv", scratch / name
        # The real test side comes first, and gives the losses.
        truth = (test := data.cells("test").select("text", "label"))["label"]
        pl.concat([test, made.texts(500_000 - len(test), name)]).write_csv(rows)
        measured(*NEXTMOVE, "run", data.side("train"), "-w", work)
        measured(*FASTTEXT, "train", data.side("train"), model)

        def losses(truth: pl.Series = truth) -> list[float]:
            said = (pl.read_csv(path, infer_schema=False)["label"][: len(truth)] for path in (ours, theirs))
            return [1 - f1_score(truth, own, average="macro") for own in said]

        race(
            f"500,000 like {name}",
            "fastText",
            rows,
            work,
            (*FASTTEXT, "predict", rows, model, theirs),
            losses,
        )

    (folder := scratch / "table").mkdir()
    (folder / "set.json").write_text(json.dumps({"kind": "table", "positive": "c1", "ignore": []}))
    made.table(100_000, seed=1).write_csv(folder / "train.csv")
    (test := made.table(MILLION, seed=2)).write_csv(folder / "test.csv")
    measured(*NEXTMOVE, "run", folder / "train.csv", "-w", folder / "work")
    measured(*BY_HAND, "fit", folder, model)

    def table_losses() -> list[float]:
        scores = pl.read_csv(ours)["p_c1"], pl.read_csv(theirs).to_series(1)
        return [1 - average_precision_score(np.array(test["label"] == "c1"), own) for own in scores]

    command = (*BY_HAND, "predict", folder, model, theirs)
    race(
        "A million rows, 30 columns",
        "scikit-learn",
        folder / "test.csv",
        folder / "work",
        command,
        table_losses,
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("run", "predict"):
        with tempfile.TemporaryDirectory() as place:
            {"run": run, "predict": predict}[part](Path(place))
