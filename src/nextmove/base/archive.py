"""Dataclasses and arrays as a zip of one JSON document and NumPy files. Reading runs no code from it."""

import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from nextmove.base.errors import InputError
from nextmove.base.expansion import TOO_FAR, expands_too_far
from nextmove.base.writing import replacing

MOST_DOCUMENT_BYTES = 64 << 20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


@dataclass(frozen=True)
class Format:
    """The tags in `classes`, and those classes' fields, are the format.

    A new field with a default keeps older files readable. For any change, raise `version`, so that older
    builds refuse the new files by name.
    """

    name: str
    version: int
    classes: dict[str, type]
    remedy: str  # for a damaged file

    def write(self, value: object, path: Path) -> None:
        """Equal values give equal bytes. Uncompressed: weights hardly shrink, and it takes seconds."""
        arrays: dict[str, np.ndarray] = {}
        tags = {kind: tag for tag, kind in self.classes.items()}
        document = json.dumps({"format": self.version, self.name: _pack(value, tags, arrays)}, indent=1)
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(f"{self.name}.json"), document)
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as entry:
                    np.lib.format.write_array(entry, array, allow_pickle=False)

    def read(self, path: Path, check: Callable[[Any], None] = lambda _: None) -> Any:
        try:
            with zipfile.ZipFile(path) as archive:
                if expands_too_far(path.stat().st_size, sum(part.file_size for part in archive.infolist())):
                    raise ValueError(f"it {TOO_FAR}")
                with archive.open(f"{self.name}.json") as entry:
                    document = json.loads(entry.read(MOST_DOCUMENT_BYTES))
                if document["format"] <= self.version:
                    check(value := self._unpack(document[self.name], archive))
                    return value
        except PermissionError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or is not a nextmove {self.name} file ({error}). {self.remedy}"
            ) from error
        raise InputError(
            f"{path} has {self.name} format {document['format']}, from a newer nextmove; "
            f"this one reads up to {self.version}. Upgrade nextmove."
        )

    def is_of(self, path: Path) -> bool:
        return zipfile.is_zipfile(path) and zipfile.Path(path, f"{self.name}.json").exists()

    def _unpack(self, packed: Any, archive: zipfile.ZipFile) -> Any:
        if isinstance(packed, list):
            return tuple(self._unpack(item, archive) for item in packed)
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
            return self.classes[tag](content)
        items = {name: self._unpack(item, archive) for name, item in content.items()}
        return items if tag == "map" else self.classes[tag](**items)


def _pack(value: Any, tags: dict[type, str], arrays: dict[str, np.ndarray]) -> Any:
    """A JSON object always has one key, which says what its value stands for."""
    if isinstance(value, np.ndarray):
        arrays[name := f"{len(arrays)}.npy"] = np.ascontiguousarray(value)
        return {"array": name}
    if isinstance(value, Enum):
        return {tags[type(value)]: value.value}
    if is_dataclass(value):
        packed = {one.name: _pack(getattr(value, one.name), tags, arrays) for one in fields(value)}
        return {tags[type(value)]: packed}
    if isinstance(value, dict):
        return {"map": {name: _pack(item, tags, arrays) for name, item in value.items()}}
    if isinstance(value, tuple):
        return [_pack(item, tags, arrays) for item in value]
    return value
