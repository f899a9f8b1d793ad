"""`--mlflow`: copy a finished run to an MLflow store."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nextmove.base import progress
from nextmove.base.errors import InputError, lacking_extra
from nextmove.base.workers import environment
from nextmove.loop.run_result import Run
from nextmove.recipe.forms import to_toml
from nextmove.report.tracked import figures_of, parameters_of
from nextmove.workspace.reports import REPORT, title_of, write_page
from nextmove.workspace.workspace import MODEL, RECIPE, SUMMARY

USUAL_EXPERIMENT = "nextmove"
DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
# Unless the user has set them.
SETTINGS = {
    # It would wait minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    # It would upload the current folder's pyproject.toml and lock file, and the names of secrets.
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_RECORD_ENV_VARS_IN_MODEL_LOGGING": "false",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}
FIRST_CONTACT = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "10"}  # seconds


def tracker(wanted: bool, unstored: dict[str, Any] | None = None) -> Callable[[Run], Run]:
    """Refuses a bad store now. The function that it gives logs a run and hands it back, come what may.

    `unstored` stands in for what a workspace would add to the run's summary.
    """
    if not wanted:
        return lambda run: run
    if not all(map(find_spec, ("mlflow", "pandas"))):
        raise lacking_extra("--mlflow", "mlflow")
    with _mlflow(SETTINGS | FIRST_CONTACT) as mlflow:
        try:
            _reach_database(mlflow.get_tracking_uri())
            return partial(_logged, _experiment(mlflow), unstored or {})
        # Each kind of store has errors of its own.
        except Exception as error:
            raise InputError(
                f"Cannot use the MLflow store {_shown(mlflow.get_tracking_uri())} ({_shown(error)}). Check "
                "MLFLOW_TRACKING_URI (such as sqlite:///mlflow.db) and MLFLOW_EXPERIMENT_NAME."
            ) from error


@contextmanager
def _mlflow(defaults: dict[str, str]) -> Iterator[Any]:
    # For good, since it reports from threads of its own.
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    settings = {name: os.environ.get(name, value) for name, value in defaults.items()}
    with environment(settings), redirect_stdout(sys.stderr):
        import mlflow
        import mlflow.telemetry

        # The caller may have imported it before, with telemetry on.
        mlflow.telemetry.set_telemetry_client()
        yield mlflow


def _reach_database(uri: str) -> None:
    """MLflow would try again for minutes."""
    if re.split("[+:]", uri)[0] in DATABASES:
        from sqlalchemy import NullPool, create_engine

        engine = create_engine(uri, poolclass=NullPool)
        if engine.name == "sqlite" and engine.url.database:
            Path(engine.url.database).parent.mkdir(parents=True, exist_ok=True)
        engine.connect().close()


def _experiment(mlflow: Any) -> str:
    client, name = mlflow.MlflowClient(), os.environ.get("MLFLOW_EXPERIMENT_NAME")
    if active := mlflow.active_run():
        number = active.info.experiment_id
    # `mlflow.set_experiment` sets this variable too.
    elif name or not (number := os.environ.get("MLFLOW_EXPERIMENT_ID")):
        found = client.get_experiment_by_name(name := name or USUAL_EXPERIMENT)
        number = found.experiment_id if found else client.create_experiment(name)
    if (found := client.get_experiment(number)).lifecycle_stage != "active":
        raise InputError(f"the experiment {found.name!r} was deleted")
    return str(number)


def _logged(experiment: str, unstored: dict[str, Any], run: Run) -> Run:
    try:
        with _mlflow(SETTINGS) as mlflow, TemporaryDirectory() as spare, progress.stage("Logging to MLflow"):
            if run.folder:
                folder, summary = run.folder, json.loads((run.folder / SUMMARY).read_bytes())
            else:
                folder, summary = Path(spare), run.to_dict() | unstored
                _write_files(run, folder, summary.get("examples", True))
            name = _log(mlflow, experiment, run.number, summary, folder)
            progress.notice(f"Logged to MLflow as run {name} in {_shown(mlflow.get_tracking_uri())}.")
    except Exception as error:
        progress.notice(f"Warning: logging to MLflow failed ({_shown(error)}). The run itself is whole.")
    return run


def _write_files(run: Run, folder: Path, examples: bool) -> None:
    write_page(folder / REPORT, run.to_html(examples=examples))
    if run.model:
        run.model.save(folder / MODEL)
        (folder / RECIPE).write_text(to_toml(run.model.parts.recipe), "utf-8")


def _log(mlflow: Any, experiment: str, number: int | None, summary: dict[str, Any], folder: Path) -> str:
    title = title_of(summary["inputs"].get("data")) or USUAL_EXPERIMENT
    tags = {"version": version("nextmove"), "run": number, "verdict": summary.get("verdict")}
    with mlflow.start_run(
        experiment_id=experiment,
        run_name=f"{title} run {number}" if number else title,
        nested=mlflow.active_run() is not None,
        tags={f"nextmove.{name}": str(value) for name, value in tags.items() if value},
    ) as logged:
        mlflow.log_params(parameters_of(summary))
        mlflow.log_metrics(figures_of(summary))
        mlflow.log_artifact(str(folder / REPORT))
        if (folder / MODEL).exists():
            mlflow.log_artifact(str(folder / RECIPE))
            # nextmove is not named as a requirement, since MLflow would look for it on PyPI.
            mlflow.pyfunc.log_model(
                name="model",
                loader_module="nextmove.model.pyfunc",
                data_path=str(folder / MODEL),
                pip_requirements=[],
            )
    return str(logged.info.run_id)


def _shown(cause: object) -> str:
    """Its first sentence, without the credentials that an address may hold."""
    text = re.sub(r"://\S*@", "://…@", str(cause).strip())
    text = re.sub(r"\?\w+=\S*", "?…", text)
    return re.split(r"\n|\. ", text)[0].rstrip(".")
