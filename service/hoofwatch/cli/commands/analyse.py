"""`analyse`: the passes in videos, or the cows in still images."""

from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.options import AsJson, Models, Seed

app = typer.Typer()


@app.command()
def analyse(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Videos, photos, or folders of videos.")
    ],
    as_json: AsJson = False,
    outlines: Annotated[
        bool,
        typer.Option("--outlines", help="With --json, add each frame's outline and keypoints."),
    ] = False,
    overlay: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT", help="Write a copy with outlines drawn on. For several files, a folder."
        ),
    ] = None,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """Score the cows that walk through videos, or outline those in photos. Stores nothing."""
    from hoofwatch.cli.analysis import Request, analyse_files

    if not analyse_files(files, Request(as_json, outlines, overlay, models, seed)):
        raise typer.Exit(1)
