"""`retrain`: a candidate from a run's data plus the feedback. It goes live only through `promote`."""

from dataclasses import replace
from pathlib import Path

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.data.read import Source
from nextmove.loop.bench import reopened
from nextmove.loop.concluding import concluded
from nextmove.loop.inputs import Inputs
from nextmove.loop.run_result import Run
from nextmove.loop.teaching import with_feedback
from nextmove.loop.tracking import tracker
from nextmove.workspace.live import live_run
from nextmove.workspace.workspace import Workspace


def retrain(
    *,
    data: Source | None = None,
    recent: int | None = None,
    jobs: int | None = None,
    mlflow: bool = False,
    workspace: Location = DEFAULT_WORKSPACE,
    run: int | None = None,
) -> Run:
    """With the recipe, goal and options of the promoted run, else of the latest, or of run number `run`.

    `recent` keeps only that many of the latest rows, for when old rows have become wrong.
    """
    if recent is not None and recent < 1:
        raise InputError(f"--recent is {recent}. Give a number of rows, or leave it out to use all.")
    store = Workspace(Path(workspace))
    parent = (live_run(store) if run is None else None) or store.run(run)
    ignored = parent.summary()["reading"]["ignore"]

    def amend(inputs: Inputs) -> Inputs:
        return with_feedback(inputs, store, ignored, recent)

    logged = tracker(mlflow)
    with reopened(workspace, parent.number, data, jobs, amend) as (bench, method):
        lineage = bench.lineage | {"feedback": {"recent": recent}}
        return logged(concluded(replace(bench, lineage=lineage), method, advise=False))
