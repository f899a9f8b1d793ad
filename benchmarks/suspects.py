"""With 5% of labels flipped, how well are they ranked and counted? Needs `uv run --with cleanlab`.

python benchmarks/suspects.py [SET...]
"""

import sys
import warnings

import numpy as np
import polars as pl
from sets import TABLES, TEXTS, Set, in_parallel, open_set, print_header, print_row
from sklearn.metrics import average_precision_score

import nextmove

MOST_ROWS, FLIPPED, DRAWS = 10_000, 0.05, 3


def their_chances(data: Set, rows: pl.DataFrame, labels: np.ndarray) -> list[np.ndarray]:
    """cleanlab takes the user's own out-of-fold probabilities: these are of the usual models."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.preprocessing import scale

    if data.kind == "text":
        texts = rows["text"].fill_null("")
        cut = {"analyzer": "char", "ngram_range": (1, 2)} if texts.str.contains(" ").mean() < 0.5 else {}
        inputs = TfidfVectorizer(min_df=2, sublinear_tf=True, **cut).fit_transform(texts)
        models = [LogisticRegression(C=cost, max_iter=300) for cost in (1, 10)]
    else:
        columns = []
        for cells in rows.drop("label", *filter(None, [data.group])):
            numbers = cells.cast(pl.Float64, strict=False)
            if numbers.count() == cells.count() > 0:
                columns.append(numbers.fill_null(numbers.median()).to_frame())
            elif cells.n_unique() <= 100:
                columns.append(cells.to_dummies())
        inputs = scale(pl.concat(columns, how="horizontal").to_numpy())
        models = [LogisticRegression(max_iter=300), HistGradientBoostingClassifier(random_state=0)]
    return [cross_val_predict(model, inputs, labels, method="predict_proba") for model in models]


def draw(name: str, seed: int) -> list[float]:
    from cleanlab.count import num_label_issues
    from cleanlab.rank import get_label_quality_scores

    data, random = open_set(name), np.random.default_rng(seed)
    rows = (
        data.cells("train")
        .drop("id", strict=False)
        .sample(fraction=1, shuffle=True, seed=seed)
        .head(MOST_ROWS)
    )
    classes, labels = np.unique(rows["label"].to_list(), return_inverse=True)
    flipped = random.permutation(len(rows)) < FLIPPED * len(rows)
    labels = (labels + flipped * random.integers(1, len(classes), len(rows))) % len(classes)
    result = nextmove.run(rows.with_columns(label=classes[labels]), **data.keywords())
    ranks, listed = np.zeros(len(rows)), result.suspect_labels["id"].cast(int).to_numpy() - 1
    ranks[listed] = np.arange(len(listed), 0, -1)
    with warnings.catch_warnings(action="ignore"):
        theirs = [
            (
                average_precision_score(flipped, -get_label_quality_scores(labels, own)),
                num_label_issues(labels, own),
            )
            for own in their_chances(data, rows, labels)
        ]
    wrong = result.to_dict().get("suspects", {}).get("wrong", dict.fromkeys(("value", "low", "high"), np.nan))
    return [average_precision_score(flipped, ranks), *max(theirs), flipped.sum(), *wrong.values()]


def main(*names: str) -> None:
    names = names or (*TEXTS, *TABLES)
    draws = in_parallel(draw, np.repeat(names, DRAWS).tolist(), list(range(DRAWS)) * len(names))
    print_header("Set", "Our average precision", "cleanlab's", "Flipped", "Our count", "cleanlab's")
    for name, means in zip(names, np.reshape(draws, (len(names), DRAWS, -1)).mean(axis=1), strict=True):
        ours, theirs, their_count, flipped, count, low, high = means
        counts = f"{flipped:.0f}", f"{count:.0f} ({low:.0f}–{high:,.0f})", f"{their_count:,.0f}"
        print_row(name, f"{ours:.3f}", f"{theirs:.3f}", *counts)


if __name__ == "__main__":
    main(*sys.argv[1:])
