from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import messages, noise_texts, patients
from scipy.stats import ks_2samp
from servers import message

import nextmove
from nextmove.loop.bench import reopened
from nextmove.moves.picking import WIDTH, Picks, informative, varied


@pytest.fixture
def trained(cli):
    patients(400).write_csv("train.csv")
    return nextmove.run("train.csv", learner="linear")


def test_picked_rows_are_near_the_boundary_new_and_distinct(trained, cli):
    fresh = patients(2000, 1).drop("label")
    pl.concat([patients(400).drop("label"), fresh, fresh]).write_csv("pool.csv")
    assert cli("pick", "pool.csv", "-n", 60, "-o", "picked.csv", "--json").json["rows"] == 60
    picked = pl.read_csv("picked.csv")
    assert picked.columns == ["id", "reason", "label", "guess", "dose", "ward", "height"]
    assert picked["label"].null_count() == 60 and picked["reason"].str.contains("sick").all()
    assert picked["id"].min() > 400 and picked.drop("id").n_unique() == 60
    # The true log odds, which the sample's own definition gives. In the pool they are 3.2 from 0 on average.
    assert (3 * picked["dose"] + 2 * (picked["ward"] == "east").cast(int) - 3).abs().mean() < 1
    assert picked["dose"].to_list() == pl.read_csv("pool.csv")["dose"].gather(picked["id"] - 1).to_list()


def test_a_file_that_may_hold_labels_is_not_overwritten(trained, cli):
    patients(50, 1).write_csv("pool.csv")
    Path("picked.csv").write_text("id,label\n1,sick\n")
    for name in ("picked.csv", "pool.csv", "train.csv"):
        before = Path(name).read_bytes()
        assert cli("pick", "pool.csv", "-o", name).code == 2 and Path(name).read_bytes() == before


def test_the_labelled_file_only_trains_and_formulas_come_back_as_they_were(cli):
    messages(120).write_csv("train.csv")
    cli("run", "train.csv")
    pl.DataFrame({"text": [f"=cmd {text}" for text in noise_texts(30, 1)]}).write_csv("pool.csv")
    cli("pick", "pool.csv", "-n", 10, "-o", "picked.csv")
    picked = pl.read_csv("picked.csv")
    assert picked["text"].str.starts_with("'=cmd").all()
    picked.with_columns(label=pl.Series(["ham"] * 7 + [None] * 3)).write_csv("picked.csv")
    result = cli("run", "train.csv", "--add", "picked.csv", "--json").json
    assert (result["rows"], result["validation"]["rows"]) == (127, 120)
    with reopened("nextmove-work", None) as (bench, _):
        assert bench.inputs.rows.frame["text"][120:].str.starts_with("=cmd").all()


def test_it_can_aim_at_a_class_or_at_an_error_group(cli):
    random, frames = np.random.default_rng(0), []
    for seed in (0, 1):
        frame = messages(800, seed)
        is_hard = pl.Series(random.random(800) < 0.12)
        frames.append(
            frame.with_columns(
                text=pl.when(is_hard)
                .then(pl.col("text").str.head(30) + " invoice overdue payment reminder")
                .otherwise("text"),
                label=pl.when(is_hard)
                .then(pl.Series(random.choice(["ham", "spam"], 800)))
                .otherwise("label"),
            )
        )
    frames[0].write_csv("train.csv")
    assert nextmove.run("train.csv").error_groups
    aimed = nextmove.pick(frames[1].drop("label"), 20, group=1)
    assert (
        aimed["text"].str.contains("invoice").all() and aimed["reason"].str.contains("group 1").mean() > 0.8
    )
    assert (nextmove.pick(frames[1], 100, of_class="spam")["label"] == "spam").mean() > 0.65
    with pytest.raises(nextmove.InputError, match="no group 9"):
        nextmove.pick(frames[1], group=9)


def test_a_near_copy_of_a_picked_row_waits_for_rows_of_less_worth():
    vectors = np.array([[1, 0], [0.999, 0.045], [0, 1]], np.float32)
    assert varied(np.array([1, 0.99, 0.1]), Picks(vectors, is_table=False), 3).tolist() == [0, 2, 1]


def test_each_informative_pick_lowers_the_variance_most():
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(60, WIDTH)) * random.random(WIDTH) ** 4).astype(np.float32)
    chances, rows = random.uniform(0.05, 0.95, 60), list(range(40, 60))
    weighted = vectors * np.sqrt(chances * (1 - chances))[:, None]
    ridge = 10 * np.mean((chances * (1 - chances))[40:]) * np.eye(WIDTH)

    def variance(rows):
        return np.trace(
            weighted[:40] @ np.linalg.solve(weighted[rows].T @ weighted[rows] + ridge, weighted[:40].T)
        )

    for _ in range(8):
        rows.append(min(set(range(40)) - set(rows), key=lambda row: variance([*rows, row])))
    values = np.sqrt(chances * (1 - chances))[:40]
    assert informative(values, Picks(vectors[:40], True), vectors[40:], chances, 8).tolist() == rows[20:]


def test_one_of_a_campaign_of_near_copies_is_picked(cli):
    messages(200).write_csv("train.csv")
    cli("run", "train.csv")
    template = " ".join(noise_texts(4, 2))
    pool = [*(f"{template} #{number}" for number in range(20)), *messages(500, 1)["text"]]
    assert nextmove.pick(pool, 300)["text"].str.contains("#").sum() == 1


def test_a_label_called_as_one_of_our_columns_keeps_its_name(cli):
    messages(120).rename({"label": "reason"}).write_csv("train.csv")
    cli("run", "train.csv", "--label", "reason")
    messages(30, 1).drop("label").write_csv("pool.csv")
    told = cli("pick", "pool.csv", "-n", 5, "-o", "p.csv").err
    assert pl.read_csv("p.csv").columns == ["id", "reason picked", "reason", "guess", "text"]
    assert "column 'reason'" in told and told.endswith(
        "--recipe nextmove-work/runs/1/recipe.toml --add p.csv\n"
    )


def test_labels_that_the_pool_has_are_not_asked_for(trained, cli):
    patients(50, 1).write_csv("labelled.csv")
    patients(50, 1).with_columns(label=pl.when(pl.int_range(50) > 0).then("label")).write_csv("gappy.csv")
    assert "Fill in" not in cli("pick", "labelled.csv", "-o", "one.csv").err
    assert "Fill in the column 'label'" in cli("pick", "gappy.csv", "-o", "other.csv").err


def test_rows_that_were_learned_as_feedback_are_not_picked(trained):
    pool = patients(50, 1)
    nextmove.learn(pool[:30])
    assert sorted(nextmove.pick(pool.drop("label"))["id"].cast(int)) == list(range(31, 51))


def test_a_model_that_knows_nothing_picks_at_random(cli):
    def noise(count, seed):
        random = np.random.default_rng(seed)
        labels = random.choice(["a", "b", "c"], count, p=[0.7, 0.2, 0.1])
        return pl.DataFrame({"x": random.normal(size=count), "y": random.normal(size=count), "label": labels})

    nextmove.run(own := noise(400, 0))
    picked = nextmove.pick(pool := noise(8000, 1), 800, data=own)
    assert picked["reason"].str.starts_with("at random").all()
    assert ks_2samp(picked["x"].cast(float), pool["x"]).pvalue > 0.01


def write_mail(folder, count, seed):
    for at, (text, label) in enumerate(messages(count, seed).rows()):
        Path(folder, label).mkdir(parents=True, exist_ok=True)
        Path(folder, label, f"{at}.eml").write_bytes(b"Received: from relay%d\n" % at + message(text))


def test_mail_that_has_a_label_is_not_picked_whichever_headers_the_run_kept(cli):
    write_mail("mail", 80, 0)
    write_mail("pool", 40, 1)
    assert cli("run", "mail", "--ignore", "Received", "--learner", "linear").code == 0
    assert "does not have already" in cli("pick", "mail", "-o", "none.csv").err
    first = nextmove.pick("pool", 20, "first.csv")
    pl.read_csv("first.csv").with_columns(label=pl.lit("ham")).write_csv("first.csv")
    assert cli("run", "mail", "--add", "first.csv", "--learner", "linear").code == 0
    second = nextmove.pick("pool", 40)
    assert len(second) == 20 and not set(second["id"]) & set(first["id"])


def test_rows_picked_for_a_retrained_run_join_its_feedback(trained, cli):
    nextmove.learn(patients(40, 7))
    nextmove.retrain()
    patients(60, 8).write_csv("new.csv")
    told = cli("pick", "new.csv", "-n", "5", "-o", "more.csv").err
    assert "nextmove learn more.csv && nextmove retrain --run 2" in told
    assert cli("learn", "more.csv", "--json").json["total"] == 45
