"""The accuracy of the gait score, and the study of its temporal models."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.figures.studies import Plot
from hoofwatch.cli.options import DEFAULT_DATASETS, Datasets, Models, Seed
from hoofwatch.errors import InputError

evaluate = typer.Typer()
study = typer.Typer()

Repeats = Annotated[int, typer.Option(min=1, max=100, help="Times to redraw the folds.")]


@evaluate.command()
def gait(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Holds scores.csv and walks/. [default: the Wageningen walks]"),
    ] = None,
    repeats: Repeats = 10,
    baselines: Annotated[bool, typer.Option(help="Also run three other methods.")] = True,
    plot: Plot = Path("gait-calibration.png"),
    datasets: Datasets = DEFAULT_DATASETS,
    seed: Seed = 0,
) -> None:
    """Cross-validate the scorer, by cow, on scored keypoint walks: whole, cut short and legless."""
    if baselines and not find_spec("torch"):
        raise InputError(
            "the LSTM baseline needs hoofwatch[train]; install it or add --no-baselines"
        )
    from hoofwatch.evaluation.scoring.wageningen import evaluate_walks
    from hoofwatch.training.walks import load_both_farms, load_scored_walks

    walks = load_scored_walks(folder) if folder else load_both_farms(datasets)
    typer.echo(evaluate_walks(walks, repeats, baselines, seed).report(plot))


@evaluate.command()
def bonn(
    repeats: Repeats = 10,
    plot: Plot = Path("bonn.png"),
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """Score a second farm's walks, with and without having learned from it; and severe walks."""
    from hoofwatch.evaluation.scoring.bonn import evaluate_bonn
    from hoofwatch.gait.scorer import Scorer
    from hoofwatch.training.walks import load_both_farms

    stranger = Scorer.load(models) if models else None
    typer.echo(evaluate_bonn(load_both_farms(datasets), stranger, repeats, seed).report(plot))


@evaluate.command()
def cameras(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Cameras to compare with the level one. [default: all]"),
    ] = None,
    video: Annotated[
        bool, typer.Option(help="Render and track the walks: minutes a camera.")
    ] = False,
    every: Annotated[int, typer.Option(min=1, max=8, help="Test only every Nth walk.")] = 1,
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """Score real walks through high, wide, oblique and squeezed simulated cameras."""
    from hoofwatch.evaluation.scoring.cameras import MOUNTS, as_keypoints, cameras_table
    from hoofwatch.evaluation.tracking.filmed_walks import as_video
    from hoofwatch.pipeline.models import Models
    from hoofwatch.training.walks import load_both_farms

    if unknown := set(names or ()) - MOUNTS.keys():
        raise InputError(f"no camera is called {min(unknown)}; choose from {', '.join(MOUNTS)}")
    names, walks = list(dict.fromkeys(["level", *(names or MOUNTS)])), load_both_farms(datasets)
    if video:
        loaded = Models.load(models)
        film = as_video(loaded, walks, names, seed)
        table = cameras_table(walks, film, "video", seed, loaded.manifest.pose_cows, every)
    else:
        table = cameras_table(walks, as_keypoints(names, seed), "keypoints", seed, (), every)
    typer.echo(table.markdown())


@evaluate.command()
def clips(datasets: Datasets = DEFAULT_DATASETS, models: Models = None) -> None:
    """Score the real clips: whole, squeezed and cut short."""
    from hoofwatch.evaluation.scoring.clips import clip_tables
    from hoofwatch.pipeline.models import Models

    tables = clip_tables(Models.load(models), datasets / "clips")
    typer.echo("\n\n".join(table.markdown() for table in tables))


@study.command()
def predictors(
    plot: Plot = Path("predictors.png"), datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 0
) -> None:
    """History Space Classifiers, Markov chains and the cyclic HMM, predicting the next pose."""
    from hoofwatch.evaluation.studies.predictors import study_predictors
    from hoofwatch.training.walks import load_scored_walks

    walks = load_scored_walks(datasets / "gait" / "wageningen")
    typer.echo(study_predictors(walks, seed).report(plot))
