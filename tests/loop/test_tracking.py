"""On a real SQLite store, read back with MLflow's own client."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import messages, patients, tickets
from sklearn.linear_model import LogisticRegression

import nextmove


@pytest.fixture(scope="module")
def mlflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/new/mlflow.db")
        patch.chdir(folder)
        import mlflow

        yield mlflow


@pytest.fixture
def logged(mlflow, cli, request, monkeypatch):
    """The runs of this test's own experiment, oldest first."""
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name := request.node.name)
    return lambda: mlflow.search_runs(experiment_names=[name], output_format="list", order_by=["start_time"])


def artifact(mlflow, run, name):
    return Path(mlflow.artifacts.download_artifacts(run_id=run.info.run_id, artifact_path=name))


def test_figures_parameters_report_and_model_are_logged(mlflow, logged, cli):
    patients(1500).write_csv("patients.csv")
    for name in ("pyproject.toml", "uv.lock"):
        Path(name).write_text("# private")
    printed = cli("run", "patients.csv", "--learner", "linear", "--seed", 3, "--mlflow", "--json").json
    (run,) = logged()
    figures, parameters = run.data.metrics, run.data.params
    assert (run.info.status, run.info.run_name) == ("FINISHED", "patients.csv run 1")
    assert figures["metric"] == figures["f1"] == printed["metric"]["value"]
    assert figures["recall_low"] == printed["recall"]["low"]
    assert figures["test_precision"] == printed["test"]["precision"]["value"]
    assert figures["threshold"] == printed["threshold"]["value"]
    assert parameters.items() >= {"seed": "3", "rows": "1500", "positive": "sick", "metric": "f1"}.items()
    assert "linear" in parameters["recipe.learners"]
    for name in ("report.html", "recipe.toml"):
        assert artifact(mlflow, run, name).read_bytes() == Path("nextmove-work/runs/1", name).read_bytes()

    uri = f"runs:/{run.info.run_id}/model"
    files = {path.name for path in Path(mlflow.artifacts.download_artifacts(uri)).rglob("*.*")}
    assert files == {"model.nextmove", "conda.yaml", "python_env.yaml", "requirements.txt"}
    patients(50, 1).write_csv("new.csv")
    cli("predict", "new.csv", "-o", "labels.csv")
    scored, written = mlflow.pyfunc.load_model(uri).predict(pd.read_csv("new.csv")), pd.read_csv("labels.csv")
    assert list(scored["label"]) == list(written["label"])
    np.testing.assert_allclose(scored["p_sick"], written["p_sick"], atol=1e-6)


def test_every_command_that_makes_a_run_logs_it(mlflow, logged, cli):
    messages().write_csv("train.csv")
    cli("run", "train.csv")
    cli("learn", "train.csv")
    commands = [["apply", "stemming"], ["threshold", "--threshold", 0.3], ["retrain"]]
    for command in [*commands, ["improve", "--offline", "--budget", 600]]:
        assert cli(*command, "--mlflow", "--json").json["run"] == int(logged()[-1].data.tags["nextmove.run"])
    assert [run.data.params["parent"] for run in logged()] == ["1", "2", "3", "4"]
    assert logged()[0].data.params["applied"] == '["stemming"]'
    assert logged()[1].data.metrics["threshold"] == 0.3
    model = mlflow.pyfunc.load_model(f"runs:/{logged()[0].info.run_id}/model")
    assert list(model.predict(["jackpot", "bake"])["label"]) == ["spam", "ham"]
    assert len(model.predict("train.csv")) == 1


@pytest.mark.parametrize("workspace", [None, "work"])
def test_rows_stay_out_of_the_report_on_request(mlflow, logged, workspace):
    frame = tickets()
    for examples in (True, False):
        nextmove.run(frame, learner="linear", examples=examples, workspace=workspace, mlflow=True)
        page = artifact(mlflow, logged()[-1], "report.html").read_text()
        assert any(text[:30] in page for text in frame["text"]) == examples
    assert all(run.info.status == "FINISHED" for run in logged())


def test_an_own_estimator_is_logged_under_the_callers_run(mlflow, logged):
    with mlflow.start_run() as outer:
        frame = patients().select("dose", "label")
        result = nextmove.run(frame, estimator=LogisticRegression(), workspace=None, mlflow=True)
        assert mlflow.active_run() is outer
    _, inner = logged()
    assert inner.data.tags["mlflow.parentRunId"] == outer.info.run_id
    assert (inner.info.status, inner.data.metrics["f1"]) == ("FINISHED", result.metric.value)


def test_a_failure_to_log_keeps_the_run(mlflow, logged, cli):
    Path("blocked").touch()
    mlflow.create_experiment(os.environ["MLFLOW_EXPERIMENT_NAME"], Path("blocked/below").absolute().as_uri())
    messages().write_csv("train.csv")
    finished = cli("run", "train.csv", "--mlflow", "--json")
    assert finished.json["run"] == 1 and "logging to MLflow failed" in finished.err
    assert [run.info.status for run in logged()] == ["FAILED"]
    assert cli("export", "kept.nextmove").code == 0


def test_a_bad_store_or_a_missing_extra_is_refused_before_the_data_is_read(mlflow, logged, cli, monkeypatch):
    def refusal():
        finished = cli("run", "absent.csv", "--mlflow")
        assert finished.code == 2 and not finished.out and "secret" not in finished.err
        return finished.err

    mlflow.delete_experiment(mlflow.create_experiment(os.environ["MLFLOW_EXPERIMENT_NAME"]))
    assert "was deleted" in refusal()
    Path("notes.txt").write_text("not a database, " * 20)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        for uri in (server, "odd://store?password=secret", "sqlite:///notes.txt", f"sqlite:///{Path.cwd()}"):
            monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
            assert "Cannot use the MLflow store" in refusal()
    monkeypatch.setitem(sys.modules, "mlflow", None)
    assert 'pip install ".[mlflow]"' in refusal()


WITHOUT_A_NETWORK = """
import sys
tried = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        tried.append(arguments)
        raise OSError("no network")
sys.addaudithook(refuse)
import nextmove
nextmove.run("train.csv", learner="linear", mlflow=True)
from mlflow.telemetry import get_telemetry_client
assert get_telemetry_client() is None and not tried, tried
"""


def test_telemetry_is_off_and_the_store_is_local_by_default(tmp_path):
    messages().write_csv(tmp_path / "train.csv")
    # MLflow switches its telemetry off by itself where the environment shows a test or a CI job.
    bare = {
        name: os.environ[name] for name in ("PATH", "PYTHONPATH", "NUMBA_CACHE_DIR") if name in os.environ
    }
    finished = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_NETWORK], cwd=tmp_path, env=bare, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    assert not finished.stdout and (tmp_path / "mlflow.db").exists()
    assert len(list((tmp_path / "mlruns").rglob("model.nextmove"))) == 1
