"""The studies of shape and tracking."""

from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.options import DEFAULT_DATASETS, Datasets, Seed

study = typer.Typer()

Plot = Annotated[Path, typer.Option("--plot", dir_okay=False, help="Where to write the plot.")]


@study.command("seeds")
def seeds(
    datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 1, plot: Plot = Path("seeds.png")
) -> None:
    """Fit score and landmark error against the number of seeds."""
    from hoofwatch.evaluation.studies.seeds import run

    typer.echo(run(datasets, seed).report(plot))


@study.command("shape-models")
def shape_models(
    datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 1, plot: Plot = Path("shape-models.png")
) -> None:
    """Point, polar and vector distribution models, on pendulums and cows."""
    from hoofwatch.evaluation.studies.shape_models import run

    typer.echo(run(datasets, seed).report(plot))


@study.command("delta-analysis")
def delta_analysis(
    datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 1, plot: Plot = Path("delta-analysis.png")
) -> None:
    """Delta Analysis against PCA and LDA."""
    from hoofwatch.evaluation.studies.delta_analysis import run

    typer.echo(run(datasets, seed).report(plot))
