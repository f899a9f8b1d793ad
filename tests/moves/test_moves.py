from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import dataset, messages, noise_texts, patients, tickets, write_shapes
from scipy.stats import t
from sklearn.metrics import f1_score

import nextmove
from nextmove.base.workers import IN_PLACE
from nextmove.data.read import read_training
from nextmove.features.extract import extract_training
from nextmove.metrics.estimate import Gain
from nextmove.metrics.paired import STUDENT, survives
from nextmove.moves import race
from nextmove.moves.offers import offered
from nextmove.recipe.forms import from_plain, to_plain
from nextmove.recipe.recipe import Boosting, Kernel, Linear, NaiveBayes, Recipe
from nextmove.review.sitting import open_desk
from nextmove.trials import runner
from nextmove.trials.methods import recipe_method

WORDS_ALONE = Recipe(("words",), learners=(Linear(),))


def word_order(count=400, seed=0):
    """Only the order of two words tells the class, so only pairs or characters can."""
    ends = ["dog bites man", "man bites dog"] * (count // 2)
    texts = [f"{text} {end}" for text, end in zip(noise_texts(count, seed), ends, strict=True)]
    return pl.DataFrame({"text": texts, "label": ["dull", "news"] * (count // 2)})


@pytest.fixture
def weak(cli):
    word_order().write_csv("train.csv")
    return nextmove.run("train.csv", recipe=WORDS_ALONE)


def test_the_move_that_truly_gains_is_first_and_the_others_are_not_recommended(weak):
    moves = {move.id: move for move in nextmove.try_moves(offline=True).moves}
    assert {name for name, move in moves.items() if move.recommended} == {"pairs", "characters"}
    assert (
        weak.moves[0].id in ("pairs", "characters")
        and weak.moves[0].command == f"nextmove apply {weak.moves[0].id}"
    )
    assert moves["stemming"].evidence == "measured" and moves["stemming"].gain.low <= 0
    assert (
        moves["fine-tune"].evidence == "untried"
        and moves["fine-tune"].seconds > 0
        and moves["fine-tune"].gain is None
    )


def test_apply_gains_what_was_measured_and_compare_names_the_mistakes(weak, cli):
    (tried,) = cli("try", "pairs", "--json").json["moves"]
    applied = cli("apply", "pairs", "--json").json
    assert applied["metric"]["value"] - weak.metric.value == pytest.approx(tried["gain"]["value"], abs=0.01)
    contrast = cli("compare", 1, 2, "--json").json
    old, new = weak.held_out, pl.read_parquet("nextmove-work/runs/2/held-out.parquet")
    was_wrong, is_wrong = (set(own.filter(pl.col("label") != pl.col("truth"))["id"]) for own in (old, new))
    assert (set(contrast["fixed"]), set(contrast["new"])) == (was_wrong - is_wrong, is_wrong - was_wrong)
    figures = [f1_score(own["truth"], own["label"], pos_label=weak.positive) for own in (old, new)]
    assert contrast["gain"]["value"] == pytest.approx(figures[1] - figures[0]) == applied["gain"]["value"]
    assert [(run["parent"], run["applied"]) for run in cli("runs", "--json").json["runs"]] == [
        (None, []),
        (1, ["pairs"]),
    ]
    again = nextmove.run("train.csv", recipe="nextmove-work/runs/2/recipe.toml", workspace=None)
    assert again.metric.value == applied["metric"]["value"]


def test_compare_follows_rows_through_a_reordered_file_and_judges_both_by_the_later_labels(weak):
    mended = word_order().with_columns(
        label=pl.when(pl.int_range(400) < 10).then(pl.lit("news")).otherwise("label")
    )
    mended.reverse().write_csv("other.csv")
    nextmove.run("other.csv", recipe=WORDS_ALONE, positive=weak.positive)
    contrast = nextmove.compare(1, 2)
    assert (contrast.rows, contrast.relabelled) == (400, 5)
    assert contrast.before.value == pytest.approx(
        f1_score(mended["label"], weak.held_out["label"], pos_label=weak.positive)
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_get_no_recommendation(seed):
    frame = tickets(240, seed, 2).with_columns(pl.col("label").shuffle(seed))
    moves = nextmove.run(frame, workspace=None).moves
    assert sum(move.evidence == "measured" for move in moves) >= 3 and not any(
        move.recommended for move in moves
    )


@pytest.mark.parametrize("tried", [1, 5, 30])
def test_the_bar_rises_with_the_number_of_moves_as_students_t_does(tried):
    point = t.ppf(1 - 0.025 / tried, 19)
    assert [
        survives(Gain(own, own - STUDENT, own + STUDENT), tried) for own in (point - 0.01, point + 0.01)
    ] == [False, True]


@pytest.mark.parametrize("kind", ["mixed", "text", "images"])
def test_every_move_makes_a_recipe_that_trains_and_survives_its_file(kind, tmp_path):
    data = {
        "mixed": lambda: dataset(
            tickets(90)
            .with_columns(extra=pl.col("amount") ** 2, closed=pl.col("opened").shuffle(0))
            .filter((pl.col("label") != "team 0") | (pl.int_range(90) < 24))
        ),
        "text": lambda: dataset(messages(80)),
        "images": lambda: read_training(write_shapes(tmp_path, 6)),
    }[kind]()
    learners = {
        "mixed": (Linear(), Boosting(rounds=5)),
        "text": (Linear(), NaiveBayes()),
        "images": (Kernel(),),
    }[kind]
    method, rows = recipe_method(data, Recipe(learners=learners), 0, IN_PLACE), np.arange(len(data))
    moves = [
        move
        for move in offered(method.recipe, method.features)
        if move.id not in ("transfer", "fine-tune", "convnet")
    ]
    assert len({move.id for move in moves}) == len(moves) > 12
    for move in moves:
        changed = method.with_recipe(from_plain(to_plain(move.recipe)), IN_PLACE)
        # What is taken over from the first features must be what would have been made afresh.
        ours, afresh = (
            own.start()(rows)(rows) for own in (changed, recipe_method(data, move.recipe, 0, IN_PLACE))
        )
        assert np.isfinite(ours).all() and np.array_equal(ours, afresh), move.id


def test_interactions_let_a_linear_model_see_a_product():
    random = np.random.default_rng(0)
    one, other = random.normal(size=(2, 400))
    frame = pl.DataFrame({"one": one, "other": other, "label": np.where(one * other > 0, "same", "apart")})
    moves = nextmove.run(frame, learner="linear", workspace=None).moves
    assert "interactions" in [move.id for move in moves if move.recommended]
    features = extract_training(dataset(frame), Recipe(("interactions",)))
    assert features.numbers[:, 1] == pytest.approx(one * other)


def test_an_augmentation_is_measured_beside_the_control(cli):
    nextmove.run(write_shapes(Path("shapes"), 6))
    assert {move.id for move in nextmove.try_moves("rotate").moves} == {"rotate", "noise"}


def test_data_moves_are_forecasts_and_say_what_to_do(cli):
    random = np.random.default_rng(0)
    cues = [f" cue{random.integers(100)}x" if row % 4 == 0 else f" once{row}x" for row in range(900)]
    frame = pl.DataFrame(
        {
            "text": [a + b for a, b in zip(noise_texts(900, words=2), cues, strict=True)],
            "label": ["spam" if "cue" in cue else "ham" for cue in cues],
        }
    )
    moves = {move.id: move for move in nextmove.run(frame, recipe=WORDS_ALONE).moves}
    assert (
        moves["more-data"].recommended
        and moves["more-data"].evidence == moves["more-of-class"].evidence == "forecast"
    )
    assert (
        0.5 * moves["more-data"].gain.value
        < moves["more-of-class"].gain.value
        < moves["more-data"].gain.value
    )
    assert moves["more-of-class"].command.endswith("--class spam")
    with pytest.raises(nextmove.InputError, match="Give it again"):
        nextmove.apply("pairs")
    with pytest.raises(nextmove.InputError, match="label more rows"):
        nextmove.apply("more-data", data=frame)


def test_wrong_labels_and_a_bad_threshold_become_moves():
    other = pl.col("label").replace({"ham": "spam", "spam": "ham"})
    noisy = messages(800).with_columns(
        label=pl.when(pl.int_range(800) % 13 == 1).then(other).otherwise("label")
    )
    assert "review-labels" in [
        move.id for move in nextmove.run(noisy, recipe=WORDS_ALONE, workspace=None).moves
    ]
    assert "review-labels" not in [move.id for move in nextmove.run(messages(800), workspace=None).moves]
    first = nextmove.run(patients(800), threshold=0.97, workspace=None).moves[0]
    assert (first.id, first.recommended) == ("threshold", True)


def test_improve_finds_the_gain_and_the_sealed_rows_pick_nothing(cli):
    frame, kept = word_order(1000), []
    for number in range(2):
        first = nextmove.run(frame, recipe=WORDS_ALONE)
        better = nextmove.improve(60, offline=True, data=frame, jobs=2)
        kept.append(better.held_out.filter(part="validation")["p_news"].to_list())
        assert better.metric.value > 0.99 and (number or better.details.test.card.metric.value > 0.99)
        sealed = first.held_out.filter(part="test")["id"].cast(int) - 1
        frame = frame.with_columns(frame["label"].scatter(sealed, frame["label"].gather(sealed).shuffle(0)))
    assert kept[0] == pytest.approx(kept[1], abs=0.02) and better.details.test.card.metric.value < 0.7


def test_improve_stops_by_its_clock(weak, monkeypatch):
    """Each trial takes a second of a clock that nothing else moves."""
    now, trial = [0.0], runner.Runner.trial
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr(runner.Runner, "trial", lambda *own: (now.append(now.pop() + 1), trial(*own))[1])
    better = nextmove.improve(8, offline=True)
    assert 2 <= now[0] <= 8 and better.metric.value > 0.99
    with pytest.raises(nextmove.InputError, match="too short"):
        nextmove.improve(0.1)


def test_an_interrupted_improve_keeps_the_best_so_far_and_its_trials(weak, monkeypatch):
    fits = []

    def until_one_is_kept(self):
        if self.kept:
            raise KeyboardInterrupt
        return False

    monkeypatch.setattr(race.Race, "_is_perfect", property(until_one_is_kept))
    with pytest.raises(KeyboardInterrupt):
        nextmove.improve(60, offline=True)
    assert nextmove.runs()[-1]["metric"]["value"] > 0.99
    monkeypatch.setattr("nextmove.trials.methods.RecipeMethod.start", lambda self: fits.append(self))
    with pytest.raises(KeyboardInterrupt):
        nextmove.improve(60, offline=True, run=1)
    assert not fits and len(nextmove.runs()) == 3


def test_other_rows_in_the_same_file_are_never_compared_or_advised_by_the_old_ones(cli):
    messages(200).write_csv("train.csv")
    nextmove.run("train.csv", threshold=0.999)
    messages(200, 1).write_csv("train.csv")
    assert "threshold" in {
        move.id for move in nextmove.run("train.csv", threshold=0.999, workspace=None).moves
    }
    assert "threshold" not in {move.id for move in nextmove.try_moves(offline=True).moves}
    assert cli("apply", "stemming", "--json").json["gain"] is None
    assert "only 0 of the same rows" in cli("compare", 1, 2).err


def test_rows_that_were_in_memory_are_asked_for_and_commands_can_be_pasted(cli):
    word_order().write_csv("train.csv")
    nextmove.run("train.csv", add=(more := word_order(100, 1)), recipe=WORDS_ALONE, workspace="my work")
    with pytest.raises(nextmove.InputError, match="add="):
        nextmove.apply("pairs", workspace="my work")
    assert nextmove.apply("pairs", add=more, workspace="my work").rows == 500
    (move,) = nextmove.try_moves("pairs", add=more, workspace="my work", run=1).moves
    assert move.command == "nextmove apply pairs -w 'my work' --run 1"


def with_a_hard_corner(count, seed):
    """A tenth of the rows are invoices, whose class only a word out of many tells."""
    random, frame = np.random.default_rng(seed), messages(count, seed)
    is_hard, words = pl.Series(random.random(count) < 0.1), random.integers(120, size=count)
    invoices = "invoice overdue from firm" + pl.Series(words).cast(pl.String)
    return frame.with_columns(
        text=pl.when(is_hard)
        .then(invoices + " " + pl.Series(noise_texts(count, seed + 9, 3)))
        .otherwise("text"),
        label=pl.when(is_hard)
        .then(pl.Series(np.where(np.sin(words**2) > 0, "spam", "ham")))
        .otherwise("label"),
    )


def test_more_of_the_error_group_is_forecast_and_beats_as_many_random_rows(cli):
    own, pool, fresh = (with_a_hard_corner(count, seed) for seed, count in enumerate((1500, 8000, 5000)))
    first = nextmove.run(own)
    moves = {move.id: move for move in first.moves}
    group = moves["more-of-group"]
    assert group.evidence == "forecast" and group.command.endswith("--group 1")
    assert 0 < group.gain.value < moves["more-data"].gain.value
    picked = nextmove.pick(pool, 3 * first.error_groups[0].rows, group=1, data=own)
    before, aimed, at_random = (
        nextmove.run(own, add=added, test=fresh, workspace=None).to_dict()["test"]["metric"]["value"]
        for added in (None, picked, pool[: len(picked)])
    )
    assert aimed > at_random and aimed - before > group.gain.low


def test_a_column_is_still_read_when_more_rows_would_change_the_guess_of_its_kind(cli):
    def towns(count):
        numbers = np.arange(count) % 160
        names = [f"{'north' if number % 2 else 'south'} town{number}" for number in numbers]
        noise = np.random.default_rng(0).normal(size=count).round(3)
        return pl.DataFrame({"place": names, "size": noise, "label": np.where(numbers % 2, "cold", "warm")})

    towns(480).write_csv("train.csv")
    first = nextmove.run("train.csv", learner="linear")
    assert (
        "words" in first.model.parts.recipe.features and "categories" not in first.model.parts.recipe.features
    )
    towns(3520).write_csv("train.csv")
    assert read_training("train.csv").schema.columns[0].kind == "category"
    applied = nextmove.apply("stronger-regularisation")
    assert applied.model.parts.schema == first.model.parts.schema and applied.metric.value > 0.99
    assert len(nextmove.pick(pl.DataFrame({"place": ["north pole"], "size": [9.5]}))) == 1
    towns(480).with_columns(ward=pl.Series(["east", "west", "north"] * 160)).write_csv("train.csv")
    assert "Columns have changed since ('ward')" in cli("try", "weaker-regularisation").err


@pytest.mark.parametrize("command", ["try", "apply"])
def test_a_source_that_may_have_seen_the_rows_is_warned_of(weak, cli, command):
    weak.model.save("same.nextmove")
    nextmove.run(messages(60), recipe=WORDS_ALONE, workspace=None).model.save("other.nextmove")
    assert "the gain is false" in cli(command, "transfer", "--pretrained", "same.nextmove").err
    assert "the gain is false" not in cli(command, "transfer", "--pretrained", "other.nextmove").err


def test_a_run_whose_folds_were_cut_goes_through_the_loop_beside_one_that_kept_them(weak, monkeypatch):
    monkeypatch.setattr("nextmove.loop.training.PLENTY_VALIDATED", 150)
    monkeypatch.setattr("nextmove.loop.training.PLENTY_MINORITY", 50)
    monkeypatch.setattr("nextmove.loop.diagnosing.MOST_RESCORED", 0)
    (tried,) = nextmove.try_moves("pairs").moves
    applied = nextmove.apply("pairs")
    contrast = nextmove.compare(1, 2).to_dict()
    assert len(weak.held_out) == 400 and contrast["rows"] == len(applied.held_out) == 160
    assert tried.recommended and contrast["gain"]["value"] == pytest.approx(tried.gain.value, abs=0.1)
    assert "sample of 160 rows" in applied.to_text()
    assert nextmove.threshold(min_recall=0.9).held_out["key"].equals(applied.held_out["key"])
    assert len(nextmove.improve(60, offline=True).held_out) == 160
    assert open_desk(run=1).deck.cards
