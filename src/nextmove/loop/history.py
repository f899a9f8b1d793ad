"""`runs`: what a workspace holds."""

from pathlib import Path
from typing import Any

from nextmove.base.errors import InputError
from nextmove.base.names import DEFAULT_WORKSPACE, Location
from nextmove.workspace.workspace import StoredRun, Workspace


def runs(workspace: Location = DEFAULT_WORKSPACE) -> list[dict[str, Any]]:
    """One line of facts a run, oldest first. A damaged run has only `run` and `error`."""
    return [_facts(stored) for stored in Workspace(Path(workspace)).runs()]


def _facts(stored: StoredRun) -> dict[str, Any]:
    try:
        summary = stored.summary()
        learners = [learner["kind"] for learner in (summary["recipe"] or {}).get("learners", [])]
        facts = {name: summary[name] for name in ("created", "rows", "metric")}
        facts |= {"parent": summary.get("parent"), "applied": summary.get("applied", [])}
        return {"run": stored.number, **facts, "data": summary["inputs"].get("data"), "learners": learners}
    except (InputError, KeyError) as error:
        return {"run": stored.number, "error": str(error)}
