"""Are planted error groups found, and is noise left alone? Needs `uv run --with sliceline`.

    python benchmarks/groups.py find [TRIALS]
    python benchmarks/groups.py speed

The rows are real, the predictions made up. Each class has its own error rate, and in one class the rows
with two random traits have three times that rate, and at least 30 points more.
"""

import re
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from sets import in_parallel, open_set, print_header, print_row
from timing import NEXTMOVE, measured

import nextmove

ROWS = 10_000
TABLES = ("adult", "bank_marketing", "diabetes_readmission", "electricity", "letter", "mammography")
TEXTS = ("20news", "banking77", "enron-spam", "tweeteval-emoji", "tweeteval-offensive", "waimai")
SLICELINE_TRIALS = 5  # it takes seconds each
WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")


def real_rows(name: str, count: int, seed: int) -> tuple[pl.DataFrame, np.ndarray]:
    """The inputs, and two classes made by dealing the set's own into two heaps."""
    data = open_set(name)
    rows = pl.concat([data.cells("train"), data.cells("test")])
    rows = rows.sample(count, with_replacement=count > len(rows), shuffle=True, seed=seed)
    inputs = rows.select("text") if data.kind == "text" else rows.drop("label", *filter(None, [data.group]))
    return inputs, rows["label"].rank("dense").to_numpy() % 2 == 0


def numbers_of(cells: pl.Series) -> np.ndarray | None:
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers.to_numpy() if numbers.count() == cells.count() > 0 else None


def trait_drawer(inputs: pl.DataFrame, random: np.random.Generator) -> Callable[[], tuple[str, np.ndarray]]:
    """Draws a trait: a value or any range of a column, or a word or a range of lengths."""

    def some_range(numbers: np.ndarray) -> np.ndarray:
        ends = np.sort(random.choice(numbers[~np.isnan(numbers)], 2))
        low, high = [(-np.inf, ends[0]), ends, (ends[1], np.inf)][random.integers(3)]
        return (numbers >= low) & (numbers <= high)

    if inputs.columns == ["text"]:
        texts = inputs["text"].fill_null("")
        words = [set(WORD.findall(text.lower())) for text in texts]
        counts = pl.Series("word", [word for own in words for word in own]).value_counts()
        common = sorted(counts.filter(pl.col("count").is_between(0.04 * ROWS, 0.5 * ROWS))["word"])

        def text_trait() -> tuple[str, np.ndarray]:
            if random.random() < 0.1:
                return "", some_range(texts.str.len_chars().to_numpy().astype(float))
            word = common[random.integers(len(common))]
            return word, np.array([word in own for own in words])

        return text_trait

    def column_trait() -> tuple[str, np.ndarray]:
        cells = inputs[:, int(random.integers(inputs.width))]
        if (numbers := numbers_of(cells)) is not None:
            return cells.name, some_range(numbers)
        return cells.name, cells.eq_missing(cells[int(random.integers(len(cells)))]).to_numpy()

    return column_trait


def planted(
    inputs: pl.DataFrame, truth: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The group's rows, and all the mistakes."""
    draw = trait_drawer(inputs, random)
    while True:
        (name, first), (other, second), own = draw(), draw(), truth == random.integers(2)
        group = first & second & own
        # Both traits must matter, and the group must not be most of its class.
        widest = min(np.sum(first & own), np.sum(second & own), own.sum() / 2) / 1.3
        if name != other and 0.02 * len(truth) <= group.sum() <= min(0.05 * len(truth), widest):
            rates = random.uniform(0.03, 0.2, 2)[truth.astype(int)]
            return group, random.random(len(truth)) < np.where(
                group, np.maximum(3 * rates, rates + 0.3), rates
            )


def with_predictions(inputs: pl.DataFrame, truth: np.ndarray, wrong: np.ndarray) -> pl.DataFrame:
    return inputs.with_columns(truth=np.where(truth, "a", "b"), said=np.where(truth ^ wrong, "a", "b"))


def ours(inputs: pl.DataFrame, truth: np.ndarray, wrong: np.ndarray) -> list[np.ndarray]:
    result = nextmove.audit(with_predictions(inputs, truth, wrong), label="truth", predicted="said")
    return [np.isin(np.arange(len(truth)) + 1, np.array(group.ids, int)) for group in result.error_groups]


def binned(inputs: pl.DataFrame, truth: np.ndarray) -> np.ndarray:
    def codes(cells: pl.Series) -> np.ndarray:
        if (numbers := numbers_of(cells)) is None:
            return cells.rank("dense").fill_null(0).to_numpy()
        return np.searchsorted(np.unique(np.nanquantile(numbers, [0.2, 0.4, 0.6, 0.8])), numbers)

    return np.column_stack([truth, *map(codes, inputs)])


def tree(inputs: pl.DataFrame, truth: np.ndarray, wrong: np.ndarray) -> list[np.ndarray]:
    """For each class a tree of depth 3 on the mistakes, as error-analysis dashboards grow."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.tree import DecisionTreeClassifier

    if inputs.columns == ["text"]:
        counter = CountVectorizer(analyzer=lambda text: WORD.findall(text.lower()), binary=True, min_df=50)
        cells = counter.fit_transform(inputs["text"].fill_null(""))
    else:
        cells = np.column_stack(
            [one.to_dummies() if (own := numbers_of(one)) is None else own for one in inputs]
        )
    found = []
    for own in (truth, ~truth):
        leaves = (
            DecisionTreeClassifier(max_depth=3, min_samples_leaf=50).fit(cells[own], wrong[own]).apply(cells)
        )
        for rows in (own & (leaves == leaf) for leaf in np.unique(leaves[own])):
            if wrong[rows].mean() >= 1.5 * wrong[own].mean():
                found.append((wrong[own].mean() * rows.sum() - wrong[rows].sum(), rows))
    return [rows for _, rows in sorted(found, key=lambda one: one[0])]


def sliceline(inputs: pl.DataFrame, truth: np.ndarray, wrong: np.ndarray) -> list[np.ndarray]:
    """Loosened from its defaults, which find nothing. The class is one of its three conditions."""
    from sliceline.slicefinder import Slicefinder

    cells = binned(inputs, truth)
    finder = Slicefinder(alpha=0.97, k=3, max_l=3, min_sup=100, verbose=False).fit(cells, wrong.astype(float))
    return list(finder.transform(cells).T.astype(bool)) if len(finder.top_slices_) else []


def trial(name: str, seed: int) -> list[tuple[float, float]]:
    """For each finder: whether it found the group, and whether it reported any among shuffled mistakes."""
    random = np.random.default_rng(seed)
    inputs, truth = real_rows(name, ROWS, seed)
    group, wrong = planted(inputs, truth, random)
    noise = wrong.copy()
    for own in (truth, ~truth):
        noise[own] = random.permutation(wrong[own])

    def outcome(find: Callable) -> tuple[float, float]:
        top = find(inputs, truth, wrong)[:3]
        is_found = any(np.sum(wrong & rows & group) >= np.sum(wrong & (rows | group)) / 2 for rows in top)
        return is_found, bool(find(inputs, truth, noise))

    is_sliced = name in TABLES and seed < SLICELINE_TRIALS
    return [outcome(ours), outcome(tree), outcome(sliceline) if is_sliced else (np.nan, np.nan)]


def find(trials: str = "40") -> None:
    print_header("Set", "Found", "Noise reported", "Tree, found", "Noise", "SliceLine, found", "Noise")
    for kind, names in (("Tables", TABLES), ("Texts", TEXTS)):
        outcomes = in_parallel(trial, *zip(*product(names, range(int(trials))), strict=True))
        outcomes = np.ma.masked_invalid(np.array(outcomes, float)).reshape(len(names), -1, 6).mean(axis=1)
        for name, shares in [*zip(names, outcomes, strict=True), (f"**{kind}**", outcomes.mean(axis=0))]:
            print_row(name, *("" if share is np.ma.masked else f"{share:.0%}" for share in shares))


def speed() -> None:
    print_header("Rows by 14 columns", "`audit`, whole process", "In Python", "SliceLine")
    for count in (12_000, 1_000_000):
        inputs, truth = real_rows("adult", count, 0)
        _, wrong = planted(inputs, truth, np.random.default_rng(0))
        with tempfile.TemporaryDirectory() as scratch:
            with_predictions(inputs, truth, wrong).write_csv(path := Path(scratch, "said.csv"))
            command = *NEXTMOVE, "audit", path, "--label", "truth", "--predicted", "said", "--json"
            seconds = [median(measured(*command)[0] for _ in range(3))]
        # The second call of each is timed. SliceLine is spared the million.
        for finder in (ours, sliceline) if count < 100_000 else (ours,):
            finder(inputs, truth, wrong)
            start = time.perf_counter()
            finder(inputs, truth, wrong)
            seconds.append(time.perf_counter() - start)
        print_row(f"{count:,}", *[*(f"{one:.2f} s" for one in seconds), ""][:3])


if __name__ == "__main__":
    {"find": find, "speed": speed}[sys.argv[1]](*sys.argv[2:])
