"""A real scheduler and real workers, each a process of its own, on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client
from servers import until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SETTINGS = {
    # So that Dask has every chance to drop a copy of the data between two tasks.
    "DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__INTERVAL": "50ms",
    "OPENBLAS_NUM_THREADS": "1",
}


class Farm:
    def __init__(self, folder, stack):
        self.folder, self._stack, self.workers = folder, stack, []
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        file = folder / "scheduler.json"
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def _start(self, module, *flags):
        command = [sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK, *flags]
        errors = self._stack.enter_context((self.folder / "errors.txt").open("a"))
        process = subprocess.Popen(command, cwd=self.folder, env=os.environ | SETTINGS, stderr=errors)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def staff(self, count):
        self.workers = [one for one in self.workers if one.poll() is None]
        flags = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--local-directory", "."]
        flags += ["--preload", str(Path(__file__).with_name("witness.py"))]
        while len(self.workers) < count:
            self.workers.append(self._start("dask_worker", self.address, *flags))
        until(lambda: len(self.client.nthreads()) == count)
        self._seen = {one.pid: len(self._log(one)) for one in self.workers}

    def _log(self, worker):
        return (self.folder / f"{worker.pid}.log").read_text().splitlines()

    def events(self, kind):
        """Each worker's, since `staff`."""
        logs = [map(json.loads, self._log(one)[self._seen[one.pid] :]) for one in self.workers]
        return [[event for event in log if event["event"] == kind] for log in logs]

    def tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    @contextmanager
    def losing_a_worker(self, after):
        """It is killed on starting a task, when it has been given `after` others."""
        (self.folder / f"{self.workers[0].pid}.fuse").write_text(str(after))
        yield
        assert self.workers[0].wait(10) == -signal.SIGKILL


@pytest.fixture(scope="module")
def _farm(tmp_path_factory):
    with ExitStack() as stack:
        yield Farm(tmp_path_factory.mktemp("farm"), stack)


@pytest.fixture
def farm(_farm, cli, tmp_path, monkeypatch):
    """Two workers. They must open none of the caller's files."""
    (own := tmp_path / "callers-own").mkdir()
    monkeypatch.chdir(own)
    _farm.staff(2)
    yield _farm
    assert _farm.events("opened") == [[], []]


@pytest.fixture
def empty_farm(tmp_path_factory):
    with ExitStack() as stack:
        yield Farm(tmp_path_factory.mktemp("empty"), stack)
