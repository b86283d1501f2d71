"""`export-walks`: the tracks that people have scored, as a folder to evaluate or train on."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.errors import InputError

app = typer.Typer()


@app.command()
def export_walks(out: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Write the walks that people have scored, for `evaluate gait` and `train --walks`."""
    from hoofwatch.calibration.tracks import scored_walks
    from hoofwatch.gait.keypoint_file import write_walk
    from hoofwatch.settings import load_settings
    from hoofwatch.upkeep.startup import opened

    rows = []
    with opened(load_settings()) as service, service.database.read() as session:
        try:
            out.mkdir(parents=True)
            (out / "walks").mkdir()
            for pass_, mobility, walk in scored_walks(session):
                write_walk(out / "walks" / f"{pass_.id}.csv", walk)
                rows.append([pass_.id, pass_.cow_id or pass_.id, mobility + 1])
            with (out / "scores.csv").open("w", newline="") as file:
                csv.writer(file).writerows([["walk", "cow", "sprecher"], *rows])
        except OSError as error:
            raise InputError(f"{error.filename or out}: {error.strerror}") from None
    print(f"Wrote {len(rows)} scored walks to {out}")
