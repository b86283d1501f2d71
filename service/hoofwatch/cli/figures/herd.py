"""The worth of the alerts, and the speed of the service on a large herd."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hoofwatch.cli.figures.studies import Plot
from hoofwatch.cli.options import DEFAULT_DATASETS, Datasets, Seed

if TYPE_CHECKING:
    from hoofwatch.evaluation.gait import OutOfFold

evaluate = typer.Typer()
bench = typer.Typer()


@evaluate.command()
def alerts(
    herds: Annotated[int, typer.Option(min=1, max=200, help="How many herds to pool.")] = 20,
    plot: Plot = Path("alerts.png"),
    datasets: Datasets = DEFAULT_DATASETS,
    seed: Seed = 0,
) -> None:
    """Run the alert rules on simulated herds whose score errors are those of real walks."""
    from hoofwatch.evaluation.alerts import errors_of, report

    typer.echo(report(errors_of(_held_out(datasets, seed)), range(seed, seed + herds), plot))


@evaluate.command()
def prevalence(
    herds: Annotated[int, typer.Option(min=1, max=2000, help="For each row.")] = 100,
    datasets: Datasets = DEFAULT_DATASETS,
    seed: Seed = 0,
) -> None:
    """Estimate the share lame in simulated herds that are 5%, 25% and 60% lame."""
    from hoofwatch.evaluation.prevalence import report

    for line in report(_held_out(datasets, seed), herds, seed):
        typer.echo(line)


@evaluate.command()
def hoof_health(cows: Annotated[int, typer.Option(min=50, max=5000)] = 300, seed: Seed = 0) -> None:
    """Compare the hoof-health summary of a simulated year with the simulation's truth."""
    from hoofwatch.evaluation.hoof_health import hoof_health_table

    typer.echo(hoof_health_table(cows, seed).markdown())


def _held_out(datasets: Path, seed: int) -> "OutOfFold":
    from hoofwatch.evaluation.gait import ANY_PART, out_of_fold
    from hoofwatch.training.walks import load_both_farms

    return out_of_fold(load_both_farms(datasets), 3, seed, ANY_PART)


@evaluate.command()
def tilt(datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 0) -> None:
    """Report herds that are 5% and 60% lame through a tilted, uncalibrated camera."""
    from hoofwatch.evaluation.tilted_herds import tilted_herds
    from hoofwatch.training.walks import load_both_farms

    typer.echo("Simulated herds, made of real walks scored by models that never saw their cows.\n")
    typer.echo("| Tilt | Truly lame | Scored 2 or 3 | Estimate |")
    typer.echo("|---|---|---|---|")
    for row in tilted_herds(load_both_farms(datasets), seed):
        typer.echo(
            f"| {row.tilt_deg}° | {row.truly_lame:.0%} | {row.counted:.1%} | {row.estimate:.1%} |"
        )


@bench.command()
def herd(
    cows: Annotated[int, typer.Option(min=20, max=10_000)] = 1000,
    days: Annotated[int, typer.Option(min=20, max=4000, help="At two passes a cow.")] = 750,
    requests: Annotated[int, typer.Option(min=1, max=1000, help="For each path.")] = 60,
    postgres: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A server on which to make a scratch database."),
    ] = None,
) -> None:
    """Time every route and page on a simulated herd, with a tenth of its past and then all."""
    from hoofwatch.evaluation.big_herd import time_herd
    from hoofwatch.evaluation.testbed.timing import Timing

    def cell(timing: Timing) -> str:
        time = f"{timing.p95_ms:.0f} ms" if timing.seconds else ""
        return ", ".join(filter(None, (time, timing.note)))

    sizes = (days // 10, days)
    small, large = (list(time_herd(cows, size, requests, postgres)) for size in sizes)
    typer.echo(f"{cows} simulated cows on {'PostgreSQL' if postgres else 'SQLite'}; p95 of each.\n")
    typer.echo(
        f"| What | {2 * cows * sizes[0]:,} passes | {2 * cows * days:,} passes |\n|---|---|---|"
    )
    before = {timing.what: cell(timing) for timing in small}
    for after in large:
        typer.echo(f"| {after.what} | {before.get(after.what, '')} | {cell(after)} |")
