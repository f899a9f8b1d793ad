"""The model file: a zip of one JSON document and NumPy arrays.

The tags below and the fields of their classes are the format. To change one, raise FORMAT and convert
older documents in `read_parts`.
"""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from nextmove.base.errors import InputError
from nextmove.base.writing import replacing
from nextmove.data.dataset import Column, Kind, Schema
from nextmove.features.table import Space
from nextmove.learners.binning import Binning
from nextmove.learners.ensemble import Ensemble
from nextmove.learners.forest import Forest
from nextmove.learners.members import BoostedMember, LinearMember, VotingMember
from nextmove.learners.weighting import Weighting
from nextmove.metrics.decision import Goal, Likeliest, Metric, Threshold
from nextmove.model.calibration import Calibration
from nextmove.model.parts import Parts
from nextmove.model.soundness import check_sound
from nextmove.recipe.recipe import LEARNERS, Recipe

FORMAT = 1
DOCUMENT = "model.json"
MOST_DOCUMENT_BYTES = 64 << 20

_CLASSES: dict[str, type] = {
    "model": Parts,
    "schema": Schema,
    "column": Column,
    "kind": Kind,
    "recipe": Recipe,
    **LEARNERS,
    "space": Space,
    "ensemble": Ensemble,
    "weighting": Weighting,
    "binning": Binning,
    "forest": Forest,
    "linear-member": LinearMember,
    "boosted-member": BoostedMember,
    "voting-member": VotingMember,
    "calibration": Calibration,
    "goal": Goal,
    "metric": Metric,
    "threshold": Threshold,
    "likeliest": Likeliest,
}
_TAGS = {kind: tag for tag, kind in _CLASSES.items()}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


def write_parts(parts: Parts, path: Path) -> None:
    """Equal models give equal bytes. Nothing is compressed: weights hardly shrink, and it costs seconds."""
    arrays: dict[str, np.ndarray] = {}
    document = json.dumps({"format": FORMAT, "model": _pack(parts, arrays)}, indent=1)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), document)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def read_parts(path: Path) -> Parts:
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Write one with `nextmove export FILE`.")
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(DOCUMENT) as entry:
                document = json.loads(entry.read(MOST_DOCUMENT_BYTES))
            if document["format"] <= FORMAT:
                parts: Parts = _unpack(document["model"], archive)
                check_sound(parts)
                return parts
    except PermissionError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not a nextmove model ({error}). "
            "Copy or export it again, or train a new one with `nextmove run`."
        ) from error
    raise InputError(
        f"{path} has model format {document['format']}, from a newer nextmove; "
        f"this one reads up to {FORMAT}. Upgrade nextmove."
    )


def is_model_file(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, DOCUMENT).exists()


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """A JSON object always has one key, which says what its value stands for."""
    if isinstance(value, np.ndarray):
        arrays[name := f"{len(arrays)}.npy"] = np.ascontiguousarray(value)
        return {"array": name}
    if isinstance(value, Enum):
        return {_TAGS[type(value)]: value.value}
    if is_dataclass(value):
        return {
            _TAGS[type(value)]: {one.name: _pack(getattr(value, one.name), arrays) for one in fields(value)}
        }
    if isinstance(value, dict):
        return {"map": {name: _pack(item, arrays) for name, item in value.items()}}
    if isinstance(value, tuple):
        return [_pack(item, arrays) for item in value]
    return value


def _unpack(packed: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(packed, list):
        return tuple(_unpack(item, archive) for item in packed)
    if not isinstance(packed, dict):
        return packed
    ((tag, content),) = packed.items()
    if tag == "array":
        with archive.open(content) as entry:
            array = np.lib.format.read_array(entry, allow_pickle=False)
            # The checksum is verified only on reaching the end.
            if entry.read(1):
                raise ValueError(f"{content} is longer than its array")
        return np.ascontiguousarray(array)
    if not isinstance(content, dict):
        return _CLASSES[tag](content)
    items = {name: _unpack(item, archive) for name, item in content.items()}
    return items if tag == "map" else _CLASSES[tag](**items)
