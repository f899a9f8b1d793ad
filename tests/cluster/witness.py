"""Preloaded by each test worker. It writes down what the worker receives, runs and opens."""

import hashlib
import json
import os
import pickle
import signal
import sys
from pathlib import Path

from distributed import WorkerPlugin

MARK = b"markedrow"


class Witness(WorkerPlugin):
    def setup(self, worker):
        self.worker, self.log = worker, Path(f"{os.getpid()}.log").open("a", buffering=1)  # noqa: SIM115
        sys.addaudithook(self.audit)

    def write(self, **fields):
        self.log.write(json.dumps(fields) + "\n")

    def audit(self, event, arguments):
        if event == "open" and "callers-own" in str(arguments[0]):
            self.write(event="opened", path=str(arguments[0]))

    def transition(self, key, start, finish, **_):
        if finish == "memory" and str(key).startswith("nextmove_hold"):
            content = pickle.dumps(self.worker.data[key])
            self.write(event="received", digest=hashlib.md5(content).hexdigest(), marked=MARK in content)
        if finish == "executing" and str(key).startswith("nextmove_perform"):
            self.write(event="ran", marked=MARK in pickle.dumps(self.worker.state.tasks[key].run_spec))
            if (fuse := Path(f"{os.getpid()}.fuse")).exists():
                if left := int(fuse.read_text()):
                    fuse.write_text(str(left - 1))
                else:
                    os.kill(os.getpid(), signal.SIGKILL)


async def dask_setup(worker):
    await worker.plugin_add(plugin=Witness(), name="witness")
