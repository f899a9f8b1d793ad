import numpy as np
import polars as pl
import pytest
from samples import dataset, messages, noise_texts, patients

from nextmove.base.errors import InputError
from nextmove.trials.sizes import curve_sizes
from nextmove.trials.splits import SplitOptions, split_rows
from nextmove.trials.units import find_units


def split_of(frame, own_rows=None, reading=None, **options):
    data = dataset(frame, **reading or {})
    return data, split_rows(data, find_units(data), own_rows or len(data), SplitOptions(**options))


def all_folds(split):
    return [*split.folds, *filter(None, [split.sealed])]


def assert_apart(split, families):
    for fold in all_folds(split):
        assert not set(families[fold.training]) & set(families[fold.validation])


def test_each_row_is_held_out_once_and_folds_are_stratified():
    data, split = split_of(patients(2000))
    assert sorted(np.concatenate([fold.validation for fold in all_folds(split)])) == list(range(2000))
    counts = np.array([np.bincount(data.truth[fold.validation]) for fold in split.folds])
    assert counts.shape == (5, 2) and np.ptp(counts, axis=0).max() <= 1
    assert len(split.sealed.validation) == pytest.approx(300, abs=50)
    assert not any(np.isin(fold.training, split.sealed.validation).any() for fold in split.folds)


def test_sealed_rows_stay_sealed_as_data_grows_is_reordered_or_reseeded():
    frame = patients(3000).with_row_index("id")

    def sealed(part, seed):
        data, split = split_of(part, seed=seed)
        return {int(name) for name in data.ids.gather(split.sealed.validation)}

    later = sealed(frame.reverse().select(reversed(frame.columns)), seed=5)
    assert sealed(frame.head(1500), seed=0) == {row for row in later if row < 1500}


def test_nothing_is_sealed_from_few_rows_or_few_positives():
    assert split_of(patients(500))[1].sealed is None
    few = patients(2000).with_columns(label=pl.int_range(pl.len()) < 40)
    assert split_of(few)[1].sealed is None
    assert split_of(few, test_share=0.2)[1].sealed is not None


def test_copies_and_near_copies_stay_together():
    originals = noise_texts(400, words=60)
    texts = originals + originals + [f"Fwd: {text.upper()} ref {row}" for row, text in enumerate(originals)]
    _, split = split_of(pl.DataFrame({"text": texts, "label": np.arange(1200) % 2}))
    assert_apart(split, np.arange(1200) % 400)
    assert len(np.unique(split.units.numbers)) == 400


def test_groups_stay_together_and_so_do_copies_across_them():
    frame = patients(1200).with_columns(person=pl.int_range(pl.len()) // 4)
    frame = pl.concat([frame, frame.head(100).with_columns(pl.col("person") + 1000)])
    _, split = split_of(frame, reading={"group": "person"})
    assert_apart(split, frame["person"].to_numpy() % 1000)


def test_a_common_value_a_shared_template_and_chance_equality_are_not_copies():
    common = pl.concat([patients(700), *[patients(1)] * 300])
    answers = pl.DataFrame(np.random.default_rng(0).integers(0, 2, (600, 6))).rename({"column_5": "label"})
    template = messages(300).with_columns(pl.col("text") + " " + noise_texts(1, seed=9, words=300)[0])
    for frame in (common, answers, template):
        assert np.bincount(split_of(frame)[1].units.numbers).max() == 1


def test_a_few_rows_copied_many_times_are_still_copies():
    _, split = split_of(pl.concat([messages(12)] * 50))
    assert_apart(split, np.arange(600) % 12)


def test_time_folds_train_only_on_the_past_and_undated_rows_only_train():
    days = np.random.default_rng(0).integers(0, 200, 2000).astype(float)
    days[:50] = np.nan
    _, split = split_of(patients(2000).with_columns(day=days), reading={"time": "day"})
    assert split.by_time and len(split.folds) == 5
    for fold in all_folds(split):
        assert np.nanmax(days[fold.training]) < days[fold.validation].min()
        assert np.isin(np.arange(50), fold.training).all()
    assert days[split.sealed.validation].max() == 199


def test_time_is_cut_within_each_class_where_shares_swing():
    frame = patients(600).sort("label").with_row_index("day")
    data, split = split_of(frame, reading={"time": "day"})
    assert "within each class" in split.choices[0].message
    for fold in split.folds:
        for label in (0, 1):
            earlier, later = (rows[data.truth[rows] == label] for rows in (fold.training, fold.validation))
            assert earlier.max() < later.min()


def test_groups_stay_apart_in_time_folds_too():
    frame = patients(1000).with_row_index("day").with_columns(person=pl.col("day") // 7)
    _, split = split_of(frame, reading={"time": "day", "group": "person"})
    assert_apart(split, frame["person"].to_numpy())


def test_added_rows_never_validate_and_their_copies_never_leak():
    frame = pl.concat([patients(300), patients(300).head(20), patients(80, seed=1)])
    _, split = split_of(frame, own_rows=300)
    assert all(fold.validation.max() < 300 and fold.training.max() == 399 for fold in split.folds)
    assert_apart(split, np.concatenate([np.arange(300), np.arange(20), np.arange(320, 400)]))


def test_every_size_of_the_curve_has_every_class_when_labels_are_sorted():
    data, split = split_of(messages(1000).with_columns(label=pl.int_range(pl.len()) >= 980))
    for fold, sizes in zip(split.folds, curve_sizes(split.folds, 2), strict=True):
        assert len(sizes) == 6 and sizes[-1] == len(fold.training)
        assert set(data.truth[fold.training[: sizes[0]]]) == {0, 1}


@pytest.mark.parametrize(
    ("frame", "reading", "options", "cause"),
    [
        (pl.concat([messages(2)] * 10), {}, {}, "Too few distinct rows"),
        (patients(100).with_columns(day=1), {"time": "day"}, {}, "several distinct times"),
        (
            patients(400).with_row_index("day").with_columns(who=pl.col("day") % 3),
            {"time": "day", "group": "who"},
            {},
            "Drop --group",
        ),
    ],
)
def test_what_cannot_be_split_says_why(frame, reading, options, cause):
    with pytest.raises(InputError, match=cause):
        split_of(frame, reading=reading, **options)


def test_copies_in_a_narrow_table_stay_together():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "age": random.integers(18, 80, 200),
            "sex": random.choice(["f", "m"], 200),
            "label": np.arange(200) % 2,
        }
    )
    _, split = split_of(pl.concat([frame] * 6))
    assert_apart(split, np.arange(1200) % 200)


@pytest.mark.parametrize("groups", [8, 300])
def test_copies_never_train_for_each_other_even_where_they_chain_the_groups_up(groups):
    who = np.random.default_rng(0).integers(0, groups, 900)
    _, split = split_of(pl.concat([messages(300)] * 3).with_columns(who=who), reading={"group": "who"})
    assert_apart(split, np.arange(900) % 300)
    assert_apart(split, who)


def test_a_text_is_a_copy_whatever_its_case_and_its_other_columns():
    texts = noise_texts(300, words=6)
    frame = pl.DataFrame(
        {
            "text": texts + [text.upper() for text in texts],
            "sent": np.arange(600) / 7,
            "label": np.arange(600) % 2,
        }
    )
    assert_apart(split_of(frame)[1], np.arange(600) % 300)


def test_stock_answers_in_different_rows_are_not_copies():
    answers = np.resize(noise_texts(30, words=14), 900)
    assert np.bincount(split_of(patients(900).with_columns(answer=answers))[1].units.numbers).max() == 1


def test_added_rows_train_only_for_later_rows():
    days = np.tile(np.arange(1000), 2)
    _, split = split_of(patients(2000).with_columns(day=days), own_rows=1000, reading={"time": "day"})
    for fold in all_folds(split):
        assert days[fold.training].max() < days[fold.validation].min()
        assert fold.validation.max() < 1000 <= fold.training.max()


def test_without_times_the_order_of_the_file_can_stand_for_them():
    _, split = split_of(patients(500), method="time")
    assert all(fold.training.max() < fold.validation.min() for fold in split.folds)
