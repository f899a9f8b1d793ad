"""Just past each limit, a real process exits 2 with a remedy, and takes little memory on the way."""

import gzip
import io
import json
import os
import struct
import sys
import zipfile
import zlib
from dataclasses import replace
from functools import cache
from subprocess import PIPE, Popen, run

import polars as pl
import pytest
import xlsxwriter
from samples import messages, write_shapes

import nextmove
from nextmove.base import memory
from nextmove.base.errors import InputError
from nextmove.base.expansion import HARMLESS_BYTES
from nextmove.data.limits import MOST_CELL_BYTES, MOST_CLASSES, MOST_COLUMNS, MOST_MESSAGE_BYTES
from nextmove.data.memory import check_training
from nextmove.data.read import ReadOptions, read_labelled, read_training, stream_inputs
from nextmove.data.sheet_sizes import FILLED_CELL

MOST_MB = 700
MB = 1 << 20
NAMES = [f"c{at}" for at in range(MOST_COLUMNS)]
# A child's peak memory starts from its parent's, so a small process stands between the commands and pytest.
# It forks one for each line, since importing takes longer than refusing.
MEASURER = """
import json, os, sys
import nextmove.loop.predict, nextmove.loop.run
from nextmove.cli import main

for line in sys.stdin:
    folder, *sys.argv[1:] = json.loads(line)
    if not (child := os.fork()):
        os.chdir(folder)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(os.open("stderr", os.O_WRONLY | os.O_CREAT), 2)
        sys.exit(main())
    _, status, usage = os.wait4(child, 0)
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    print(os.waitstatus_to_exitcode(status), peak, flush=True)
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "spam.nextmove"
    nextmove.run(messages(), learner="linear", workspace=None).model.save(path)
    return path


@pytest.fixture(scope="module")
def refusal():
    """Gives the message of a command that is told it has 1 GB."""
    settings = os.environ | {memory.SETTING: "1", "OPENBLAS_NUM_THREADS": "1"}
    with Popen(
        [sys.executable, "-c", MEASURER], stdin=PIPE, stdout=PIPE, env=settings, text=True
    ) as measurer:

        def message(folder, *arguments):
            print(json.dumps([folder, *arguments], default=str), file=measurer.stdin, flush=True)
            code, peak = map(int, measurer.stdout.readline().split())
            told = " ".join((folder / "stderr").read_text().split())
            assert code == 2, told
            assert peak < MOST_MB
            return told

        yield message


def padded(start, size):
    """Zeros follow, which take no room on the disk."""

    def write(path):
        path.write_bytes(start)
        os.truncate(path, size)

    return write


def text(make):
    return lambda path: path.write_text(make())


def long_cell_parquet(path):
    pl.DataFrame({"text": ["a" * (MOST_CELL_BYTES + 1), "b"], "label": ["a", "b"]}).write_parquet(path)


def vast_parquet(path):
    pl.select(pl.repeat(0, 1_000_000).alias(name) for name in ["label", *NAMES[:69]]).write_parquet(path)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"text,label\n") + gzip.compress(b"a,b\n" * (MB // 4)) * 300)


@cache
def zipped_zeros():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("0.npy", bytes(HARMLESS_BYTES + 1))
    return file.getvalue()


def zip_bomb(path):
    path.write_bytes(zipped_zeros())


def far_corner(path, value="stray", apart=False):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("x", "label"), (1, "a"), (2, "b")]):
            sheet.write_row(at, 0, row)
        if apart:
            sheet = book.add_worksheet("notes & sums")
        sheet.write("XFD1048576", value, book.add_format({"bold": True}))


def labelled(rows, classes):
    return text(lambda: "x,label\n" + "".join(f"{at % 7},c{at % classes}\n" for at in range(rows)))


def quoted_lines():
    return (
        "text,label\n" + "a,b\n" * 20_000 + '"' + ("a" * 1023 + "\n") * (MOST_CELL_BYTES // 1024) + 'a",b\n'
    )


LONG_CSV = padded(b"text,label\n", 12 + MOST_CELL_BYTES)
LONG_JSON = padded(b'{"text": "', MOST_CELL_BYTES + 1)
WIDE_CSV = text(lambda: ",".join(["label", *NAMES]) + "\n" + ("a" + ",1" * len(NAMES) + "\n") * 2)
NEW_KEYS = text(lambda: "".join(json.dumps({"label": "a", name: 1}) + "\n" for name in NAMES))
TRAINING = {
    "huge.csv": (padded(b"text,label\n", 600 * MB), "Reading huge.csv at once would take at least 1.2 GB"),
    "cells.csv": (
        text(lambda: ",".join(["label", *NAMES[:99]]) + "\n" + ("a" + ",1" * 99 + "\n") * 350_000),
        "350,000 rows by 100 columns would take",
    ),
    "cells.parquet": (vast_parquet, "1,000,000 rows by 70 columns would take"),
    "corner.xlsx": (far_corner, "1,048,576 rows by 16,384 columns"),
    "scores.csv": (labelled(100_000, 1000), "100,000 rows, 1 column and 1,000 classes would take"),
    "classes.csv": (labelled(20_000, MOST_CLASSES + 1), "the limit is 5,000"),
    "wide.csv": (WIDE_CSV, "50,001 columns; the limit is 50,000"),
    "keys.jsonl": (NEW_KEYS, "50,001 columns; the limit is 50,000"),
    "wide.jsonl": (text(lambda: json.dumps(dict.fromkeys(["label", *NAMES], 1))), "the limit is 50,000"),
    "line.csv": (LONG_CSV, "over the limit of 64 MB"),
    "lines.csv": (text(quoted_lines), "line 20002: a cell of 'text' is over the limit of 64 MB"),
    "cell.parquet": (long_cell_parquet, "row 1: a cell of 'text' is over the limit of 64 MB"),
    "bomb.csv.gz": (gzip_bomb, "expands to over 500 times"),
    "bomb.xlsx": (zip_bomb, "expands to over 500 times"),
}
SCORING = {
    "line.jsonl": (LONG_JSON, "over the limit of 64 MB"),
    "lines.csv": (text(quoted_lines), "over the limit of 64 MB"),
    "large.eml": (padded(b"Subject: a\n\n", MOST_MESSAGE_BYTES + 1), "over the limit of 100 MB"),
}


@pytest.mark.parametrize("name", TRAINING)
def test_run_refuses(tmp_path, refusal, name):
    write, message = TRAINING[name]
    write(tmp_path / name)
    assert message in refusal(tmp_path, "run", name)


@pytest.mark.parametrize("name", SCORING)
def test_predict_refuses(tmp_path, refusal, model, name):
    write, message = SCORING[name]
    write(tmp_path / name)
    assert message in refusal(tmp_path, "predict", name, "--model", model)


@pytest.mark.parametrize("block", [700, 1 << 20])
def test_a_message_over_the_limit_costs_its_mbox_no_other(tmp_path, monkeypatch, model, block):
    monkeypatch.setattr("nextmove.data.mailboxes.MOST_MESSAGE_BYTES", 10_000)
    monkeypatch.setattr("nextmove.data.limits.BATCH_BYTES", block)
    sizes = [10, 20_000, 10, 3000, 10, 20_000]
    envelope = "From a Mon Jan  4 10:00:00 2021\nSubject: a\n\n"
    (tmp_path / "in").mkdir()
    (tmp_path / "in/box.mbox").write_text("".join(envelope + "word\n" * size for size in sizes))
    for source in ("in", "in/box.mbox"):
        said = nextmove.load(model).predictions(tmp_path / source)
        assert said["id"].to_list() == [f"box.mbox#{number}" for number in range(1, 7)]
        assert said["error"].str.contains("over the limit").to_list() == [None, True] * 3


def test_a_model_file_that_expands_is_refused(tmp_path, refusal):
    zip_bomb(tmp_path / "bomb.nextmove")
    (tmp_path / "rows.csv").write_text("text\nhello\n")
    assert "expands to over 500 times" in refusal(tmp_path, "predict", "rows.csv", "--model", "bomb.nextmove")


def test_images_are_refused_from_their_headers(tmp_path, refusal):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 15_000, 10_001, 8, 2, 0, 0, 0))
    for name in "ab":
        (tmp_path / "images" / name).mkdir(parents=True)
        (tmp_path / "images" / name / "1.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    assert "over the limit of 150 million pixels" in refusal(tmp_path, "run", "images")


def test_cells_that_are_only_formatted_take_no_room(tmp_path):
    far_corner(tmp_path / "bold.xlsx", None)
    assert len(read_training(tmp_path / "bold.xlsx")) == 2


def test_an_empty_cell_may_have_an_end_tag():
    assert FILLED_CELL.findall(b'<c r="A1"><v>1</v></c><c r="B1" s="1"></c><c r="C1" s="1"/>') == [
        (b"A", b"1")
    ]


def test_only_a_sheet_that_is_read_must_fit(tmp_path):
    far_corner(path := tmp_path / "notes.xlsx", apart=True)
    assert len(read_training(path)) == 2
    with pytest.raises(InputError, match="Sheet 'notes & sums' of"):
        read_training(path, ReadOptions(sheet="notes & sums"))


def test_a_folder_stops_being_read_when_it_cannot_fit(tmp_path, monkeypatch):
    monkeypatch.setenv(memory.SETTING, "0.00001")
    with pytest.raises(InputError, match="The first 60 files would take"):
        read_training(write_shapes(tmp_path))


def test_a_pipe_stops_being_read_when_it_cannot_fit(monkeypatch):
    monkeypatch.setenv(memory.SETTING, "0.0001")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"x,label\n" + b"1,a\n" * 100_000)))
    with pytest.raises(InputError, match="Reading standard input at once"):
        read_training("-")


def test_rows_to_measure_must_fit_but_rows_to_score_need_not(tmp_path, monkeypatch):
    labelled(20_000, 1000)(path := tmp_path / "rows.csv")
    schema = read_training(path).schema
    monkeypatch.setenv(memory.SETTING, "0.1")
    with pytest.raises(InputError, match="Measuring 20,000 rows of 1,000 classes"):
        read_labelled(path, schema)
    assert sum(map(len, stream_inputs(path, schema))) == 20_000


def test_a_million_rows_fit_in_three_gigabytes(monkeypatch):
    monkeypatch.setenv(memory.SETTING, "3")
    table = read_training({**{name: [1, 2] for name in NAMES[:30]}, "label": ["a", "b"]})
    texts = read_training(messages(2).with_columns(label=pl.Series(["a", "b"])))
    for data in (table, texts):
        data = replace(data, frame=data.frame.sample(1_000_000, with_replacement=True, seed=0))
        check_training(data)
        with monkeypatch.context() as patch, pytest.raises(InputError, match="1,000,000 rows"):
            patch.setenv(memory.SETTING, "0.5")
            check_training(data)


def test_the_caps_of_a_control_group_and_its_parents_are_found(tmp_path):
    (groups := tmp_path / "groups").write_text("4:memory:/old\n1:cpu:/\n0::/system.slice/a.service\n")
    found = {str(file.relative_to(tmp_path)) for file in memory._cap_files(groups, tmp_path)}
    assert found == {
        *(f"memory/{group}memory.limit_in_bytes" for group in ("", "old/")),
        *(f"{group}memory.max" for group in ("", "system.slice/", "system.slice/a.service/")),
    }


def test_a_misspelt_memory_setting_is_named(monkeypatch):
    monkeypatch.setenv(memory.SETTING, "8GB")
    with pytest.raises(InputError, match="Give a number of gigabytes"):
        memory.memory_bytes()


def test_running_out_of_memory_is_a_message(cli, monkeypatch):
    monkeypatch.setattr("nextmove.loop.inputs.read_training", lambda *_: bytearray(1 << 60))
    done = cli("run", "rows.csv")
    assert done.code == 2
    assert "Out of memory" in done.err


def with_reader(code, tmp_path):
    """`run` in 0.5 GB, with `code` in place of reading the data."""
    script = (
        "import mmap, sys, time, nextmove.loop.inputs as inputs\n"
        f"def read(*_):\n {code}; time.sleep(1); sys.exit(0)\n"
        "inputs.read_training = read\n"
        "from nextmove.cli import main; main()"
    )
    settings = os.environ | {memory.SETTING: "0.5"}
    return run(
        [sys.executable, "-c", script, "run", "a.csv"],
        cwd=tmp_path,
        env=settings,
        capture_output=True,
        timeout=60,
    )


on_linux = pytest.mark.skipif(not memory.EVERY_PAGE.exists(), reason="Only Linux is watched.")


@on_linux
def test_a_command_that_outgrows_memory_is_stopped_with_the_cause(tmp_path):
    done = with_reader("held = b'x' * (500 << 20)", tmp_path)
    assert done.returncode == 2
    assert b"than the 0.5 GB that NEXTMOVE_MEMORY_GB allows. Give fewer rows" in done.stderr


@on_linux
@pytest.mark.parametrize(("flag", "gigabytes"), [("-d", 1), ("-v", 2)])
def test_a_ulimit_is_the_memory_and_a_command_stuck_at_it_is_stopped(flag, gigabytes):
    script = (
        "import contextlib, mmap, os, time; from nextmove.base import memory\n"
        "print(memory.memory_bytes(), flush=True)\n"
        "memory.watch(lambda words: (os.write(1, words.encode()), os._exit(2)))\n"
        "time.sleep(0.2); held = [mmap.mmap(-1, 1 << 20, mmap.MAP_PRIVATE)]\n"
        "with contextlib.suppress(OSError):\n"
        " while True: held.append(mmap.mmap(-1, 2 << 20, mmap.MAP_PRIVATE))\n"
        "held[0].close(); time.sleep(10)"
    )
    capped = ["bash", "-c", f'ulimit {flag} {gigabytes << 20}; exec "$@"', "-", sys.executable, "-c", script]
    done = run(capped, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (
        2,
        f"{gigabytes << 30}\nthe {gigabytes}.0 GB that ulimit allows",
    )


@on_linux
def test_memory_that_the_system_can_take_back_stops_nothing(tmp_path):
    # As polars' allocator leaves what it has freed.
    freed = "own := mmap.mmap(-1, 1 << 26, mmap.MAP_PRIVATE), own.write(b'x' * len(own))"
    assert (
        with_reader(
            f"held = [({freed}, own.madvise(mmap.MADV_FREE)) for _ in range(10)]", tmp_path
        ).returncode
        == 0
    )


@on_linux
def test_the_workers_of_a_stopped_command_end_too(tmp_path):
    # They hold its output open, so it would never be read to the end.
    start = (
        "from nextmove.base.workers import shared_out; results = shared_out(abs, range(99), 2); next(results)"
    )
    assert with_reader(f"{start}; held = b'x' * (500 << 20)", tmp_path).returncode == 2


@pytest.mark.parametrize("setting", ["0.01", "16G"])
def test_the_setting_never_makes_filter_bounce_a_message(model, setting):
    command = [sys.executable, "-m", "nextmove", "filter", "--model", model]
    done = run(
        command, input=b"Subject: a\n\nb", env=os.environ | {memory.SETTING: setting}, capture_output=True
    )
    assert done.returncode in (0, 75)
