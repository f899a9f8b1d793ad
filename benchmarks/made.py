"""Inputs of any size, for timing. Texts are spliced from a real set's; tables are drawn."""

import numpy as np
import polars as pl
from sets import open_set

RUN = 3  # words that stay together


def texts(rows: int, like: str = "tweeteval-emoji", *, longer: int = 1, classes: int = 0, seed: int = 0):
    """Runs of words from texts of one class, and a new word in every other text, so the vocabulary grows.

    With `classes`, there are that many: each takes a part of the set's texts as its own.
    """
    random, real = np.random.default_rng(seed), open_set(like).cells("train").drop_nulls().sort("label")
    if classes:
        real = real.with_columns(label=pl.format("c{}", pl.int_range(pl.len()) * classes // pl.len()))
    real = real.with_columns(pl.col("text").str.extract_all(r"\S+")).filter(pl.col("text").list.len() > 0)
    words = real.explode("text").with_row_index("at")
    spans = words.group_by("label").agg(first=pl.col("at").min(), count=pl.len())
    models = real[random.integers(len(real), size=rows)].join(spans, on="label", maintain_order="left")
    runs = np.maximum(models["text"].list.len().to_numpy().astype(np.int64) * longer // RUN, 1)
    owners = np.repeat(np.arange(rows), runs)
    first, count = (models[name].to_numpy().astype(np.int64)[owners, None] for name in ("first", "count"))
    places = first + (random.integers(count) + np.arange(RUN)) % count
    drawn = pl.DataFrame({"row": np.repeat(owners, RUN), "text": words["text"].gather(places.ravel())})
    spliced = drawn.group_by("row", maintain_order=True).agg(pl.col("text").str.join(" "))["text"]
    rare = " #" + pl.Series((random.zipf(1.1, rows) % 10**9) * 7919).cast(pl.String)
    return pl.DataFrame(
        {"text": spliced + rare.set(pl.Series(random.random(rows) < 0.5), ""), "label": models["label"]}
    )


def table(rows: int, columns: int = 30, *, classes: int = 2, seed: int = 0):
    """Measures, counts and categories of 3 to 1,000 levels, some with gaps. The rule is far from linear."""
    rule, random = np.random.default_rng(0), np.random.default_rng([seed, 1])
    cells, signals = {}, []
    for at in range(columns):
        if at % 5 < 3:
            signal = random.normal(size=rows)
            values = pl.Series(np.round(100 * np.exp(signal / 2) if at % 2 else 50 + 10 * signal, 2))
        elif at % 10 == 3:
            values = pl.Series(random.poisson(3, rows))
            signal = (values.to_numpy() - 3) / 2
        else:
            levels = (3, 8, 40, 5, 1000, 12)[at // 3 % 6]
            codes = (levels * random.random(rows) ** 2).astype(int)
            values, signal = "kind " + pl.Series(codes).cast(pl.String), rule.normal(size=levels)[codes]
        gaps = np.flatnonzero(random.random(rows) < 0.05 * (at % 4 == 0))
        cells[f"column_{at}"] = values.scatter(gaps, None)
        signals += [signal] * (at < 20)
    terms = np.stack(
        [*signals, *(one * np.tanh(other) for one, other in zip(signals, signals[3:], strict=False))]
    )
    odds = terms.T @ rule.normal(size=(len(terms), classes)) / 3 + random.gumbel(size=(rows, classes))
    odds[:, 0] += 3
    return pl.DataFrame(cells | {"label": "c" + pl.Series(odds.argmax(axis=1)).cast(pl.String)})
