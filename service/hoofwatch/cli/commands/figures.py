"""`evaluate`, `bench` and `study`: one subcommand for each figure in the docs."""

import importlib
import pkgutil

import typer

from hoofwatch.cli import figures
from hoofwatch.cli.figures.tracking import frames

GROUPS = {
    "evaluate": typer.Typer(help="Reproduce the accuracy figures.", no_args_is_help=True),
    "bench": typer.Typer(
        help="Time the pipeline, decoding and a pose network on one core.\n\n"
        "Its commands give the other speed and endurance figures.",
        callback=frames,
        invoke_without_command=True,
    ),
    "study": typer.Typer(
        help="Repeat the comparisons of the thesis and the paper.", no_args_is_help=True
    ),
}

app = typer.Typer()
_modules = [
    importlib.import_module(f"{figures.__name__}.{module.name}")
    for module in pkgutil.iter_modules(figures.__path__)
]
for _name, _group in GROUPS.items():
    for _module in _modules:
        if hasattr(_module, _name):
            _group.add_typer(getattr(_module, _name))
    app.add_typer(_group, name=_name)
