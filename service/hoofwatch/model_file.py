"""Models on disk: plain arrays in an npz file, with a format version."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self
from zipfile import BadZipFile

import numpy as np

from hoofwatch.errors import InputError
from hoofwatch.resources import SHIPPED_MODELS

FORMAT = 1


@dataclass(frozen=True)
class StoredArrays:
    """A model whose fields are the arrays of one file in a folder of models."""

    FILE: ClassVar[str]

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(**load_arrays((folder or SHIPPED_MODELS) / cls.FILE, names))

    def save(self, folder: Path) -> None:
        save_arrays(folder / self.FILE, asdict(self))


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, allow_pickle=False, format=FORMAT, **arrays)


def load_arrays(path: Path, names: Collection[str]) -> dict[str, Any]:
    try:
        with np.load(path) as file:
            if file["format"] != FORMAT:
                raise InputError(
                    f"{path}: model format {file['format']}; this version reads {FORMAT}"
                )
            return {name: file[name] for name in names}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: not a model, or a damaged one") from None
