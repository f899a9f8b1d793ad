import numpy as np
import polars as pl
import pytest
from samples import messages
from sklearn.metrics import average_precision_score

import nextmove

ROWS = 4000


def slipped(share, classes=2, seed=0):
    """A good model's probabilities, beside labels of which `share` were swapped."""
    random = np.random.default_rng(seed)
    logits = 5 * random.normal(size=(ROWS, classes))
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    true = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    swapped = random.random(ROWS) < share
    given = (true + swapped * random.integers(1, classes, ROWS)) % classes
    rows = pl.DataFrame(chances, [f"p_{label}" for label in range(classes)])
    return rows.with_columns(truth=given, said=chances.argmax(axis=1)), swapped, true


def ranks(result, count=ROWS):
    found, listed = np.zeros(count), result.suspect_labels["id"].cast(int).to_numpy() - 1
    found[listed] = np.arange(len(listed), 0, -1)
    return found


@pytest.mark.parametrize(("share", "classes"), [(0, 2), (0.02, 2), (0.1, 2), (0, 6), (0.05, 6)])
def test_the_count_covers_the_swaps(share, classes):
    rows, swapped, _ = slipped(share, classes)
    wrong = nextmove.audit(rows, label="truth", predicted="said").to_dict()["suspects"]["wrong"]
    assert wrong["low"] <= swapped.sum() <= wrong["high"] <= 2 * swapped.sum() + 0.02 * ROWS
    assert wrong["value"] == pytest.approx(swapped.sum(), rel=0.25, abs=0.005 * ROWS)


def test_the_ranking_is_as_good_as_the_true_chances_and_suggests_the_true_label():
    rows, swapped, true = slipped(0.05, 6)
    result = nextmove.audit(rows, label="truth", predicted="said")
    own = rows[:, :6].to_numpy()[np.arange(ROWS), rows["truth"]]
    assert average_precision_score(swapped, ranks(result)) > average_precision_score(swapped, -own) - 0.01
    first = result.suspect_labels.head(50)
    assert np.mean(true[first["id"].cast(int) - 1] == first["suggested"].cast(int).to_numpy()) > 0.8
    assert first["chance"].min() > 0.9 and (first["given"] != first["suggested"]).all()


def test_any_scale_of_score_finds_them():
    rows, swapped, _ = slipped(0.05)
    margins = rows.select("truth", margin=(pl.col("p_1") / pl.col("p_0")).log() * 30 + 700)
    result = nextmove.audit(margins, label="truth", score="margin", positive=1)
    assert average_precision_score(swapped, ranks(result)) > 0.65


def test_labels_alone_or_a_useless_score_give_no_suspects():
    rows = slipped(0.05)[0]
    bare = nextmove.audit(rows["truth", "said"], label="truth", predicted="said").to_dict()
    assert bare["suspect_labels"] == [] and "--score" in bare["skipped"]["suspect_labels"]
    useless = nextmove.audit(
        rows.with_columns(pl.col("p_1").shuffle(0)), label="truth", score="p_1"
    ).to_dict()
    assert useless["suspect_labels"] == [] and "too unsure" in useless["skipped"]["suspect_labels"]


@pytest.mark.parametrize("split", ["random", "time"])
def test_a_run_checks_sealed_rows_and_those_that_only_train(split):
    rows, swapped = messages(1200), np.arange(1200) % 37 == 5
    rows = rows.with_columns(label=np.where(swapped ^ (rows["label"] == "spam").to_numpy(), "spam", "ham"))
    result = nextmove.run(rows, split=split, workspace=None)
    assert result.to_dict()["suspects"]["checked"] == 1200
    assert average_precision_score(swapped, ranks(result, 1200)) > 0.9
