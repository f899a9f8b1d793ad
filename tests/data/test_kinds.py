from datetime import datetime
from decimal import Decimal

import numpy as np
import pytest

from nextmove.base.errors import InputError
from nextmove.data.dataset import Kind
from nextmove.data.guessing import ROWS_A_NAME
from nextmove.data.read import ReadOptions, read_labelled, read_training, stream_inputs

MANY = [str(n) for n in range(100)]


def table(values, **more):
    size = len(values)
    return {"x": values, "other": [7] * size, **more, "label": ["ab"[n % 2] for n in range(size)]}


def read(values, options=ReadOptions(), **more):  # noqa: B008
    return read_training(table(values, **more), options)


def score(values, schema):
    (batch,) = stream_inputs(table(values), schema)
    return batch


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", " 2.5 ", "-3e2", "+4"], [1, 2.5, -300, 4]),
        (["1,5", "1.234,5", "1.234", "1 000"], [1.5, 1234.5, 1234, 1000]),
        (["1,234.5", "1,234", "12,34,567", "1'000"], [1234.5, 1234, 1234567, 1000]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["$5", "-$6", "7 €", "EUR 8", "12.5%"], [5, -6, 7, 8, 0.125]),
        (["−1", "(2)", "3-", "４"], [-1, -2, -3, 4]),
        (["1", "?", " ", "N/A", "NA", "#N/A", "-", "inf", "NaN", "#DIV/0!"], [1] + [None] * 9),
        ([f"{n}.5 kg" for n in range(12)], [n + 0.5 for n in range(12)]),
    ],
)
def test_numbers(cells, numbers):
    assert read(cells).frame["x"].to_list() == numbers


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2024-01-31", (2024, 1, 31)),
        ("2024/1/31", (2024, 1, 31)),
        ("31/01/2024", (2024, 1, 31)),
        ("1/31/24 1:05 PM", (2024, 1, 31, 13, 5)),
        ("01.02.2024", (2024, 2, 1)),
        ("31-Jan-99", (1999, 1, 31)),
        ("January 31st, 2024 12:00 am", (2024, 1, 31)),
        ("2024年1月31日", (2024, 1, 31)),
        ("2024-01-31T10:00:00.25", (2024, 1, 31, 10, 0, 0, 250000)),
        ("2024-01-31T10:00:00Z", (2024, 1, 31, 10)),
        ("2024-01-31 00:30:00+05:30", (2024, 1, 30, 19)),
        ("Wed, 31 Jan 2024 10:00:00 -0800 (PST)", (2024, 1, 31, 18)),
    ],
)
def test_times(cell, time):
    assert read([cell, "?"]).frame["x"].to_list() == [datetime(*time), None]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([*MANY, "V57", "V45", "E909"], Kind.CATEGORY),
        (["01234", "90210", "10001", "02134"], Kind.CATEGORY),
        (["0", "1", "2"] * 30 + ["3+"] * 3, Kind.CATEGORY),
        (["1.2.10", "1.3.11", "2.0.12"], Kind.CATEGORY),
        ([f"{n} {'MB' if n % 2 else 'GB'}" for n in range(30)], Kind.CATEGORY),
        (["no phone service", "bank transfer (automatic)", "yes"] * 10, Kind.CATEGORY),
        ([f"user{n}" for n in range(200)], Kind.CATEGORY),
        ([*MANY, "see note", "12..5"], Kind.NUMBER),
        (["win a prize now", "see you at noon"], Kind.TEXT),
        (["please call me back about the invoice", "you have won a free trip to the sea"] * 20, Kind.TEXT),
        (["送餐很快味道不错", "太慢了等了两个小时", "非常好吃下次还来"], Kind.TEXT),
        (["यह बहुत अच्छा है", "मुझे यह पसंद नहीं"], Kind.TEXT),
    ],
)
def test_kind(cells, kind):
    assert read(cells).schema.columns[0].kind is kind


def test_a_lone_input_of_short_repeated_phrases_is_text():
    data = read_training({"x": ["buy now", "hi mum"] * 20, "label": ["a", "b"] * 20})
    assert data.schema.columns[0].kind is Kind.TEXT


@pytest.mark.parametrize(("repeats", "kind"), [(ROWS_A_NAME - 1, Kind.TEXT), (ROWS_A_NAME, Kind.CATEGORY)])
def test_two_words_that_recur_often_are_a_name(repeats, kind):
    towns = [
        f"{start} {end}" for start in ("port", "new", "east", "saint") for end in map("v{}".format, MANY)
    ]
    assert read(towns * repeats).schema.columns[0].kind is kind


def test_categories_have_one_spelling():
    cells = ["True", " TRUE", "1.0", "1", "None", "NA", "?", "", "Cafe\u0301", "CAFÉ", "a  b", "007"]
    expected = ["true", "true", "1", "1", "none", "na", None, None, "café", "café", "a b", "007"]
    assert read(cells, ReadOptions(kinds={"X": "category"})).frame["x"].to_list() == expected


def test_texts_are_tidied_and_never_missing():
    data = read([" a\r\nb\rc ", None, "NA", "?", "e\u0301\xa0x"], ReadOptions(kinds={"x": "text"}))
    assert data.frame["x"].to_list() == ["a\nb\nc", "", "NA", "?", "é x"]


def test_junk_in_a_number_column_is_missing_and_reported():
    data = read([*MANY, "see note"])
    assert data.frame["x"][-1] is None
    assert any("row 101: 'see note'" in choice.message for choice in data.choices)


def test_a_repeated_word_among_numbers_is_missing_in_new_data_too():
    schema = read(MANY + ["refused"] * 30).schema
    batch = score(["refused", "5", "five"], schema)
    assert batch.frame["x"].to_list() == [None, 5, None]
    assert batch.errors.to_list() == [None, None, "row 3: 'five' in column 'x' is not a number"]


@pytest.mark.parametrize(
    ("cells", "spelling", "value"),
    [
        (["1,234", "5"], "decimal-comma", 1.234),
        (["1,234", "5"], "decimal-point", 1234),
        (["01/02/2024", "03/03/2024"], "day-first", datetime(2024, 2, 1)),
        (["01/02/2024", "03/03/2024"], "month-first", datetime(2024, 1, 2)),
    ],
)
def test_a_value_with_two_readings_needs_a_flag_once(cells, spelling, value):
    with pytest.raises(InputError, match=f"Row 1: '{cells[0]}'.*--type x={spelling}"):
        read(cells)
    data = read(cells, ReadOptions(kinds={"x": spelling}))
    assert data.frame["x"][0] == value
    assert score(cells[:1], data.schema).frame["x"][0] == value


def test_other_columns_settle_a_spelling():
    assert read(["1,234", "5"], y=["0.5", "1"]).frame["x"][0] == 1234
    assert read(["1.234", "5"], y=["0,5", "1"]).frame["x"][0] == 1234
    assert read(["01/02/2024"] * 2, y=["12/31/2024"] * 2).frame["x"][0] == datetime(2024, 1, 2)


def test_a_new_file_may_be_spelt_another_way_than_training(tmp_path):
    schema = read(["1.5", "2"]).schema
    assert score(["1,234"], schema).frame["x"].to_list() == [1234]
    (tmp_path / "new.csv").write_text("x;other\n1,234;7\n2,5;7\n")
    (batch,) = stream_inputs(tmp_path / "new.csv", schema)
    assert batch.frame["x"].to_list() == [1.234, 2.5]
    # Rows in memory may come from anywhere, so they say nothing about each other.
    assert score(["1,234", "2,5"], schema).frame["x"].to_list() == [1234, 2.5]
    schema = read(["2024-01-31", "2024-02-01"]).schema
    assert "--type x=day-first" in score(["01/02/2024"], schema).errors[0]
    with pytest.raises(InputError, match="two ways"):
        read_labelled(table(["01/02/2024"]), schema)


def test_real_numbers_have_no_spelling():
    schema = read(["1,5", "2"]).schema
    assert score([1.234, 2], schema).frame["x"].to_list() == [1.234, 2]
    assert score([1.234, "?"], schema).frame["x"].to_list() == [1.234, None]
    assert score([Decimal("1.234")], schema).frame["x"].to_list() == [1.234]


def test_a_point_among_whole_numbers_may_mark_thousands():
    schema = read(["20000", "900000"]).schema
    errors = score(["108.322", "20.000", "950"], schema).errors
    assert all("--type x=decimal-comma" in error for error in errors[:2]) and errors[2] is None
    with pytest.raises(InputError, match=r"'108\.322' in column 'x' can be read in two ways"):
        read_labelled(table(["108.322"]), schema)
    (told,) = stream_inputs(table(["108.322"]), schema, ReadOptions(kinds={"x": "decimal-comma"}))
    assert told.frame["x"][0] == 108_322
    for cells, first in [
        (["108.322", "1.250.000"], 108_322),
        (["108.322", "7.5"], 108.322),
        ([108.322], 108.322),
        (["5.000", "12.000"], 5),
    ]:
        assert score(cells, schema).frame["x"][0] == first


def test_only_the_column_of_whole_numbers_is_in_doubt():
    schema = read(["1.5", "2"], y=["1", "2"], z=["1", "2"]).schema
    (batch,) = stream_inputs(table(["1.234", "2"], y=["1", "5.000"], z=["3", "1.234"]), schema)
    assert batch.frame.rows() == [(1.234, 7, 1, 3), (2, 7, 5, None)]


def test_ignored_columns_are_never_typed_and_empty_ones_are_dropped():
    data = read(["01/02/2024", "1,234"], ReadOptions(ignore=("x",)), void=["", "?"])
    assert data.frame.columns == ["other"]
    assert "left out 'void': no values" in [choice.message for choice in data.choices]


def test_an_unknown_type_lists_the_known():
    with pytest.raises(InputError, match="Did you mean 'number'"):
        read(["1", "2"], ReadOptions(kinds={"x": "numbr"}))


def test_a_column_that_is_mostly_not_its_kind_is_refused():
    with pytest.raises(InputError, match="Row 1: 'few' in column 'x' is not a number, like most"):
        read(["few", "many", "3"], ReadOptions(kinds={"x": "number"}))
    with pytest.raises(InputError, match="'45306' in column 'x' is not a time"):
        read_labelled(table(["45306"]), read(["2024-01-15"] * 2).schema)
    with pytest.raises(InputError, match="time column 'x' is empty"):
        read(["", ""], ReadOptions(time="x"))


def test_dates_without_separators_need_the_flag():
    assert read([20240131] * 2).frame["x"][0] == 20240131
    assert read([20240131] * 2, ReadOptions(kinds={"x": "time"})).frame["x"][0] == datetime(2024, 1, 31)


CODES = [str(code) for code in range(200, 800, 7)] + ["428", "414", "786", "486"] * 12


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([*CODES, "V57"], Kind.CATEGORY),
        ([*CODES, "O57"], Kind.NUMBER),
        ([*CODES, "42o"], Kind.NUMBER),
        ([*map(str, range(200, 400)), "V57"], Kind.NUMBER),
        ([*map(str, range(200, 800, 7)), *["250", "499", "600", "750"] * 12, "R250"], Kind.NUMBER),
        ([*map(str, np.random.default_rng(0).integers(100, 5000, 10_000)), "R250"], Kind.NUMBER),
    ],
)
def test_one_lettered_code_makes_a_category_only_of_numbers_that_recur_as_codes_do(cells, kind):
    assert read(cells).schema.columns[0].kind is kind
