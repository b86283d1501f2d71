"""The studies of shape and tracking."""

from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.options import DEFAULT_DATASETS, Datasets, Models, Seed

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


@study.command("measurement")
def measurement(
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    plot: Plot = Path("measurement.png"),
) -> None:
    """Line search, nearest edge and cost path, with and without region consistency."""
    from hoofwatch.evaluation.studies.measurement import run

    typer.echo(run(datasets, models).report(plot))


@study.command("trackers")
def trackers(
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    cows: Annotated[int, typer.Option(min=1, help="Simulated cows for each setting.")] = 8,
    seed: Seed = 1,
    plot: Plot = Path("trackers.png"),
) -> None:
    """Discrete Hypothesis Sampling, and plain and re-sampling condensation."""
    from hoofwatch.evaluation.studies.trackers import run

    typer.echo(run(datasets, models, cows, seed).report(plot))
