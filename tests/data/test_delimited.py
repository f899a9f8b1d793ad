import csv
import gzip
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextmove.base.errors import InputError
from nextmove.data import limits
from nextmove.data.combine import concat
from nextmove.data.dataset import Column, Kind, Schema
from nextmove.data.read import ReadOptions, read_training, stream_inputs

CLEAN = (
    "text,price,label\n"
    '"Grüße aus Köln, für das schöne Café",1.5,ham\n'
    '"win a ""prize""\nright now today",20,spam\n'
    "see you at the station,,ham\n"
    "cheap loans in minutes,0.25,spam\n"
)
ROWS = [
    ("Grüße aus Köln, für das schöne Café", 1.5),
    ('win a "prize"\nright now today', 20.0),
    ("see you at the station", None),
    ("cheap loans in minutes", 0.25),
]
HEADER, _, BODY = CLEAN.partition("\n")
ONE_TEXT = Schema((Column("text", Kind.TEXT),), ("ham", "spam"), "table", label="label")


def rewritten(change=lambda row: row, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(change(row) for row in csv.reader(io.StringIO(CLEAN)))
    return out.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": rewritten(lambda row: [row[0], row[1].replace(".", ","), row[2]], delimiter=";"),
    "tabs": rewritten(delimiter="\t"),
    "pipes": rewritten(delimiter="|"),
    "quoted": rewritten(quoting=csv.QUOTE_ALL),
    "spaced": rewritten(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "title": "Messages, as of March\n\n" + CLEAN,
    "details": "Exported by:,Ann\nRows:,4\n,,\n" + CLEAN,
    "blank rows": f"{HEADER}\n\n ,,\n{BODY}\n,,\n\n",
    "empty columns": rewritten(lambda row: ["", *row, "", ""]),
    "separator after data": rewritten(lambda row: row if row[0] == "text" else [*row, ""]),
    "header again": CLEAN.replace("see you", f"{HEADER}\nsee you"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
}


def save(folder, content, name="data [1].csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 1000)


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_clean_rows(tmp_path, form):
    path = save(tmp_path, SAVED[form])
    data = read_training(path)
    assert data.frame.rows() == ROWS
    assert data.labels.tolist() == [0, 1, 0, 1]
    assert data.ids.to_list() == ["1", "2", "3", "4"]
    assert concat(*stream_inputs(path, data.schema)).frame.rows() == ROWS


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    assert read_training("-").frame.rows() == ROWS


def test_piped_table_without_the_column_is_not_scored_as_one_text(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"txt,n\nhello there,1\nbye now,2\n")))
    with pytest.raises(InputError, match="lacks the column 'text'"):
        list(stream_inputs("-", ONE_TEXT))


def test_a_title_as_wide_as_the_table_is_skipped(tmp_path):
    data = read_training(
        save(
            tmp_path,
            "Messages, March\n\nv1,v2\n"
            + "".join(f"ham,see you at {n}\nspam,win {n} prizes now\n" for n in range(3)),
        )
    )
    assert (data.schema.label, data.schema.classes, len(data)) == ("v1", ("ham", "spam"), 6)
    assert "skipped 1 row above the header in row 3" in [choice.message for choice in data.choices]


def test_the_encoding_found_is_stated_and_can_be_overridden(tmp_path):
    assert "read as cp1252" in [c.message for c in read_training(save(tmp_path, SAVED["cp1252"])).choices]
    path = save(tmp_path, "text,label\nžluťoučký kůň,a\nběží domů,b\n".encode("iso-8859-2"))
    assert read_training(path, ReadOptions(encoding="iso-8859-2")).frame["text"][0] == "žluťoučký kůň"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("text,label\n", "no rows"),
        ('text,label\n"a\nb",ham\nhello, there,spam\n', "line 4: 3 cells"),
        ('text,label\nfine,ham\n"open,spam\nmore,ham\n', "line 3: a quote is never closed"),
        ('text,label\nfine,ham\n"open,spam\n"more",ham\n"again,spam\n', "line 3: a quote"),
        ("25,Private,low\n38,Private,high\n41,Public,low\n", "no header"),
        ("1.5,2,0\n2.5,3,1\n", "no header"),
        ("text,label,label\na b,x,x\nc d,y,y\n", "Two columns are called 'label'"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (
            CLEAN.replace("ü", "u").encode("ascii", "ignore").decode().encode("utf-16-le"),
            "--encoding utf-16-le",
        ),
        (b"PK\x03\x04 not really", "damaged"),
        (b"PAR1\x15\0\0", "Parquet"),
    ],
)
def test_faulty_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_training(save(tmp_path, content))


def test_misspelt_path_and_encoding(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read_training(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Did you mean 'cp1252'"):
        read_training(save(tmp_path, CLEAN), ReadOptions(encoding="cpp1252"))


def test_a_file_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("nextmove.base.expansion.HARMLESS_BYTES", 1000)
    with pytest.raises(InputError, match="expands"):
        read_training(save(tmp_path, gzip.compress(b"a" * 2_000_000)))


def test_short_rows_are_filled_and_reported(tmp_path):
    data = read_training(save(tmp_path, "label,a,b\nx,1,2\ny,3\nx,5,\n"))
    assert data.frame.rows() == [(1, 2), (3, None), (5, None)]
    assert any("1 short row" in choice.message and "line 3" in choice.message for choice in data.choices)


def test_numbers_can_name_columns(tmp_path):
    data = read_training(save(tmp_path, "2019,2020,2021,outcome\n" + "1,2,3,up\n4,5,6,down\n" * 2))
    assert data.frame.columns == ["2019", "2020", "2021"]


def test_quotes_in_an_unquoted_tsv_swallow_no_rows(tmp_path):
    path = save(tmp_path, 'text\tlabel\n"so it begins\tham\nand so it ends"\tspam\na 5" disk\tham\n', "a.tsv")
    assert read_training(path).frame["text"].to_list() == ['"so it begins', 'and so it ends"', 'a 5" disk']


def test_one_column_keeps_empty_texts_and_bare_commas(tmp_path):
    path = save(tmp_path, 'text\n\nwell, yes\n\n""\ntext\n"a, b"\n\n')
    assert concat(*stream_inputs(path, ONE_TEXT)).frame["text"].to_list() == [
        "",
        "well, yes",
        "",
        "",
        "text",
        "a, b",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_stream_in_many_blocks_keeps_every_row(tmp_path, small_blocks, encoding, line_end):
    texts = [f'row {n}\nsays "hi", twice' if n % 3 else f"row {n}" for n in range(3000)]
    texts += ['a 5" disk', *texts[:99], "Grüße aus Köln, für das schöne Café", "the end"]
    cells = [text if "disk" in text else '"' + text.replace('"', '""') + '"' for text in texts]
    content = "n,text\n" + "".join(f"1,{cell}\n" for cell in cells)
    batches = list(stream_inputs(save(tmp_path, content.replace("\n", line_end).encode(encoding)), ONE_TEXT))
    assert len(batches) > 3
    assert concat(*batches).frame["text"].to_list() == texts
    assert concat(*batches).ids.to_list() == [str(n + 1) for n in range(len(texts))]


def test_a_late_fault_in_a_stream_names_its_line(tmp_path, small_blocks):
    path = save(tmp_path, "n,text\n" + '1,"two\nlines"\n' * 3000 + "1,one,too many\n")
    with pytest.raises(InputError, match="line 6002"):
        list(stream_inputs(path, ONE_TEXT))


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    rows=st.lists(
        st.lists(st.text('ab ,;\t"\né字', max_size=8), min_size=2, max_size=2), min_size=1, max_size=6
    ),
    width=st.sampled_from([1, 3]),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, width, delimiter, quoting):
    if delimiter == "\t":
        # Quoted tabs and line breaks that line up like rows are read as a TSV file without quoting.
        rows = [[cell.replace("\t", " ") if "\n" in "".join(row) else cell for cell in row] for row in rows]
    table = [row[:width] for row in [["text", "more", "n"], *([*row, "1"] for row in rows)]]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(table)
    names = table[0][:2]
    schema = Schema(tuple(Column(name, Kind.TEXT) for name in names), ("a", "b"), "table")
    batches = stream_inputs(save(tmp_path_factory.getbasetemp(), out.getvalue()), schema)
    expected = [tuple(cell.strip() for cell in row[:2]) for row in table[1:]]
    assert pl.concat([batch.frame for batch in batches]).rows() == expected


def test_a_line_without_end_is_refused_before_it_is_all_read(tmp_path, monkeypatch):
    monkeypatch.setattr("nextmove.data.limits.BATCH_BYTES", 1000)
    monkeypatch.setattr("nextmove.data.limits.MOST_CELL_BYTES", 5000)
    (tmp_path / "long.csv").write_text("x\n" + "1" * 100_000)
    schema = read_training({"x": [1, 2], "label": ["a", "b"]}).schema
    with pytest.raises(InputError, match="line over the limit"):
        list(stream_inputs(tmp_path / "long.csv", schema))
