"""The faults that any input file can have, whatever it should hold."""

from pathlib import Path

from hoofwatch.errors import InputError


def first_bytes(path: Path, name: str | None = None) -> bytes:
    """Enough of a file to tell its format. Raises if it is missing, unreadable or empty."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{name or path}: is not a file")
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise InputError(f"{name or path}: {str(error.strerror).lower()}") from None
    if not start:
        raise InputError(f"{name or path}: is empty")
    return start
