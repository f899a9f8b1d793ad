import gzip
import json
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from nextmove.base.errors import InputError
from nextmove.data import limits
from nextmove.data.combine import concat
from nextmove.data.read import ReadOptions, read_training, stream_inputs

TABLE = pl.DataFrame(
    {
        "id": [10, 20, 30, 40],
        "^size.*$": [1.234, None, 1.25e-11, 0.1234567890123],
        "count": [1, 2, None, 4],
        "member": [True, False, True, None],
        "city": ["Köln", "Paris", None, "köln"],
        "day": [date(2024, 1, 2), date(2024, 3, 4), None, date(2024, 5, 6)],
        "seen": [datetime(2024, 1, 2, 3, 4, 5)] * 4,
        "note": ["see you at noon today", "win a big prize\nnow", None, "call me back after lunch"],
        "label": [0, 1, 0, 1],
    }
)
ROWS = [
    (1.234, 1, "true", "köln", datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5), "see you at noon today"),
    (None, 2, "false", "paris", datetime(2024, 3, 4), datetime(2024, 1, 2, 3, 4, 5), "win a big prize\nnow"),
    (1.25e-11, None, "true", None, None, datetime(2024, 1, 2, 3, 4, 5), ""),
    (
        0.1234567890123,
        4,
        None,
        "köln",
        datetime(2024, 5, 6),
        datetime(2024, 1, 2, 3, 4, 5),
        "call me back after lunch",
    ),
]


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)


WRITERS = {
    "csv": TABLE.write_csv,
    "tsv": lambda path: TABLE.write_csv(path, separator="\t"),
    "parquet": TABLE.write_parquet,
    "jsonl": TABLE.write_ndjson,
    "json": TABLE.write_json,
    "xlsx": lambda path: write_workbook(path, data=[["Members"], [], TABLE.columns, *TABLE.rows()]),
}


def check(source):
    data = read_training(source)
    assert data.frame.rows() == ROWS
    assert data.schema == read_training(TABLE).schema
    assert (data.ids.to_list(), data.schema.classes) == (["10", "20", "30", "40"], ("0", "1"))
    assert concat(*stream_inputs(source, data.schema)).frame.rows() == ROWS


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_dataset(tmp_path, form, zipped):
    path = tmp_path / f"a[1]*.{form.upper()}"
    WRITERS[form](path)
    if zipped:
        content, path = path.read_bytes(), tmp_path / f"a.{form}.gz"
        path.write_bytes(gzip.compress(content))
    check(path)


@pytest.mark.parametrize(
    "source",
    [
        TABLE,
        TABLE.to_dicts(),
        TABLE.to_dict(as_series=False),
        pd.DataFrame(TABLE.to_dict(as_series=False)),
        pd.DataFrame(TABLE.to_dict(as_series=False)).convert_dtypes().astype({"city": "category"}),
    ],
    ids=["polars", "rows", "columns", "pandas", "nullable pandas"],
)
def test_every_object_gives_the_same_dataset(source):
    check(source)


def test_a_row_is_the_same_alone_as_in_a_batch():
    schema = read_training(TABLE).schema
    assert [next(stream_inputs(row, schema)).frame.row(0) for row in TABLE.to_dicts()] == ROWS


def test_unusual_pandas_columns():
    noon = datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    frame = pd.DataFrame(
        {
            0: np.array([0.1, np.inf], np.float32),
            1: pd.to_datetime([noon, None]),
            2: [noon, noon.astimezone(UTC)],
            3: ["a", 1.0],
            4: pd.to_timedelta([90, None], unit="s"),
            5: [2**70, 1],
            6: [{(1, 2): 3}, np.arange(2)],
            "label": [True, False],
        }
    )
    data = read_training(frame, ReadOptions(ignore=("6",)))
    ten = datetime(2024, 1, 1, 10)
    assert data.frame.rows() == [(0.1, ten, ten, "a", 90, 2.0**70), (None, None, ten, "1", None, 1)]
    assert data.schema.classes == ("false", "true")


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(InputError, match="from 1 to 2 values"):
        read_training({"x": [1], "label": ["a", "b"]})


def test_the_sheet_with_the_label_is_read_unless_another_is_named(tmp_path):
    path = tmp_path / "book.xlsx"
    rows = [["x", "label"], [1, "a"], [2, "b"]]
    write_workbook(path, notes=[["Read me"]] * 9, first=rows, second=[*rows, [3, "c"]])
    assert "read 'first', of 3 sheets" in [choice.message for choice in read_training(path).choices]
    assert len(read_training(path, ReadOptions(sheet="Second"))) == 3
    with pytest.raises(InputError, match="no sheet 'third'"):
        read_training(path, ReadOptions(sheet="third"))


def test_a_broken_json_line_stops_training_but_keeps_its_row_in_a_stream(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"x": 1, "label": "a"}\n\n{"x": \n{"x": 3, "label": "b"}\n')
    with pytest.raises(InputError, match="Line 3 is not a JSON object"):
        read_training(path)
    (batch,) = stream_inputs(path, read_training({"x": [1, 2], "label": ["a", "b"]}).schema)
    assert batch.frame["x"].to_list() == [1, None, 3]
    assert batch.errors.is_null().to_list() == [True, False, True]


def test_a_key_may_be_absent_from_later_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 20_000)
    path = tmp_path / "a.jsonl"
    path.write_text("\n".join(map(json.dumps, [{"x": 1}] + [{"padding": "." * 100}] * 1000)))
    batches = list(stream_inputs(path, read_training({"x": [1, 2], "label": ["a", "b"]}).schema))
    assert len(batches) > 1
    assert concat(*batches).frame["x"].to_list() == [1] + [None] * 1000


def test_parquet_streams_in_order(tmp_path):
    size = limits.BATCH_ROWS + 5
    pl.DataFrame({"x": range(size)}).write_parquet(tmp_path / "a.parquet")
    batches = list(stream_inputs(tmp_path / "a.parquet", read_training({"x": [1, 2], "y": [0, 1]}).schema))
    assert len(batches) > 1
    assert concat(*batches).frame["x"].to_list() == list(range(size))
    assert batches[-1].ids[-1] == str(size)


def test_reading_a_table_imports_nothing_heavy(tmp_path):
    TABLE.write_csv(tmp_path / "a.csv")
    code = "import sys; from nextmove.data.read import *; read_training(sys.argv[1]); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.csv"], text=True)
    heavy = {"pandas", "scipy", "sklearn", "numba", "fastexcel", "fast_mail_parser", "selectolax"}
    assert heavy.isdisjoint(output.split())
