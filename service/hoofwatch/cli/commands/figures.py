"""`evaluate`, `bench` and `study`: one subcommand for each figure in the docs."""

import typer

from hoofwatch.cli.figures import endurance, gait, herd, identity, service, studies, tracking

GROUPS = {
    "evaluate": typer.Typer(help="Reproduce the accuracy figures.", no_args_is_help=True),
    "bench": typer.Typer(
        help="Time the pipeline, decoding and a pose network on one core.\n\n"
        "Its commands give the other speed and endurance figures.",
        callback=tracking.frames,
        invoke_without_command=True,
    ),
    "study": typer.Typer(
        help="Repeat the comparisons of the thesis and the paper.", no_args_is_help=True
    ),
}

app = typer.Typer()
for _name, _group in GROUPS.items():
    for _module in (endurance, gait, herd, identity, service, studies, tracking):
        if hasattr(_module, _name):
            _group.add_typer(getattr(_module, _name))
    app.add_typer(_group, name=_name)
