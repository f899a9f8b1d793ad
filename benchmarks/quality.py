"""The default model's loss on each test side, beside the best quick peer's.

python benchmarks/quality.py
"""

import tempfile
from pathlib import Path
from statistics import geometric_mean

import polars as pl
from sets import open_set, print_header, print_row
from sklearn.metrics import average_precision_score, f1_score
from speed import NEXTMOVE, measured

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
}


def loss_and_memory(name: str, scratch: Path) -> tuple[float, float]:
    data, output = open_set(name), scratch / "out.parquet"
    _, memory = measured(*NEXTMOVE, "run", data.side("train"), *data.flags(), "-w", scratch / "work")
    measured(*NEXTMOVE, "predict", data.side("test"), "-w", scratch / "work", "-o", output)
    said = pl.read_parquet(output)
    truth = said["id"].str.split("/").list.first() if data.kind == "mail" else data.cells("test")["label"]
    if data.positive:
        return 1 - average_precision_score(truth == data.positive, said[f"p_{data.positive}"]), memory
    return 1 - f1_score(truth, said["label"], average="macro"), memory


def main() -> None:
    for kind, peers in BEST_PEERS.items():
        print_header(kind, "Our loss", "Best peer", "Its loss", "Ratio", "Memory of `run`")
        ratios = []
        for name, (peer, theirs) in peers.items():
            with tempfile.TemporaryDirectory() as scratch:
                ours, memory = loss_and_memory(name, Path(scratch))
            ratios.append((ours + FLOOR) / (theirs + FLOOR))
            print_row(name, f"{ours:.4f}", peer, f"{theirs:.4f}", f"{ratios[-1]:.2f}", f"{memory:,.0f} MB")
        print_row("Geometric mean", "", "", "", f"{geometric_mean(ratios):.3f}", "")


if __name__ == "__main__":
    main()
