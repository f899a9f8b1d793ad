"""A run's JSON as the flat figures and parameters that an experiment tracker takes."""

import json
from typing import Any

_SETTINGS = ("source", "rows", "positive", "applied", "parent")


def figures_of(summary: dict[str, Any]) -> dict[str, float]:
    """Out of fold, and under `test_` on the test rows. An undefined one is left out."""
    figures = {"threshold": (summary.get("threshold") or {}).get("value")}
    for prefix, fields in (("", summary), ("test_", summary.get("test") or {})):
        for name, field in fields.items():
            if isinstance(field, dict) and {"value", "low", "high"} <= field.keys():
                figures[prefix + name] = field["value"]
                figures |= {f"{prefix}{name}_{end}": field[end] for end in ("low", "high")}
    return {name: float(value) for name, value in figures.items() if value is not None}


def parameters_of(summary: dict[str, Any]) -> dict[str, str]:
    """Nothing of any row, and no path of the data."""
    found = {name: summary.get(name) for name in _SETTINGS} | {
        "classes": len(summary["classes"]),
        "metric": summary["metric"]["name"],
        "goal": (summary.get("threshold") or {}).get("goal"),
        "validation": summary["validation"]["method"],
        "seed": summary["splitting"]["seed"],
        **{f"recipe.{name}": value for name, value in (summary.get("recipe") or {}).items()},
    }
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in found.items()
        if value is not None
    }
