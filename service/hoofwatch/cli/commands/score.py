"""`score`: lameness from keypoint files."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.options import AsJson, Models
from hoofwatch.errors import InputError

FPS_RANGE = (1.0, 1000.0)

app = typer.Typer()


@app.command()
def score(
    files: Annotated[list[Path], typer.Argument(metavar="CSV...", help="One walk a file.")],
    fps: Annotated[float, typer.Option(help="Frames a second.")] = 30.0,
    one_camera: Annotated[
        bool, typer.Option(help="The files are from one fixed camera: learn its geometry from all.")
    ] = False,
    track: Annotated[str | None, typer.Option(help="Which cow, in a file of several.")] = None,
    as_json: AsJson = False,
    models: Models = None,
) -> None:
    """Score lameness from keypoint tracks, in Wageningen's, DeepLabCut's or SLEAP's layout."""
    from hoofwatch.gait.geometry import PASSES_TO_SETTLE
    from hoofwatch.gait.geometry_fit import geometry_from
    from hoofwatch.gait.keypoint_file import read_walk
    from hoofwatch.gait.report import as_fields, as_sentence
    from hoofwatch.gait.scorer import Scorer
    from hoofwatch.gait.walk import Walk

    if not FPS_RANGE[0] <= fps <= FPS_RANGE[1]:
        raise InputError(
            f"--fps must be between {FPS_RANGE[0]:g} and {FPS_RANGE[1]:g}, not {fps:g}"
        )
    scorer, failed = Scorer.load(models), False

    def walks() -> Iterator[tuple[Path, Walk]]:
        nonlocal failed
        for path in files:
            try:
                yield path, read_walk(path, fps, track=track)
            except InputError as error:
                # One bad file among hundreds should not cost the scores of the rest.
                typer.echo(f"hoofwatch: {error}", err=True)
                failed = True

    rest = walks()
    first = list(islice(rest, PASSES_TO_SETTLE if one_camera else 0))
    geometry = geometry_from([walk for _, walk in first])
    for path, walk in chain(first, rest):
        result = scorer.score(walk, geometry)
        as_object = {"source": str(path)} | as_fields(result)
        typer.echo(json.dumps(as_object) if as_json else f"{path}: {as_sentence(result)}")
    raise typer.Exit(int(failed))
