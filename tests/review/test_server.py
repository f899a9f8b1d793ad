"""The guards of the review server, and what survives its death."""

import json
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import pytest
from pages import reviewing
from samples import patients

import nextmove
from nextmove.loop.noted import notes
from nextmove.review.sitting import open_desk


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    patients().write_csv(folder / "train.csv")
    nextmove.run(folder / "train.csv", learner="linear", workspace=folder / "w")
    return folder / "w"


@pytest.fixture(scope="module")
def server(workspace):
    with reviewing(workspace) as running:
        yield running


def ask(server, path, body=None, **headers):
    address = urlsplit(server.url)
    headers = {"X-Token": address.fragment} | {name.replace("_", "-"): own for name, own in headers.items()}
    with closing(HTTPConnection(address.netloc)) as connection:
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def tag(name, place=0):
    return {"place": place, "act": "tag", "value": name, "tab": "tab"}


def saved_tags(workspace):
    return {name for line in notes(workspace)["categories"] for name in line.split("; ")}


def test_it_listens_on_the_loopback_address_alone(workspace, monkeypatch):
    from nextmove.review.sitting import serve

    bound = []
    monkeypatch.setattr("uvicorn.Server.run", lambda _, sockets: bound.append(sockets[0].getsockname()[0]))
    serve(open_desk(workspace=workspace), 0, lambda _: None)
    assert bound == ["127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(nextmove.InputError, match="--port"):
        serve(open_desk(workspace=workspace), taken.getsockname()[1], lambda _: None)


@pytest.mark.parametrize(
    "headers",
    [
        {"X_Token": ""},
        {"X_Token": "wröng"},
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_sites_request_reads_nothing_and_changes_nothing(server, workspace, headers):
    for path in ("/api/about", "/api/state", "/api/cards/0", "/api/tally", "/api/export"):
        assert (ask(server, path)[0], ask(server, path, **headers)[0]) == (200, 403)
    assert ask(server, "/api/change", tag("forged"), **headers)[0] == 403
    assert ask(server, "/api/undo", {"tab": "tab"}, **headers)[0] == 403
    assert "forged" not in saved_tags(workspace)


def test_the_open_page_holds_no_token_and_may_not_be_framed(server):
    status, page, headers = ask(server, "/", X_Token="")
    assert status == 200 and urlsplit(server.url).fragment not in page
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("{", "JSON object"),
        ("[]", "JSON object"),
        ("[" * 5000, "JSON object"),
        (tag("\ud800"), "JSON object"),
        (tag("x" * 70_000), "at most"),
        (tag(" "), "1 to 60"),
        (tag(5), "value"),
        (tag("odd", -1), "no row"),
        (tag("odd", 10**30), "no row"),
        (tag("sik") | {"act": "label"}, "Did you mean 'sick'"),
        (tag("sick") | {"act": "answer"}, "not 'answer'"),
    ],
    ids=range(11),
)
def test_a_bad_change_is_refused_with_its_cause(server, body, words):
    status, answer, _ = ask(server, "/api/change", body)
    assert status == 400 and words in json.loads(answer)["error"]


def test_two_writers_on_one_row_lose_nothing(server, workspace):
    desk, names = open_desk(workspace=workspace), [f"both {number}" for number in range(40)]

    def write(number):
        if number % 2:
            return desk.change(**tag(names[number], 5))
        return ask(server, "/api/change", tag(names[number], 5))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(40)))
    for state in (desk.state(), json.loads(ask(server, "/api/state")[1])):
        assert sorted(state["cards"][5]["tags"]) == sorted(names)


def test_a_kill_among_writes_loses_no_tag_that_was_acknowledged(workspace):
    acknowledged, enough = [], threading.Event()

    def write(doomed, writer):
        with suppress(OSError, HTTPException):
            for number in range(1000):
                if ask(doomed, "/api/change", tag(name := f"{writer}-{number}", number % 20))[0] == 200:
                    acknowledged.append(name)
                if len(acknowledged) >= 60:
                    enough.set()

    with reviewing(workspace) as doomed, ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, doomed, writer) for writer in range(4)]
        assert enough.wait(60) and not any(writer.done() for writer in writers)
        doomed.kill()
    assert set(acknowledged) <= saved_tags(workspace)
    with closing(sqlite3.connect(workspace / "notes.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
