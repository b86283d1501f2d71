"""Trials of the running service. Each exits with 1 if it misses its target."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hoofwatch.cli.options import Footage, Models, Seed

if TYPE_CHECKING:
    from hoofwatch.evaluation.endurance.trial import Outcome

bench = typer.Typer()

_EMPTY_DATABASE = "An empty PostgreSQL database, which the trial fills."


def _run(trial: Callable[..., "Outcome"], *arguments: object) -> None:
    with tempfile.TemporaryDirectory(prefix="hoofwatch-trial-") as folder:
        outcome = trial(Path(folder), *arguments)
    typer.echo("Simulated cows, through a real `hoofwatch serve`.")
    for what, figure in outcome.figures.items():
        typer.echo(f"{what}: {figure}{'  MISSED' if what in outcome.misses else ''}")
    raise typer.Exit(1 if outcome.misses else 0)


@bench.command()
def cameras(
    count: Annotated[int, typer.Option(min=1, max=32)] = 6,
    seconds: Annotated[float, typer.Option(min=10)] = 120,
    empty: Annotated[int, typer.Option(min=0, help="How many of them show no cows.")] = 0,
    footage: Footage = None,
) -> None:
    """Run live 720p RTSP cameras: dropped frames, memory, CPU and the delay to each event."""
    from hoofwatch.evaluation.endurance.load import run_cameras

    _run(run_cameras, count, seconds, min(empty, count - 1), footage)


@bench.command()
def day(footage: Footage = None, models: Models = None, seed: Seed = 0) -> None:
    """Cost a farm's whole day against decoding it, and check that resting loses no pass."""
    from hoofwatch.evaluation.endurance.farm_day import day_tables
    from hoofwatch.pipeline.vision import load_models

    with tempfile.TemporaryDirectory() as scratch:
        tables = day_tables(load_models(models), footage or Path(scratch), seed)
    typer.echo("\n\n".join(table.markdown() for table in tables))


@bench.command()
def recorder(
    cows: Annotated[int, typer.Option(min=1)] = 30,
    pause: Annotated[float, typer.Option(min=0, help="Seconds between two files.")] = 0.5,
    footage: Footage = None,
    seed: Seed = 0,
) -> None:
    """Copy a milking into a watched folder in shuffled 10 s files; compare it with the whole."""
    from hoofwatch.evaluation.endurance.recorder import cut_and_shuffled

    _run(cut_and_shuffled, cows, pause, footage, seed)


@bench.command()
def soak(minutes: Annotated[float, typer.Option(min=0.2)] = 30) -> None:
    """Run two cameras for a long time, and watch memory, open files and threads."""
    from hoofwatch.evaluation.endurance import load

    _run(load.soak, minutes)


@bench.command()
def faults(
    outage: Annotated[float, typer.Option(min=0, help="Seconds that each fault lasts.")] = 30,
) -> None:
    """Kill, silence, lock and resize a camera; time the report and the next pass."""
    from hoofwatch.evaluation.endurance.faults import camera_faults

    _run(camera_faults, outage)


@bench.command()
def takeover(database_url: Annotated[str, typer.Argument(help=_EMPTY_DATABASE)]) -> None:
    """Kill one of two camera workers, and time the other's taking over."""
    from hoofwatch.evaluation.endurance import faults

    _run(faults.takeover, database_url)


@bench.command()
def kills(
    count: Annotated[int, typer.Option(min=1)] = 50,
    database_url: Annotated[str | None, typer.Option(help=_EMPTY_DATABASE)] = None,
    seed: Seed = 0,
) -> None:
    """Kill the service with SIGKILL at random moments; count what is lost or doubled."""
    from hoofwatch.evaluation.endurance.kills import kill_repeatedly

    _run(kill_repeatedly, count, seed, database_url)


@bench.command()
def recordings(minutes: Annotated[float, typer.Option(min=2, max=600)] = 60) -> None:
    """Upload a short and a long recording, then two at once: time, memory and cores."""
    from hoofwatch.evaluation.endurance.uploads import time_recordings

    _run(time_recordings, minutes)
