"""Promotions, crashes and the log, on servers that keep running."""

import http.client
import json
import os
import signal
import socket
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import polars as pl
import pytest
from samples import messages, patients
from servers import SPAM, serving, until

import nextmove
from nextmove.loop.monitor import monitor
from nextmove.loop.promote import promote
from nextmove.loop.rollback import rollback
from nextmove.serving.settings import Settings
from nextmove.workspace.feedback import all_lessons
from nextmove.workspace.workspace import Workspace


@pytest.fixture
def ward(tmp_path):
    nextmove.run(patients(1000), workspace=tmp_path / "w", learner="linear")
    promote(workspace=tmp_path / "w")
    return tmp_path / "w"


@pytest.mark.parametrize("workers", [1, 2])
def test_promotions_under_load_fail_no_request(tmp_path, workers):
    place = {"workspace": tmp_path / "w"}
    runs = [nextmove.run(messages(seed=seed), learner="linear", **place) for seed in (0, 1)]
    expected = {run.number: run.model.predict_proba(["a jackpot"])[0, 1] for run in runs}
    promote(run=1, **place)
    answers, stop = Counter(), threading.Event()

    def over_http():
        with server.connection() as connection:
            while not stop.is_set():
                connection.request("POST", "/predict", json.dumps({"rows": [{"text": "a jackpot"}]}))
                reply = json.load(connection.getresponse())
                assert reply["predictions"][0]["probabilities"]["spam"] == expected[reply["run"]]
                answers[reply["run"]] += 1

    def over_spamd():
        while not stop.is_set():
            assert b"Spam: True" in server.spamd("CHECK", SPAM)

    with (
        serving("-w", tmp_path / "w", "--spamd-port", 0, "--workers", workers) as server,
        ThreadPoolExecutor(6) as pool,
    ):
        clients = [pool.submit(client) for client in [over_http, over_http, over_spamd] * 2]
        try:
            for run in (2, 1, 2, 1):
                promote(run=2, force=True, **place) if run == 2 else rollback(**place)
                before = answers[run]
                until(lambda: server.metric("live_run") == workers * run and answers[run] > before + 20)  # noqa: B023
            # A model that was damaged after its promotion must not replace one that works.
            (runs[1].folder / "model.nextmove").write_bytes(b"damaged")
            (tmp_path / "w/next").write_text('{"runs": [1, 2]}')
            (tmp_path / "w/next").replace(tmp_path / "w/live.json")
            until(lambda: "still serving run 1" in server.errors())
        finally:
            stop.set()
        assert [client.result() for client in clients] == [None] * 6
        assert server.metric("rows_total") >= answers.total()
        assert server.spamd("TELL", SPAM, "Message-class: spam", "Set: local").startswith(b"SPAMD/1.0 77 ")
        children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
        if workers > 1 and children.exists():
            rollback(**place)
            os.kill(int(children.read_text().split()[-1]), signal.SIGKILL)
            until(lambda: server.errors().count("Starting another"))
            assert server.ask("/health")[0] == 200
    assert server.process.returncode == 0


def test_a_stopping_server_answers_what_it_has_begun_and_its_log_feeds_monitor(ward, tmp_path):
    rows = patients(300, seed=3).drop("label").with_columns(pl.col("dose") + 1.5, ward=pl.lit("secret annex"))
    body = json.dumps({"rows": rows.to_dicts()}).encode()
    with serving("-w", ward) as server, socket.create_connection(("127.0.0.1", server.port)) as slow:
        slow.sendall(b"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % len(body))
        assert server.ask("/predict", {"rows": rows.drop("height").head(30).to_dicts()})[0] == 400
        server.process.terminate()
        slow.sendall(body)
        assert slow.makefile("rb").read().startswith(b"HTTP/1.1 200")
    logged, batch = monitor(workspace=ward).to_dict(), monitor(rows, workspace=ward).to_dict()
    assert (logged["rows"], logged["unreadable"], logged["labels"]) == (300, 30, batch["labels"])
    found = [[(one["kind"], one["column"], one["after"]) for one in own["alarms"]] for own in (logged, batch)]
    assert [one for one in found[0] if one[0] != "schema"] == found[1] != []
    assert ("schema", "height", 30 / 330) in found[0]
    assert b"annex" not in (ward / "served/notes.sqlite").read_bytes()
    with pytest.raises(nextmove.InputError, match="--log-inputs"):
        monitor(workspace=ward, sample=5, output=tmp_path / "sample.csv")


def test_logged_inputs_can_be_sampled_and_a_broken_log_stops_nothing(ward, tmp_path):
    rows = patients(50, seed=4).drop("label")
    with serving("-w", ward, "--log-inputs") as server:
        chances = server.chances({"rows": rows.to_dicts()}, "sick")

        def scores():
            with suppress(sqlite3.Error), closing(sqlite3.connect(ward / "served/notes.sqlite")) as log:
                return log.execute("SELECT label, probability FROM scores").fetchall()

        assert [own if label == "sick" else 1 - own for label, own in until(scores)] == pytest.approx(chances)
        monitor(workspace=ward, sample=20, output=tmp_path / "sample.csv")
        sample = pl.read_csv(tmp_path / "sample.csv")
        assert len(sample) == sample["label"].null_count() == 20
        assert set(sample.select(rows.columns).rows()) <= set(rows.rows())
        (ward / "served/notes.sqlite").write_bytes(b"not a database" * 100)
        assert server.chances({"rows": rows.to_dicts()}, "sick") == chances
        until(lambda: server.metric("unlogged_rows_total") == 50)
        assert "the log cannot be written" in server.errors()


def test_a_killed_server_has_kept_all_the_feedback_that_it_acknowledged(ward):
    acknowledged = []

    def teach(first):
        with suppress(OSError, ValueError, http.client.HTTPException):
            for dose in range(first, 10**6, 4):
                row = {"dose": dose, "ward": "east", "height": None}
                if server.ask("/feedback", {"rows": [row], "labels": ["sick"]})[0] == 200:
                    acknowledged.append(dose)

    with serving("-w", ward, "--feedback") as server, ThreadPoolExecutor(4) as pool:
        clients = pool.map(teach, range(4))
        try:
            until(lambda: len(acknowledged) > 30)
        finally:
            server.process.kill()
        list(clients)
    assert {json.loads(lesson.row)["dose"] for lesson in all_lessons(Workspace(ward))} >= set(acknowledged)


def test_no_days_of_log_empties_it_and_cannot_keep_inputs(ward):
    path = ward / "served/notes.sqlite"
    with serving("-w", ward, "--log-inputs") as server:
        server.chances({"rows": [{"dose": 1, "ward": "annex", "height": None}]}, "sick")
    assert b"annex" in path.read_bytes()
    with serving("-w", ward, "--log-days", 0), closing(sqlite3.connect(path)) as log:
        assert log.execute("SELECT 1 FROM hours UNION SELECT 1 FROM scores").fetchall() == []
    assert b"annex" not in path.read_bytes()
    with pytest.raises(nextmove.InputError, match="--log-inputs"):
        Settings(log_days=0, log_inputs=True).check()
