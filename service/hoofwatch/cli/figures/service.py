"""The speed of the service's own plumbing."""

from pathlib import Path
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
def backup(
    data_dir: Annotated[Path, typer.Argument(help="A data folder with a SQLite database.")],
) -> None:
    """Time a backup of a farm, and its restore into a scratch folder."""
    from hoofwatch.evaluation.service_speed import summary, time_backups

    for what, seconds in time_backups(data_dir):
        typer.echo(f"{what}: {summary(seconds)}")
