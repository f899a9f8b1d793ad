"""A real table with a rare class."""

from pathlib import Path

import polars as pl

ONE_IN = 6  # malignant cases kept
FRESH_ONE_IN = 5


def write_disease(folder: Path) -> tuple[Path, Path]:
    from sklearn.datasets import load_breast_cancer

    cancer = load_breast_cancer()
    table = pl.DataFrame(cancer.data, cancer.feature_names.tolist(), orient="row")
    table = table.select("^mean .*$", label=cancer.target_names[cancer.target])
    place = pl.int_range(pl.len()).over("label")
    table = table.filter((pl.col("label") == "benign") | (place % ONE_IN == 0))
    paths = folder / "patients.csv", folder / "new-patients.csv"
    table.filter(place % FRESH_ONE_IN != 0).write_csv(paths[0])
    table.filter(place % FRESH_ONE_IN == 0).write_csv(paths[1])
    return paths
