import numpy as np
import pytest

from nextmove.base.errors import InputError
from nextmove.data.combine import concat
from nextmove.data.read import ReadOptions, match_class, read_labelled, read_training, stream_inputs


def read(labels, **options):
    return read_training({"x": list(range(len(labels))), "label": labels}, ReadOptions(**options))


@pytest.mark.parametrize(
    ("labels", "classes", "codes"),
    [
        (["Spam", "spam ", "spam", "ham"], ("ham", "spam"), [1, 1, 1, 0]),
        (["1.0", "1", "0", "0"], ("0", "1"), [1, 1, 0, 0]),
        ([1.0, 0.0], ("0", "1"), [1, 0]),
        (["human", "bot"], ("bot", "human"), [1, 0]),
        (["NA", "None", "null"], ("NA", "None", "null"), [0, 1, 2]),
        (["low.", "low", "high"], ("high", "low"), [1, 1, 0]),
    ],
)
def test_classes(labels, classes, codes):
    data = read(labels)
    assert (data.schema.classes, data.labels.tolist()) == (classes, codes)


def test_a_merge_is_stated_and_can_be_turned_off():
    assert "read 'A' as 'a'" in [choice.message for choice in read(["a", "a", "A", "b"]).choices]
    schema = read(["a", "a", "A", "b"], kinds={"label": "text"}).schema
    assert schema.classes == ("A", "a", "b")
    assert read_labelled({"x": [1, 2], "label": ["a", "A"]}, schema).labels.tolist() == [1, 0]


def test_rows_without_a_label_are_counted_and_keep_the_numbering():
    data = read(["a", "", None, "?", "b"])
    assert (data.unlabelled, data.ids.to_list(), data.positions.tolist()) == (3, ["1", "5"], [0, 4])
    assert "left out 3 rows with no label (first: row 2)" in [choice.message for choice in data.choices]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "A "], "only one class"),
        (["", "?"], "is empty"),
        ([n / 7 for n in range(50)] * 3, "a quantity"),
        ([f"user{n}" for n in range(50)], "too many distinct"),
    ],
)
def test_unusable_labels(labels, message):
    with pytest.raises(InputError, match=message):
        read(labels)


def test_hundreds_of_classes():
    assert len(read([f"c{n % 300}" for n in range(900)]).schema.classes) == 300


def test_match_class():
    assert match_class(" SPAM", ("ham", "spam")) == "spam"
    assert match_class("0.0", ("0", "1")) == "0"
    with pytest.raises(InputError, match="Did you mean 'spam'"):
        match_class("spma", ("ham", "spam"))


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"x": [1, 2], " Class": [0, 1]}, "Class"),
        ({"x": [1, 2], "y": [3, 4], "label": [0, 1]}, "label"),
        ({"x": [1, 2], "y": [0, 1]}, "y"),
        ({"id": [1, 2], "v1": ["a", "b"], "v2": ["see you at noon", "win a prize now"]}, "v1"),
    ],
)
def test_the_label_column_is_found(columns, label):
    assert read_training(columns).schema.label == label


def test_an_unclear_label_column_lists_candidates():
    with pytest.raises(InputError, match=r"--label COL\. Likely: 'sick', 'age'"):
        read_training({"age": [1, 2, 3], "sick": ["y", "n", "n"]})
    with pytest.raises(InputError, match="Did you mean 'sick'"):
        read_training({"age": [1, 2], "sick": ["y", "n"]}, ReadOptions(label="sik"))


VISITS = {
    "ID": ["007", "x"],
    "who": ["Ann", None],
    "day": ["1970-01-02", ""],
    "n": [1, 2],
    "label": ["a", "b"],
}


def test_id_group_and_time_are_inputs_only_if_kept():
    data = read_training(VISITS, ReadOptions(group="WHO", time="day"))
    assert data.frame.columns == ["n"]
    assert (data.ids.to_list(), data.groups.to_list()) == (["007", "x"], ["ann", None])
    np.testing.assert_equal(data.times, [86400, np.nan])
    kept = read_training(VISITS, ReadOptions(time="n", keep=("n", "id")))
    assert (kept.frame.columns, kept.times.tolist()) == (["ID", "who", "day", "n"], [1, 2])
    with pytest.raises(InputError, match="'Ann' in column 'who' is not a time"):
        read_training(VISITS, ReadOptions(time="who"))


def test_test_data_follows_the_schema_and_joins_training_data():
    train = read_training(VISITS, ReadOptions(group="who", time="day"))
    test = read_labelled(
        [{" N": "3", "truth": "B ", "extra": "1,234"}], train.schema, ReadOptions(label="truth")
    )
    both = concat(train, test)
    assert (both.frame["n"].to_list(), both.labels.tolist()) == ([1, 2, 3], [0, 1, 1])
    assert both.groups.to_list() == ["ann", None, None]
    np.testing.assert_equal(both.times, [86400, np.nan, np.nan])


def test_new_data_must_have_known_labels_and_all_columns():
    schema = read(["a", "b"]).schema
    with pytest.raises(InputError, match=r"no class 'c' \(row 2\)"):
        read_labelled({"x": [1, 2], "label": ["a", "c"]}, schema)
    with pytest.raises(InputError, match="no label column 'label'"):
        read_labelled({"x": [1]}, schema)
    with pytest.raises(InputError, match="lacks the column 'x'"):
        list(stream_inputs({"z": 1}, schema))
