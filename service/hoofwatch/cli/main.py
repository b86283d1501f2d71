"""The entry point. Command modules import their heavy parts when run, so that `--help` is quick."""

import importlib
import pkgutil
import sys

import typer

from hoofwatch.cli import commands
from hoofwatch.errors import InputError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Finds lame dairy cows with one camera and a small computer.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    try:
        build_app()()
    except InputError as error:
        sys.exit(f"hoofwatch: {error}")
