import gzip
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import messages, patients

import nextmove
from nextmove.model.model import Model


@pytest.fixture
def trained(cli):
    patients().write_csv("train.csv")
    patients(100, seed=1).write_csv("new.csv")
    return cli("run", "train.csv", "--json").json


def snapshot(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def in_new_process(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True, **options)


def test_json_has_the_promised_fields(cli):
    patients(1500).with_columns(label=pl.when(pl.int_range(pl.len()) >= 7).then("label")).write_csv(
        "train.csv"
    )
    result = cli("run", "train.csv", "--json").json
    assert (result["rows"], result["unlabelled"], result["classes"]) == (1493, 7, ["sick", "well"])
    assert (result["positive"], result["metric"]["name"], result["findings"]) == ("sick", "f1", [])
    for figures in (result, result["test"]):
        for name in ("metric", "precision", "recall"):
            assert 0 < figures[name]["low"] < figures[name]["value"] < figures[name]["high"] < 1
    assert result["threshold"]["met"] and 0.2 < result["threshold"]["value"] < 0.6
    assert len(result["curve"]) == 6


def test_the_details_fit_80_columns_and_name_choices_with_their_flags(cli):
    patients(1500).write_csv("train.csv")
    text = cli("run", "train.csv", "--details").out
    assert max(map(len, text.splitlines())) <= 80
    for phrase in ("looking for: sick", "always saying “well”", "said sick", "Learning curve", "sealed test"):
        assert phrase in text
    for flag in ("--label", "--positive", "--seed", "--test", "--recipe", "--learner", "--threshold"):
        assert flag in text


def test_every_interface_follows_the_stored_threshold(cli, trained):
    assert cli("run", "train.csv", "--threshold", "0.05", "--json").json["threshold"]["value"] == 0.05
    assert "run 2" in cli("predict", "new.csv", "-o", "out.csv").err
    table = pl.read_csv("out.csv")
    assert table.columns[:4] == ["id", "label", "p_sick", "p_well"]
    assert table["id"].to_list() == list(range(1, 101))
    assert (table["label"] == "sick").equals(table["p_sick"] >= 0.05)
    flagged = (table["label"] == "sick").sum()
    assert np.sum(cli("evaluate", "new.csv", "--json").json["confusion"], axis=0)[0] == flagged
    cli("export", "m.nextmove")
    assert nextmove.load("m.nextmove").predict("new.csv").tolist() == table["label"].to_list()
    assert cli("predict", "new.csv", "-o", "out.csv", "--run", 1, "--json").json["labels"]["sick"] < flagged


def test_an_exported_model_scores_the_same_in_a_new_process_with_the_data_gone(cli, trained, tmp_path):
    expected, rows = cli("predict", "new.csv").out, Path("new.csv").read_text()
    (tmp_path / "elsewhere").mkdir()
    cli("export", "elsewhere/m")
    shutil.rmtree("nextmove-work")
    Path("train.csv").unlink()
    assert (
        in_new_process("-m", "nextmove", "predict", "-", "--model", "m", input=rows, cwd="elsewhere").stdout
        == expected
    )


def test_formulas_are_escaped_in_csv_and_exact_elsewhere(cli):
    labels = {"spam": "=cmd()", "ham": "-1"}
    messages().with_columns(pl.col("label").replace(labels)).write_csv("train.csv")
    ids = ["@SUM(A1)", "-2.5", "+x", "007"]
    messages(4).with_columns(id=pl.Series(ids)).write_csv("new.csv")
    cli("run", "train.csv")
    for name in ("o.csv", "o.csv.gz", "o.parquet", "o.jsonl"):
        assert cli("predict", "new.csv", "-o", name).code == 0
    escaped = pl.read_csv("o.csv", infer_schema=False)
    assert escaped["id"].to_list() == ["'@SUM(A1)", "-2.5", "'+x", "007"]
    assert escaped["label"].to_list() == ["'=cmd()", "-1", "-1", "-1"]
    assert gzip.decompress(Path("o.csv.gz").read_bytes()) == Path("o.csv").read_bytes()
    for exact in (pl.read_parquet("o.parquet"), pl.read_ndjson("o.jsonl")):
        assert (exact["id"].to_list(), exact["label"][0]) == (ids, "=cmd()")


def test_control_characters_in_a_label_do_not_reach_the_terminal(cli):
    messages().with_columns(pl.col("label").replace("spam", "[red]\x1b[2J")).write_csv("train.csv")
    text = cli("run", "train.csv").out
    assert "\x1b" not in text and "[red]\\x1b[2J" in text


def test_a_mail_folder_runs_from_inside_and_an_unreadable_file_keeps_its_line(cli):
    for number, (text, label) in enumerate(messages(60).rows()):
        Path(label).mkdir(exist_ok=True)
        Path(label, f"{number:02}.eml").write_text(f"From: a@example.com\nSubject: hello\n\n{text}\n")
    for _ in range(2):
        assert cli("run", ".", "--json").json["classes"] == ["ham", "spam"]
    Path("spam/01.eml").symlink_to("nowhere")
    table = pl.read_csv(cli("predict", "spam").out.encode()).head(3)
    assert table.select("id", "label").rows() == [("00.eml", "spam"), ("01.eml", None), ("04.eml", "spam")]
    assert table["error"].is_not_null().to_list() == [False, True, False]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run one-class.csv", "only one class"),
        ("run empty.csv", "is empty"),
        ("run absent.csv", "absent.csv"),
        ("run train.csv --label lable", "Did you mean 'label'"),
        ("run train.csv --ignore hieght", "Did you mean 'height'"),
        ("run train.csv --positive sik", "Did you mean 'sick'"),
        ("run train.csv --metric auc", "Choose from 'f1'"),
        ("run train.csv --learner bosting", "Did you mean 'boosting'"),
        ("run train.csv --learner naive-bayes", "no text features"),
        ("run train.csv --threshold 1.5", "from 0 to 1"),
        ("run train.csv --threshold nan", "from 0 to 1"),
        ("run train.csv --jobs 0", "1 or more"),
        ("run train.csv --seed -1", "whole number"),
        ("run train.csv --type dose", "COL=KIND"),
        ("run train.csv --test one-class.csv --test-share 0.2", "Give one of them"),
        ("run train.csv --test empty.csv", "is empty"),
        ("run train.csv --recipe bad.toml", "cost is -1. Give a number"),
        ("run train.csv --recipe train.csv", "not TOML"),
        ("run train.csv -w .", "not a workspace"),
        ("run train.csv -w newer", "Upgrade nextmove"),
        ("predict new.csv -o new.csv", "is an input"),
        ("predict new.csv -o ./train.csv", "is an input"),
        ("predict new.csv -o nextmove-work/runs/1/model.nextmove", "part of a workspace"),
        ("predict new.csv -o absent/out.csv", "no folder"),
        ("predict empty.csv -o one-class.csv", "is empty"),
        ("predict new.csv --json", "-o FILE"),
        ("predict new.csv --run 9", "no run 9"),
        ("predict new.csv -w absent", "Start with `nextmove run DATA`"),
        ("predict new.csv --model train.csv", "not a nextmove model"),
        ("evaluate new.csv --model absent", "no model file"),
        ("export new.csv", "is not a model"),
        ("predict new.csv -o nextmove-work/runs/99", "part of a workspace"),
        ("predict new.csv --model nextmove-work/runs/1/model.nextmove -o train.csv", "is an input"),
        ("export -", "written to a file"),
        ("run train.csv --min-recall 0.9 --max-fpr 0.1", "conflicting goals"),
        ("run train.csv --cost-fp 1 --cost-fn 5 --threshold 0.3", "conflicting goals"),
        ("run train.csv --cost-fp 1", "go together"),
        ("run train.csv --cost-fp -1 --cost-fn 5", "above 0"),
        ("run train.csv --min-recall 90", "between 0 and 1"),
        ("run train.csv --min-recall 1", "promise perfection"),
        ("run train.csv --confidence 0.9", "belongs to a promise"),
        ("run train.csv --max-fpr 0.1 --confidence 95", "from 0.5"),
        ("run train.csv --prevalence 0", "between 0 and 1"),
        ("run train.csv --label ward --min-recall 0.9", "needs two classes"),
        ("threshold --min-precision 1.2", "between 0 and 1"),
        ("threshold --positive sik", "Did you mean 'sick'"),
        ("audit train.csv", "--score COL"),
        ("audit train.csv --score dse", "Did you mean 'dose'"),
        ("audit train.csv --score ward", "is not a number"),
        ("audit train.csv --predicted ward", "Spell the classes alike"),
        ("audit train.csv --predicted ward --min-recall 0.9", "has no scores"),
        ("audit train.csv --label ward --score dose", "needs two classes"),
        ("demo spma", "Did you mean 'spam'"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_changes_nothing(cli, trained, arguments, words):
    patients().filter(label="well").write_csv("one-class.csv")
    Path("empty.csv").touch()
    Path("bad.toml").write_text('[[learners]]\nkind = "linear"\ncost = -1\n')
    Path("newer").mkdir()
    Path("newer/nextmove-workspace.json").write_text('{"format": 99}')
    before = snapshot()
    finished = cli(*arguments.split())
    assert (finished.code, finished.out) == (2, "")
    assert words in finished.err
    assert snapshot() == before


def test_a_refused_first_run_makes_no_workspace(cli):
    pl.concat([messages(2)] * 5).write_csv("train.csv")
    assert cli("run", "train.csv").code == 2
    assert not Path("nextmove-work").exists()


def test_the_workspace_is_private_and_ignored_by_git(trained):
    assert Path("nextmove-work").stat().st_mode & 0o777 == 0o700
    assert Path("nextmove-work/.gitignore").read_text() == "*\n"


def test_a_run_that_fails_while_storing_leaves_no_trace(cli, trained, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Model, "save", full_disk)
    finished = cli("run", "train.csv")
    assert finished.code == 2 and "No space left" in finished.err
    assert [path.name for path in Path("nextmove-work/runs").iterdir()] == ["1"]


def test_runs_at_once_each_get_a_number(tmp_path):
    def run(seed):
        return nextmove.run(messages(40), seed=seed, workspace=tmp_path / "w").number

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(run, range(4))) == [1, 2, 3, 4]


def test_runs_lists_history_even_where_one_run_is_damaged(cli, trained):
    cli("run", "new.csv", "--metric", "accuracy")
    first, second = cli("runs", "--json").json["runs"]
    assert (first["run"], first["metric"], second["rows"]) == (1, trained["metric"], 100)
    Path("nextmove-work/runs/1/run.json").write_text("{")
    lines = cli("runs").out.splitlines()
    assert "damaged" in lines[1] and "accuracy" in lines[2]


def test_demo_shows_every_command_and_says_what_is_generated(cli):
    finished = cli("demo")
    assert finished.code == 0
    for phrase in ("Real data", "Generated mail", "because", "validated on later rows"):
        assert phrase in finished.out
    for command in ("run", "threshold", "audit", "predict", "evaluate", "export", "runs"):
        assert f"$ nextmove {command}" in finished.out


def test_demo_leaves_the_users_latest_run_the_latest(cli, trained):
    assert cli("demo", "disease", "--json").json["disease"]["positive"] == "malignant"
    assert len(cli("runs", "--json").json["runs"]) == 1


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], ["numpy", "polars", "rich", "numba"]),
        (["run", "train.csv"], ["sklearn", "pandas", "torch"]),
    ],
)
def test_commands_import_only_what_they_need(trained, arguments, heavy):
    script = (
        "import atexit, json, sys; from nextmove.cli import main; "
        "atexit.register(lambda: print(json.dumps(list(sys.modules)), file=sys.stderr)); main()"
    )
    loaded = json.loads(in_new_process("-c", script, *arguments).stderr.splitlines()[-1])
    assert "typer" in loaded and not set(heavy) & set(loaded)


def test_predict_says_what_the_reader_decided_and_spares_a_model(cli, trained):
    Path("comma.csv").write_text("dose;ward;height\n1,5;east;170,5\n-2,25;west\n")
    notices = cli("predict", "comma.csv").err
    assert "read 'dose' as decimal-comma" in notices and "missing values" in notices
    cli("export", "m.nextmove")
    assert "is a model" in cli("predict", "new.csv", "-o", "m.nextmove").err


def test_a_tab_separated_txt_is_not_scored_as_one_text(cli):
    messages().write_csv("train.csv")
    Path("new.txt").write_text("message\tid\nhello there\t1\n")
    cli("run", "train.csv")
    assert "lacks the column 'text'" in cli("predict", "new.txt").err


def test_add_can_be_repeated(cli, trained):
    patients(50, seed=2).write_csv("more.csv")
    assert cli("run", "train.csv", "--add", "new.csv", "--add", "more.csv", "--json").json["rows"] == 550
