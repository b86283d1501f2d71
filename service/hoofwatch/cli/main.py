"""The entry point. Command modules import their heavy parts when run, so that `--help` is quick."""

import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from hoofwatch.cli.commands import (
    analyse,
    backup,
    demo,
    doctor,
    export_walks,
    figures,
    keys,
    score,
    serve,
    simulate,
    train,
    train_coats,
)
from hoofwatch.errors import InputError


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hoofwatch {version('hoofwatch')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Print the version.")


def _options(_: Annotated[bool, _VERSION] = False) -> None:
    """Finds lame dairy cows with one camera and a small computer."""
    if any(name.upper().startswith("HOOFWATCH_") for name in os.environ):
        from hoofwatch.settings import settings_in_environment

        settings_in_environment()  # refuses a mistyped one, even for commands that load no settings


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in (
        analyse,
        backup,
        demo,
        doctor,
        export_walks,
        figures,
        keys,
        score,
        serve,
        simulate,
        train,
        train_coats,
    ):
        app.add_typer(module.app)
    return app


def main() -> None:
    try:
        build_app()()
    except InputError as error:
        sys.exit(f"hoofwatch: {error}")
