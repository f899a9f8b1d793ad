import base64
import io
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from PIL import Image
from samples import tickets
from servers import exchange, serving

import nextmove
from nextmove.data.received import Receiver
from nextmove.serving.served import Served
from nextmove.serving.settings import Settings

INFER = "/v2/models/nextmove/infer"
ROWS = tickets(40, seed=5).drop("label").with_columns(pl.col("opened").cast(pl.String)).to_dicts()
ROW = ROWS[0]


def tensors(rows, shape=lambda count: [count], data=lambda values: values):
    return [
        {
            "name": name,
            "datatype": "FP64" if name == "amount" else "BYTES",
            "shape": shape(len(rows)),
            "data": data([row[name] for row in rows]),
        }
        for name in rows[0]
    ]


def test_requests_that_are_batched_together_get_the_librarys_scores(table, table_server):
    def alone(row):
        return table_server.chances({"rows": [row]}, "team 1")[0]

    expected = table[1].predict_proba(ROWS)[:, 1].tolist()
    batches = table_server.metric("batches_total")
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(alone, ROWS * 5)) == expected * 5
    assert table_server.metric("batches_total") - batches < 200
    assert table_server.chances({"rows": ROWS * 10}, "team 1") == expected * 10
    assert table_server.ask("/predict", {"rows": []}) == (200, {"predictions": [], "run": 1})


def test_no_request_changes_how_its_neighbour_is_read(table):
    served = Served(table[1], 1, Settings())
    changes = [
        *({"amount": value} for value in ("1.234", "1,5", 1.234, 2, None, "many", True, 10**400)),
        *({"opened": value} for value in ("01/02/2026", "25/02/2026", "2026-13-45", "2026-02-01T10:00:00Z")),
        *({"channel": value} for value in (7, "WEB ", None, ["a"], "\ud800")),
    ]
    rows = [ROW | change for change in changes] + [{"text": "no other column"}, {**ROW, "\ud800": 1}]
    requests = [served.receiver.rows([row]) for row in rows]
    together = served.answer(requests).answers
    assert list(map(repr, together)) == [repr(served.answer([one]).answers[0]) for one in requests]
    readable = [at for at, answer in enumerate(together) if not isinstance(answer, Exception)]
    assert 10 < len(readable) < len(rows)
    for at in readable:
        assert together[at].probabilities == table[1].predict_proba([rows[at]]).tolist()


def test_a_new_category_is_scored_and_noted(table_server):
    (answer,) = table_server.ask("/predict", {"rows": [ROW | {"channel": "pigeon"}]})[1]["predictions"]
    assert answer["label"].startswith("team") and "pigeon" in answer["note"]


@pytest.mark.parametrize(
    "inputs",
    [
        tensors(ROWS),
        tensors(ROWS, lambda count: [count, 1]),
        tensors(ROWS, lambda count: [count, 1], lambda values: [[value] for value in values]),
        [{"name": "x", "datatype": "BYTES", "shape": [40, 4], "data": [list(row.values()) for row in ROWS]}],
    ],
)
def test_every_shape_of_tensor_gives_the_same_scores(table, table_server, inputs):
    assert any(row["amount"] is None for row in ROWS)
    status, reply = table_server.ask(INFER, {"id": "a7", "inputs": inputs})
    assert (status, reply["id"], reply["model_name"], reply["model_version"]) == (200, "a7", "nextmove", "1")
    labels, chances = reply["outputs"]
    assert labels["data"] == table[1].predict(ROWS).tolist()
    assert np.array_equal(np.reshape(chances["data"], chances["shape"]), table[1].predict_proba(ROWS))


def test_health_metadata_and_chosen_outputs(table_server):
    ask = table_server.ask
    for path in ("/health", "/v2/health/live", "/v2/health/ready"):
        assert ask(path) == (200, {"live": True, "ready": True})
    assert ask("/v2") == ask("/v2/") and ask("/v2")[1]["extensions"] == []
    assert [one["name"] for one in ask("/v2/models/nextmove/versions/1")[1]["inputs"]] == list(ROW)
    assert ask("/v2/models/nextmove/ready") == (200, {"name": "nextmove", "ready": True})
    for path in ("/v2/models/other", "/v2/models/nextmove/versions/2/ready", "/nowhere"):
        assert ask(path)[0] == 404 and list(ask(path)[1]) == ["error"]
    reply = ask(INFER, {"inputs": tensors([ROW]), "outputs": [{"name": "probabilities"}]})[1]
    assert [one["name"] for one in reply["outputs"]] == ["probabilities"] and "id" not in reply


def test_the_openapi_document_has_the_models_columns_and_only_paths_that_answer(table_server):
    paths = table_server.ask("/openapi.json")[1]["paths"]
    body = paths["/predict"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert body["properties"]["rows"]["items"]["required"] == list(ROW)
    for path in (path for path, methods in paths.items() if "get" in methods):
        assert table_server.ask(path.format(name="nextmove", version=1))[0] == 200


def test_metrics_count_what_happened(table_server):
    names = ("rows_total", 'requests_total{interface="http",outcome="refused"}')
    before = list(map(table_server.metric, names))
    table_server.ask("/predict", {"rows": ROWS})
    table_server.ask("/predict", "{")
    assert list(map(table_server.metric, names)) == [before[0] + 40, before[1] + 1]
    lines = table_server.ask("/metrics")[1].splitlines()
    buckets = [float(line.split()[1]) for line in lines if "_bucket" in line]
    assert buckets == sorted(buckets) and f"nextmove_request_seconds_count {buckets[-1]:.0f}" in lines


ONE = tensors([ROW])


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "words"),
    [
        ("/predict", "", {}, 400, "not JSON"),
        ("/predict", b"\xff\xfe\x00", {}, 400, "not JSON"),
        ("/predict", "[" * 200_000, {}, 400, "not JSON"),
        ("/predict", "[]", {}, 400, "JSON object"),
        ("/predict", {"rows": "/etc/passwd"}, {}, 400, "list of objects"),
        ("/predict", {"rows": [{}]}, {}, 400, "list of objects"),
        ("/predict", {"rows": [{"text": "x"}]}, {}, 400, "'amount'"),
        ("/predict", {"rows": [ROW, {"text": "x"}]}, {}, 400, "row 2 lacks 'amount'"),
        ("/predict", {"rows": [ROW, ROW | {"amount": "many"}]}, {}, 400, "row 2: 'many'"),
        ("/predict", {"rows": [{"a": 1}] * 10_001}, {}, 413, "10,000"),
        ("/predict", {"rows": [dict.fromkeys(range(2000))]}, {}, 400, "2,000 keys"),
        ("/predict", b"x" * 1_000_001, {}, 413, "1,000,000 bytes"),
        ("/predict", [b"x" * 600_000] * 2, {}, 413, "1,000,000 bytes"),
        ("/predict", "Subject: x\n\ny", {"content_type": "message/rfc822"}, 400, "needs a table"),
        ("/predict", "x", {"content_type": "image/png"}, 400, "bare image"),
        ("/predict", "x", {"content_type": "text/plain; charset=none"}, 400, "charset"),
        ("/predict", "x", {"content_type": "text/xml"}, 415, "application/json"),
        ("/predict", {"rows": [ROW]}, {"content_encoding": "gzip"}, 415, "Compressed"),
        ("/predict", {"rows": [ROW]}, {"origin": "https://example.com"}, 403, "web page"),
        ("/predict", None, {}, 405, "Not Allowed"),
        ("/feedback", {"rows": [ROW], "labels": ["team 0"]}, {}, 403, "--feedback"),
        (INFER, {}, {}, 400, "inputs"),
        (INFER, {"inputs": [3]}, {}, 400, "datatype"),
        (INFER, {"inputs": ONE * 2}, {}, 400, "one name"),
        (INFER, {"inputs": ONE, "id": 3}, {}, 400, "id"),
        (INFER, {"inputs": ONE, "outputs": [{"name": "lable"}]}, {}, 400, "'label'"),
        (INFER, {"inputs": [ONE[0] | {"shape": [3]}]}, {}, 400, "does not fit"),
        (INFER, {"inputs": [ONE[0] | {"shape": [10**12]}]}, {}, 413, "at most"),
        (INFER, {"inputs": [ONE[0] | {"shape": [-1, -1]}]}, {}, 400, "shape"),
        (INFER, {"inputs": [ONE[0] | {"datatype": "STRING"}]}, {}, 400, "BYTES"),
        (INFER, {"inputs": [*ONE[:3], tensors(ROWS)[3]]}, {}, 400, "differ in length"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_request_is_told_why_and_the_server_goes_on(table_server, path, body, headers, status, words):
    answer = table_server.ask(path, body, **headers)
    assert answer[0] == status and words in answer[1]["error"]
    assert table_server.ask("/predict", {"rows": [ROW]})[0] == 200


def test_garbled_and_stalled_connections_are_cut_off_while_others_are_served(table_server):
    head = b"POST /predict HTTP/1.1\r\nHost: x\r\n"
    sent = {
        b"\x00\x01 nonsense\r\n\r\n": b"400",
        head + b"Content-Length: -1\r\n\r\n": b"400",
        head + b"X: " + b"y" * 40_000: b"431",
        b"": b"408",
        head: b"408",
        head + b"Content-Length: 50\r\n\r\n{": b"408",
        head + b"Content-Length: 99999999999\r\n\r\n": b"413",
    }
    with ThreadPoolExecutor(len(sent)) as pool:
        replies = pool.map(lambda data: exchange(table_server.port, data, finish=False), sent)
        assert table_server.ask("/predict", {"rows": [ROW]})[0] == 200
        assert [reply.split()[1] for reply in replies] == list(sent.values())


def test_a_connection_that_was_refused_or_is_idle_can_be_used_again(table_server):
    with (
        table_server.connection() as connection,
        socket.create_connection(("127.0.0.1", table_server.port)) as clock,
    ):
        for body, status in (("x" * 1_100_000, 413), (json.dumps({"rows": [ROW]}), 200)) * 2:
            connection.request("POST", "/predict", body)
            reply = connection.getresponse()
            assert reply.status == status and reply.read()
            if status == 200:
                clock.recv(1000)  # it is cut off once the time for a request has passed


def png(shade, seed):
    pixels = np.clip(np.random.default_rng(seed).normal(shade, 30, (12, 12)), 0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_images_go_in_as_bytes_and_no_request_opens_a_file(tmp_path):
    for at in range(40):
        (folder := tmp_path / "images" / ("dark", "light")[at % 2]).mkdir(parents=True, exist_ok=True)
        (folder / f"{at}.png").write_bytes(png(70 + 110 * (at % 2), at))
    model = nextmove.run(tmp_path / "images", workspace=None, learner="linear").model
    model.save(tmp_path / "model")
    path, token = str(tmp_path / "images/dark/0.png"), "a token that is long enough"
    expected, content = model.predict_proba(path)[:, 0].tolist(), png(70, 0)
    with serving("--model", "model", cwd=tmp_path, env=os.environ | {"NEXTMOVE_TOKEN": token}) as server:
        key = {"authorization": f"Bearer {token}"}
        assert server.chances(content, "dark", content_type="image/png", **key) == expected
        assert (
            server.chances({"rows": [{"image": base64.b64encode(content).decode()}]}, "dark", **key)
            == expected
        )
        for row in (
            {"image": path},
            {"path": path},
            {"any": path},
            {"image": base64.b64encode(path.encode()).decode()},
        ):
            assert server.ask("/predict", {"rows": [row]}, **key)[0] == 400
        for kind in ("text/plain", "image/png", "application/octet-stream"):
            assert server.ask("/predict", path, content_type=kind, **key)[0] == 400
        assert server.ask("/predict", content[:60], content_type="image/png", **key)[0] == 400
        assert [server.ask(path)[0] for path in ("/metrics", "/v2", "/health")] == [401, 401, 200]
        assert server.ask("/metrics", authorization="Bearer é" + token)[0] == 401
    assert not (tmp_path / "nextmove-work").exists()
    receiver = Receiver(model.parts.schema)
    assert "no such file" in receiver.read([receiver.rows([{"path": path}])]).errors[0]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--spamd-port", 0, "--spamd-host", "0.0.0.0"], "--allow"),
        (["--spamd-port", 0, "--allow", "everyone"], "10.0.0.0/24"),
        (["--spamd-port", 0], "cannot score mail"),
        (["--port", 70000], "65,535"),
        (["--workers", 0], "--workers"),
        (["--token-file", "short"], "16 characters"),
        (["-w", "elsewhere"], "nextmove promote"),
    ],
)
def test_an_unsafe_or_impossible_server_does_not_start(cli, table, tmp_path, monkeypatch, flags, words):
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")
    (tmp_path / "short").write_text("abc\n")
    finished = cli("serve", "-w", table[0], *flags)
    assert finished.code == 2 and words in finished.err


def test_a_port_in_use_is_named(cli, table, table_server, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")
    finished = cli("serve", "-w", table[0], "--port", table_server.port)
    assert finished.code == 2 and f"port {table_server.port}" in finished.err


def test_each_row_is_read_by_its_own_keys(table, mail):
    shouted = {name.upper(): value for name, value in ROWS[1].items()}
    letters = [{"text": "jackpot"}, {"Subject": "jackpot", "body": "hello"}, {"words": "hello"}]
    for model, rows in ((table[1], [ROW, shouted, ROWS[2] | {"other": 1}]), (mail[1], letters)):
        served = Served(model, 1, Settings())
        (answer,) = served.answer([served.receiver.rows(rows)]).answers
        assert answer.probabilities == [model.predict_proba([row])[0].tolist() for row in rows]


@pytest.mark.parametrize(("size", "status"), [(32_000, b"200"), (33_000, b"431"), (100_000, b"431")])
def test_headers_that_arrive_whole_are_limited_too(table_server, size, status):
    request = b"GET /health HTTP/1.1\r\nHost: x\r\nX: " + b"y" * size + b"\r\n\r\n"
    with socket.create_connection(("127.0.0.1", table_server.port), 20) as connection:
        connection.sendall(request)
        assert connection.recv(100).split()[1] == status


@pytest.mark.parametrize(("classes", "rows"), [(200, 10_000), (400, 5000)])
def test_requests_shrink_only_beyond_200_classes(classes, rows):
    data = {"x": np.arange(classes * 5) // 5, "label": [f"c{at // 5}" for at in range(classes * 5)]}
    model = nextmove.run(data | {"y": np.arange(classes * 5) % 5}, learner="linear", workspace=None).model
    assert Served(model, None, Settings()).most_rows == rows
