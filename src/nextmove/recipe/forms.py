"""A recipe as plain values, and as TOML that a person can edit."""

import tomllib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import tomli_w

from nextmove.base.errors import InputError, unknown
from nextmove.recipe.recipe import LEARNERS, Learner, Recipe

LISTS = {"features": '"words", "pairs"', "augment": '"rotate", "shift"', "crossed": '"age", "dose"'}
ALWAYS_SHOWN = ("features", "vocabulary", "stemmer", "bayes_power")


def to_plain(recipe: Recipe) -> dict[str, Any]:
    """Without the settings of what it does not use."""
    learners = [
        {
            "kind": learner.kind,
            **{name: own for name, own in asdict(learner).items() if own not in (None, "")},
        }
        for learner in recipe.learners
    ]
    settings = {
        name: list(value) if name in LISTS else value
        for name, value in asdict(recipe).items()
        if value != getattr(Recipe, name) or name in ALWAYS_SHOWN
    }
    return settings | {"learners": learners}


def from_plain(plain: dict[str, Any]) -> Recipe:
    _check_names(plain, Recipe, "recipe setting")
    parts: dict[str, Any] = {}
    for name, example in LISTS.items():
        if not isinstance(names := plain.get(name, []), list) or not all(
            isinstance(one, str) for one in names
        ):
            raise InputError(f"{name} must be a list of names, such as {name} = [{example}].")
        parts[name] = tuple(dict.fromkeys(names))
    learners = plain.get("learners", [])
    if not isinstance(learners, list) or not all(isinstance(entry, dict) for entry in learners):
        raise InputError('Each learner needs a [[learners]] section of its own, with kind = "linear" or so.')
    parts["learners"] = tuple(map(_learner, learners))
    return Recipe(**plain | parts)


def to_toml(recipe: Recipe) -> str:
    plain = to_plain(recipe)
    sections = [f"\n[[learners]]\n{tomli_w.dumps(learner)}" for learner in plain.pop("learners")]
    return tomli_w.dumps(plain) + "".join(sections)


def read_recipe(path: Path) -> Recipe:
    try:
        return from_plain(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot read the recipe {path}: {error.strerror}. Check the path.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The recipe {path} is not TOML in UTF-8 ({error}). Correct and save it.") from error
    except InputError as error:
        raise InputError(f"In the recipe {path}: {error}") from error


def learner_named(kind: str) -> type[Learner]:
    if kind not in LEARNERS:
        raise unknown("learner", kind, LEARNERS)
    return LEARNERS[kind]


def _learner(plain: dict[str, Any]) -> Learner:
    settings = dict(plain)
    kind = learner_named(str(settings.pop("kind", "")))
    _check_names(settings, kind, f"{kind.kind} setting")
    return kind(**settings)


def _check_names(plain: dict[str, Any], kind: type[Recipe | Learner], what: str) -> None:
    known = [setting.name for setting in fields(kind)]
    for name in plain:
        if name not in known:
            raise unknown(what, name, known)
