"""The speed of the service's own plumbing."""

from typing import Annotated

import typer

bench = typer.Typer()


@bench.command()
def service() -> None:
    """Time start-up, shutdown and the delivery of events."""
    from hoofwatch.evaluation.service_speed import summary, time_service

    for what, seconds in time_service():
        typer.echo(f"{what}: {summary(seconds)}")


@bench.command()
def commands() -> None:
    """Time each command that takes files, on a small and a large input."""
    from hoofwatch.evaluation.command_speed import time_commands

    typer.echo(time_commands().markdown())


@bench.command()
def backup(
    cows: Annotated[int, typer.Option(min=1)] = 200, days: Annotated[int, typer.Option(min=1)] = 180
) -> None:
    """Time the backup and restore of a simulated herd."""
    from hoofwatch.evaluation.service_speed import time_backups

    for what, seconds in time_backups(cows, days):
        typer.echo(f"{what}: {seconds:.1f} s of processor time")
