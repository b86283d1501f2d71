"""Folders that sit at the top of a checkout and inside the package in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_CHECKOUT = _PACKAGE.parent.parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _CHECKOUT

MIGRATIONS = _ROOT / "migrations"
SHIPPED_MODELS = _ROOT / "models_store"
