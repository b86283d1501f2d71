"""`evaluate`, `bench` and `study`: one subcommand for each figure in the docs."""

import importlib
import pkgutil

import typer

from hoofwatch.cli import figures

GROUPS = {
    "evaluate": "Reproduce the accuracy figures.",
    "bench": "Reproduce the speed and endurance figures.",
    "study": "Repeat the comparisons of the thesis and the paper.",
}

app = typer.Typer()
_modules = [
    importlib.import_module(f"{figures.__name__}.{module.name}")
    for module in pkgutil.iter_modules(figures.__path__)
]
for _name, _help in GROUPS.items():
    _group = typer.Typer(help=_help, no_args_is_help=True)
    for _module in _modules:
        if hasattr(_module, _name):
            _group.add_typer(getattr(_module, _name))
    app.add_typer(_group, name=_name)
