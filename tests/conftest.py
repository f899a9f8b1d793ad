import json
import os
import tempfile
from dataclasses import dataclass

import pytest
from hypothesis import settings

from nextmove.cli import invoke

# No test downloads a model, or finds one that this machine happens to have.
_NO_MODELS = tempfile.TemporaryDirectory()
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": _NO_MODELS.name, "OMP_WAIT_POLICY": "PASSIVE"}

# No deadline, because the first call of a kernel compiles it.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs a command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            invoke([str(argument) for argument in arguments])
        return Finished(stop.value.code, *capfd.readouterr())

    return call


@pytest.fixture(autouse=True, scope="module")
def moves_only_where_they_are_tested(request):
    """Measuring them takes most of a small run's time."""
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name not in ("moves", "cli", "manual", "networks"):
            patch.setattr("nextmove.loop.advising.LEAST_ALLOWANCE", 0)
            patch.setattr("nextmove.loop.advising.ALLOWED_FITS", 0)
        yield
