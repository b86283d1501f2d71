"""How well, and how fast, cows are told apart."""

from __future__ import annotations

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hoofwatch.cli.figures.studies import Plot
from hoofwatch.cli.options import DEFAULT_DATASETS, Datasets, Models, Seed

if TYPE_CHECKING:
    from hoofwatch.evaluation.identity.stills import Still

evaluate, bench, study = typer.Typer(), typer.Typer(), typer.Typer()


class Lane(StrEnum):
    ONE_WAY = "one-way"
    BOTH_WAYS = "both-ways"
    TAGS = "tags"
    SOLID_TAGS = "solid-tags"


@evaluate.command("identity")
def identity(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Holds stills and identities.csv. [default: the Darmstadt stills]"),
    ] = None,
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    seed: Seed = 0,
    grey: Annotated[bool, typer.Option(help="Take the colour out of the stills first.")] = False,
) -> None:
    """Enrol one real still or walk of each cow, and look up the rest."""
    from hoofwatch.evaluation.identity.report import difficulty_table, stills_table

    stills = _stills(datasets, models, folder, grey)
    typer.echo(f"{stills_table(stills).markdown()}\n\n{difficulty_table(stills, seed).markdown()}")


@evaluate.command("identity-herd")
def identity_herd(
    lane: Annotated[list[Lane] | None, typer.Option(help="May be repeated. [default: all]")] = None,
    cows: Annotated[int, typer.Option(min=1, max=5000)] = 1000,
    days: Annotated[int, typer.Option(min=1, max=365)] = 30,
    seed: Seed = 0,
) -> None:
    """Walk a simulated herd past an empty gallery. A lane takes half an hour."""
    from rich.console import Console
    from rich.progress import Progress

    from hoofwatch.evaluation.identity.herd import Scenario, run_herd
    from hoofwatch.evaluation.identity.report import herd_table

    scenarios = {
        Lane.ONE_WAY: Scenario(cows, days),
        Lane.BOTH_WAYS: Scenario(cows, days, both_ways=True),
        Lane.TAGS: Scenario(cows, days, both_ways=True, tags=True),
        Lane.SOLID_TAGS: Scenario(max(cows // 10, 1), days, black_share=1.0, tags=True),
    }
    outcomes = {}
    with Progress(console=Console(stderr=True), transient=True) as progress:
        for name in lane or Lane:
            on_day = partial(progress.advance, progress.add_task(name, total=days))
            outcomes[str(name)] = (scenarios[name], run_herd(scenarios[name], seed, on_day))
    typer.echo(herd_table(outcomes).markdown())


@bench.command("matching")
def matching(cows: Annotated[int, typer.Option(min=1, max=100_000)] = 5000, seed: Seed = 0) -> None:
    """Time a match among simulated cows."""
    from hoofwatch.evaluation.identity.speed import time_matching

    typer.echo(time_matching(cows, seed).markdown())


@bench.command("herd-list")
def herd_list(cows: Annotated[int, typer.Option(min=1, max=200_000)] = 10_000) -> None:
    """Time the import of a generated herd list."""
    from hoofwatch.evaluation.identity.speed import time_importing

    typer.echo(time_importing(cows).markdown())


@study.command("identity")
def identity_study(
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    seed: Seed = 0,
    plot: Plot = Path("identity.png"),
) -> None:
    """Radial lines at 1 to 20 sections, against the default coat descriptor."""
    from hoofwatch.evaluation.studies.identity import run

    typer.echo(run(_stills(datasets, models), seed).report(plot))


def _stills(
    datasets: Path, models: Path | None, folder: Path | None = None, grey: bool = False
) -> list[Still]:
    from hoofwatch.evaluation.identity.stills import fit_stills
    from hoofwatch.pipeline.vision import load_models

    return fit_stills(folder or datasets / "stills" / "darmstadt", load_models(models), grey)
