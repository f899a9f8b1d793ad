"""Requests a second beside MLServer, messages a second through spamd, and `filter` from cold.

    python benchmarks/serving.py [http] [mail] [--mlserver PYTHON]

It needs wrk. PYTHON is that of an environment with mlserver and mlserver-sklearn.
"""

import argparse
import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
import uvloop
from sets import open_set, print_header, print_row

import nextmove
from nextmove.loop.promote import promote

CONNECTIONS, SECONDS = 32, 6
NEXTMOVE = [sys.executable, "-m", "nextmove"]
WRK = """
local bodies, at = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    bodies[#bodies + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, line)
  end
end
function request() at = at % #bodies + 1; return bodies[at] end
function done(run, latency)
  local e = run.errors
  print(run.requests / run.duration * 1e6, latency:percentile(50), latency:percentile(99),
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""
FIT = """
import sys, joblib, pandas
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
rows = pandas.read_csv(sys.argv[1])
model = LogisticRegression() if sys.argv[2] == "linear" else HistGradientBoostingClassifier()
joblib.dump(model.fit(rows.drop(columns="label").to_numpy(), rows["label"] == "up"), "model.joblib")
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def running(command: list, port: int, **more) -> Iterator[int]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **more) as process:
        try:
            while process.poll() is None:
                with suppress(OSError):
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/v2/models/nextmove/ready").close()
                    break
                time.sleep(0.2)
            yield process.pid
        finally:
            process.terminate()


def load(name: str, port: int, path: str, bodies: list[dict], folder: Path) -> None:
    (folder / "load.lua").write_text(WRK)
    (folder / "bodies").write_text("\n".join(map(json.dumps, bodies)))
    for seconds in (1, SECONDS):
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", folder / "load.lua"]
        said = subprocess.check_output([*command, f"http://127.0.0.1:{port}{path}", "--", folder / "bodies"])
    rate, median, slow, failed = map(float, said.splitlines()[-1].split())
    print_row(name, f"{rate:,.0f}", f"{median / 1000:.1f}", f"{slow / 1000:.1f}", int(failed))


def ours(name: str, folder: Path, **more) -> Path:
    workspace = Path(tempfile.mkdtemp(dir=folder))
    nextmove.run(open_set(name).side("train"), workspace=workspace, **more)
    promote(workspace=workspace, force=True)
    return workspace


def rows_of(name: str) -> pl.DataFrame:
    return pl.read_csv(open_set(name).side("test"), infer_schema_length=None).drop("label").head(1000)


def http(mlserver: str | None, folder: Path) -> None:
    """Both servers get the same tensors. Ours logs and counts as usual; MLServer does neither."""
    print_header("One worker, one row a request", "Requests a second", "Median, ms", "p99, ms", "Failed")
    rows, infer = rows_of("electricity"), "/v2/models/nextmove/infer"
    tensors = [
        {"inputs": [{"name": "x", "shape": [1, rows.width], "datatype": "FP64", "data": row}]}
        for row in rows.rows()
    ]
    for learner in ("linear", "boosting"):
        workspace, port = ours("electricity", folder, learner=learner), free_port()
        with running([*NEXTMOVE, "serve", "-w", workspace, "--port", port], port):
            load(f"nextmove, electricity, {learner}", port, infer, tensors, folder)
        if mlserver:
            subprocess.run(
                [mlserver, "-c", FIT, open_set("electricity").side("train"), learner], cwd=folder, check=True
            )
            for batching in ({}, {"max_batch_size": CONNECTIONS, "max_batch_time": 0.002}):
                with _mlserver(mlserver, folder, batching, port := free_port()):
                    how = ", adaptive batching" * bool(batching)
                    load(f"MLServer, electricity, {learner}{how}", port, infer, tensors, folder)
    for name in ("adult", "sms"):
        workspace, port = ours(name, folder), free_port()
        with running([*NEXTMOVE, "serve", "-w", workspace, "--port", port], port):
            bodies = [{"rows": [row]} for row in rows_of(name).to_dicts()]
            load(f"nextmove, {name}, default model, /predict", port, "/predict", bodies, folder)


def _mlserver(python: str, folder: Path, batching: dict, port: int):
    """Scoring in its own process, which on few cores is its faster way."""
    server = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "parallel_workers": 0}
    (folder / "settings.json").write_text(json.dumps(server | {"debug": False, "metrics_endpoint": None}))
    model = {"name": "nextmove", "implementation": "mlserver_sklearn.SKLearnModel", **batching}
    (folder / "model-settings.json").write_text(json.dumps(model | {"parameters": {"uri": "./model.joblib"}}))
    command = [Path(python).with_name("mlserver"), "start", "."]
    return running(command, port, cwd=folder, env=os.environ | {"OMP_NUM_THREADS": "1"})


async def _spamd_load(port: int, messages: list[bytes]) -> list[float]:
    waits, end = [], time.perf_counter() + SECONDS

    async def client(at: int) -> None:
        while (start := time.perf_counter()) < end:
            message, at = messages[at % len(messages)], at + CONNECTIONS
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%s" % (len(message), message))
            assert b"X-Spam-Status" in await reader.read()
            writer.close()
            waits.append(time.perf_counter() - start)

    await asyncio.gather(*map(client, range(CONNECTIONS)))
    return waits


def _processor_seconds(process: int) -> float:
    """Unlike the clock, this says much the same on a busy machine."""
    fields = Path(f"/proc/{process}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def mail(folder: Path) -> None:
    paths = sorted(open_set("spamassassin").side("test").glob("*/*"))
    workspace, port, spamd = ours("spamassassin", folder), free_port(), free_port()
    with running(
        [*NEXTMOVE, "serve", "-w", workspace, "--port", port, "--spamd-port", spamd], port
    ) as server:
        before = _processor_seconds(server)
        waits = uvloop.run(_spamd_load(spamd, [path.read_bytes() for path in paths]))
        used = _processor_seconds(server) - before
    print_header("Mail", "Figure")
    print_row(f"spamd, PROCESS, {CONNECTIONS} connections", f"{len(waits) / SECONDS:,.0f} messages a second")
    print_row("the same, by the server's processor time", f"{len(waits) / used:,.0f} messages a second")
    seconds, before = [], sum(os.times()[2:4])
    for path in paths[:: len(paths) // 10]:
        start, command = time.perf_counter(), [*NEXTMOVE, "filter", "-w", workspace]
        subprocess.run(command, input=path.read_bytes(), stdout=subprocess.DEVNULL, check=True)
        seconds.append(time.perf_counter() - start)
    print_row("`filter`, a new process", f"{statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    print_row("the same, in processor time", f"{(sum(os.times()[2:4]) - before) / len(seconds):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--mlserver", metavar="PYTHON")
    parser.add_argument("parts", nargs="*", default=["http", "mail"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "http" in arguments.parts:
            http(arguments.mlserver, Path(scratch))
        if "mail" in arguments.parts:
            mail(Path(scratch))
