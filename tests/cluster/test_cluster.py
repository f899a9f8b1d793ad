"""The oracle is the same command on this machine's threads."""

import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path

import polars as pl
import pytest
from samples import messages, noise_texts, patients, tickets
from servers import NEXTMOVE, message, until
from sklearn.linear_model import LogisticRegression

import nextmove
from nextmove.base import progress
from nextmove.base.workers import cluster_at
from nextmove.recipe.recipe import Linear, Recipe

WORDS_ALONE = Recipe(features=("words",), learners=(Linear(0.4),))


def word_order(count=400):
    """Only pairs of words tell the classes apart."""
    ends = ["dog bites man", "man bites dog"] * (count // 2)
    texts = [f"{text} {end}" for text, end in zip(noise_texts(count, words=4), ends, strict=True)]
    return pl.DataFrame({"text": texts, "label": ["dull", "news"] * (count // 2)})


def figures(result):
    fields = result.to_dict() | {"run": None, "report": None}
    return fields | {"moves": [move | {"command": None} for move in fields["moves"]]}


def assert_alike(here, there):
    assert there.held_out.equals(here.held_out) and figures(there) == figures(here)


def assert_both_worked(farm, least=1):
    assert min(map(len, farm.events("ran"))) >= least


@contextmanager
def no_fitting_here():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nextmove.learners.ensemble.learn_weighting", None)
        patch.setattr("nextmove.learners.ensemble.learn_binning", None)
        yield


@pytest.mark.parametrize(("frame", "kills"), [(messages(), False), (patients(), False), (tickets(), True)])
def test_a_run_is_the_same(farm, frame, kills):
    frame.write_csv("train.csv")
    here = nextmove.run("train.csv", workspace="here")
    with no_fitting_here(), farm.losing_a_worker(after=3) if kills else nullcontext():
        there = nextmove.run("train.csv", workspace=Path("there").resolve(), cluster=farm.address)
    assert_alike(here, there)
    assert there.model.predictions(frame).equals(here.model.predictions(frame))
    assert_both_worked(farm, 4)
    names = [sorted(path.name for path in Path(own).rglob("*.npz")) for own in ("here", "there")]
    assert names[0] == names[1] != []
    until(lambda: farm.tasks() == 0)


def test_data_reaches_each_worker_once(farm):
    frame = messages(600).with_columns(text=pl.col("text") + " markedrow")
    nextmove.run(frame, workspace=None, cluster=farm.address)
    assert_both_worked(farm, 5)
    for received, ran in zip(farm.events("received"), farm.events("ran"), strict=True):
        assert sum(event["marked"] for event in received) == 1
        assert not any(event["marked"] for event in ran)
        assert set(Counter(event["digest"] for event in received).values()) == {1}


def test_try_apply_and_improve_are_the_same(farm, cli):
    word_order().write_csv("train.csv")
    for workspace in ("here", "there"):
        nextmove.run("train.csv", recipe=WORDS_ALONE, workspace=workspace)

    def printed(*command):
        fields = cli(*command, "--run", 1, "--json").json
        return fields | {"report": None, "moves": [move | {"command": None} for move in fields["moves"]]}

    for command in (["try", "pairs", "stemming"], ["apply", "pairs"]):
        here = printed(*command, "-w", "here")
        with no_fitting_here():
            assert printed(*command, "-w", "there", "--cluster", farm.address) == here
    here = nextmove.improve(600, offline=True, workspace="here", run=1)
    with no_fitting_here(), farm.losing_a_worker(after=0):
        there = nextmove.improve(600, offline=True, workspace="there", run=1, cluster=farm.address)
    assert there.held_out.equals(here.held_out) and there.metric.value > 0.99
    assert there.model.parts.recipe == here.model.parts.recipe
    assert_both_worked(farm, 3)


def test_predictions_are_the_same(farm, cli, monkeypatch):
    nextmove.run(tickets(), learner="linear")
    tickets(3000, 1).write_csv("new.csv")
    monkeypatch.setattr("nextmove.model.model.ROWS_A_TASK", 250)
    here = cli("predict", "new.csv", "--explain")
    monkeypatch.setattr("nextmove.model.model.extract_known", None)
    with farm.losing_a_worker(after=1):
        there = cli("predict", "new.csv", "--explain", "--cluster", farm.address)
    assert there == here and len(there.out.splitlines()) == 3001
    assert_both_worked(farm, 2)


def test_files_are_read_here_and_parsed_there(farm, monkeypatch):
    model = nextmove.run(messages(), recipe=WORDS_ALONE).model
    (folder := Path("mail").resolve()).mkdir()
    for number, text in enumerate(messages(40, 1)["text"]):
        (folder / f"{number}.eml").write_bytes(message(text))
    (folder / "gone.eml").symlink_to("nowhere")
    here = model.predictions(folder)
    monkeypatch.setattr("nextmove.data.documents.BATCH_MESSAGES", 5)
    monkeypatch.setattr("nextmove.data.documents._to_cells", None)
    assert nextmove.predict(folder, "there.parquet", cluster=farm.address).unreadable == 1
    assert pl.read_parquet("there.parquet").equals(here)
    assert_both_worked(farm)


def test_an_own_estimator_is_sent_along_and_its_refusal_comes_back(farm):
    frame = patients().select("dose", "label")
    options = {"estimator": LogisticRegression(), "workspace": None}
    assert_alike(nextmove.run(frame, **options), nextmove.run(frame, **options, cluster=farm.address))
    with pytest.raises(nextmove.InputError, match="Your estimator failed"):
        nextmove.run(patients(), **options, cluster=farm.address)


def test_progress_arrives_while_a_task_still_runs(farm):
    steps = []
    with cluster_at(farm.address) as cluster:
        advance = cluster.relayed(steps.append)
        task = cluster.submit(lambda: (advance(7), time.sleep(1.5)))
        assert until(lambda: steps) == [7] and not task.done()
        task.result()


def test_the_training_bar_moves(farm):
    class Counting(progress.Display):
        @contextmanager
        def stage(self, title, total):
            yield lambda steps: moves.update([title])

    moves = Counter()
    with progress.showing(Counting()):
        nextmove.run(messages(), recipe=WORDS_ALONE, workspace=None, cluster=farm.address)
    assert moves["Training"] > 20


def test_waiting_work_is_dropped_on_leaving(farm):
    with cluster_at(farm.address) as cluster:
        for _ in range(40):
            cluster.submit(lambda: time.sleep(1))
        until(lambda: all(farm.events("ran")))
    until(lambda: farm.tasks() == 0)
    assert sum(map(len, farm.events("ran"))) < 30


def test_an_interruption_ends_the_command_and_its_tasks(farm):
    tickets(3000).write_csv("train.csv")
    command = [*NEXTMOVE, "run", "train.csv", "--cluster", farm.address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        until(lambda: any(farm.events("ran")))
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == 130 and "Traceback" not in errors and not nextmove.runs()
    until(lambda: farm.tasks() == 0)


def refusal(cli, address):
    """The data is never reached."""
    finished = cli("run", "absent.csv", "--cluster", address)
    assert finished.code == 2 and not finished.out
    return finished.err


def test_a_missing_extra_or_scheduler_is_refused(cli, monkeypatch):
    monkeypatch.setattr("nextmove.base.cluster.PATIENCE", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{deaf.getsockname()[1]}", "127.0.0.1", "odd://127.0.0.1:1", ""):
            assert "Cannot reach a Dask scheduler" in refusal(cli, address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[dask]"' in refusal(cli, "127.0.0.1")


def test_unfit_workers_and_a_lost_scheduler_are_named(cli, empty_farm, monkeypatch):
    farm = empty_farm
    monkeypatch.setattr("nextmove.base.cluster.PATIENCE", 2)
    assert f"Start one with `dask worker {farm.address}`" in refusal(cli, farm.address)
    farm.staff(1)
    farm.client.run(exec, "import sys; sys.modules['nextmove'] = None")
    assert "cannot import nextmove" in refusal(cli, farm.address)
    farm.client.run(exec, "import sys; del sys.modules['nextmove']")
    with cluster_at(farm.address) as cluster:
        farm.client.run(
            exec, "from nextmove.base import cluster as c; c.version = str; c.release.cache_clear()"
        )
        assert "Install the same nextmove" in refusal(cli, farm.address)
        with pytest.raises(nextmove.InputError, match=r"The worker .* has nextmove"):
            cluster.submit(lambda: 1).result()
        farm.scheduler.kill()
        with pytest.raises(nextmove.InputError, match="Lost the scheduler"):
            cluster.submit(lambda: 1).result()
