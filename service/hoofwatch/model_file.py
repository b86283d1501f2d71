"""Models on disk: plain arrays in an npz file, with a format version."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import ClassVar, Self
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
        path = (folder or SHIPPED_MODELS) / cls.FILE
        try:
            with np.load(path) as file:
                if (found := file["format"]) != FORMAT:
                    raise InputError(f"{path}: model format {found}; this version reads {FORMAT}")
                return cls(**{field.name: file[field.name] for field in fields(cls)})
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
            raise InputError(f"{path}: not a model, or a damaged one") from None

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(folder / self.FILE, allow_pickle=False, format=FORMAT, **asdict(self))
