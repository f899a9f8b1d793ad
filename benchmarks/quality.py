"""The default model's loss on each test side, beside the best quick peer's.

python benchmarks/quality.py [--improve] [Text | Tables | Images]...

With --improve, the loss after `improve`, beside the best of all peers.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import polars as pl
from sets import open_set, print_header, print_row
from sklearn.metrics import average_precision_score, f1_score
from timing import NEXTMOVE, measured

FLOOR = 0.002  # added to both losses, so that a nearly solved set does not decide the mean
# Recorded once on the same splits: a loss, unlike a time, does not depend on the machine.
BEST_PEERS = {
    "Text": {
        "20news": ("tf-idf words and characters, LinearSVC", 0.1312),
        "banking77": ("tf-idf words and characters, LinearSVC", 0.08682),
        "enron-spam": ("tf-idf words and characters, LinearSVC", 0.00066),
        "sms": ("tf-idf words and characters, LinearSVC", 0.00837),
        "spamassassin": ("bogofilter", 0.01026),
        "tweeteval-emoji": ("tf-idf words and characters, LinearSVC", 0.7243),
        "tweeteval-offensive": ("tf-idf words and characters, LinearSVC", 0.31699),
        "waimai": ("tf-idf words and characters, LinearSVC", 0.13193),
    },
    "Tables": {
        "adult": ("CatBoost", 0.16835),
        "bank_marketing": ("HistGradientBoosting", 0.51801),
        "diabetes_readmission": ("HistGradientBoosting", 0.59006),
        "german_credit": ("LogisticRegression", 0.46371),
        "letter": ("ExtraTrees", 0.0247),
        "mammography": ("ExtraTrees", 0.22648),
        "stroke": ("LogisticRegression", 0.81303),
        "telco_churn": ("CatBoost", 0.32974),
        "thyroid_sick": ("CatBoost", 0.01679),
    },
    "Images": {
        "cifar10": ("RBF SVM on pixels", 0.52164),
        "hymenoptera": ("RBF SVM on pixels", 0.3728),
        "mnist": ("RBF SVM on pixels", 0.03299),
    },
}
SLOW_PEERS = {
    "banking77": ("MiniLM", 0.06929),
    "tweeteval-offensive": ("MiniLM", 0.31258),
    "adult": ("AutoGluon", 0.16816),
    "bank_marketing": ("AutoGluon", 0.51487),
    "diabetes_readmission": ("AutoGluon", 0.5897),
    "mammography": ("AutoGluon", 0.21219),
    "thyroid_sick": ("AutoGluon", 0.01408),
}
BUDGETS = {"Text": 120, "Tables": 30}


def loss_and_cost(name: str, budget: int | None, scratch: Path) -> tuple[float, str]:
    data, output = open_set(name), scratch / "out.parquet"
    _, memory = measured(*NEXTMOVE, "run", data.side("train"), *data.flags(), "-w", scratch / "work")
    cost = f"{memory:,.0f} MB"
    if budget:
        seconds, _ = measured(*NEXTMOVE, "improve", "--budget", budget, "-w", scratch / "work")
        kept = json.loads((scratch / "work/runs/2/run.json").read_text())["applied"]
        cost = f"{seconds:.0f} s: {', '.join(dict.fromkeys(kept)) or 'none'}"
    measured(*NEXTMOVE, "predict", data.side("test"), "-w", scratch / "work", "-o", output)
    said = pl.read_parquet(output)
    truth = (
        said["id"].str.split("/").list.first()
        if data.kind in ("mail", "image")
        else data.cells("test")["label"]
    )
    if data.positive:
        return 1 - average_precision_score(truth == data.positive, said[f"p_{data.positive}"]), cost
    return 1 - f1_score(truth, said["label"], average="macro"), cost


def main(*words: str) -> None:
    improves = "--improve" in words
    for kind in [word for word in words if word in BEST_PEERS] or (BUDGETS if improves else BEST_PEERS):
        print_header(
            kind,
            "Our loss",
            "Best peer",
            "Its loss",
            "Ratio",
            "Time, and moves kept" if improves else "Memory of `run`",
        )
        ratios = []
        for name, best in BEST_PEERS[kind].items():
            peer, theirs = SLOW_PEERS.get(name, best) if improves else best
            with tempfile.TemporaryDirectory() as scratch:
                ours, cost = loss_and_cost(name, BUDGETS[kind] if improves else None, Path(scratch))
            ratios.append((ours + FLOOR) / (theirs + FLOOR))
            print_row(name, f"{ours:.4f}", peer, f"{theirs:.4f}", f"{ratios[-1]:.2f}", cost)
        print_row("Geometric mean", "", "", "", f"{geometric_mean(ratios):.3f}", "")


if __name__ == "__main__":
    main(*sys.argv[1:])
