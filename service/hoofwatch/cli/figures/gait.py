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


@evaluate.command()
def gait(
    folder: Annotated[
        Path | None,
        typer.Argument(help="Holds scores.csv and walks/. [default: the Wageningen walks]"),
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Times to redraw the folds.")] = 10,
    baselines: Annotated[bool, typer.Option(help="Also run three other methods.")] = True,
    plot: Plot = Path("gait-calibration.png"),
    datasets: Datasets = DEFAULT_DATASETS,
    seed: Seed = 0,
) -> None:
    """Cross-validate the scorer, by cow, on scored keypoint walks."""
    if baselines and not find_spec("torch"):
        raise InputError(
            "the LSTM baseline needs hoofwatch[train]; install it or add --no-baselines"
        )
    from hoofwatch.evaluation.scoring.wageningen import evaluate_walks
    from hoofwatch.training.walks import load_scored_walks

    walks = load_scored_walks(folder or datasets / "gait" / "wageningen")
    typer.echo(evaluate_walks(walks, repeats, baselines, seed).report(plot))


@evaluate.command()
def bonn(
    plot: Plot = Path("bonn.png"),
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """Score a second farm's walks, before and after calibrating on 15 of its cows."""
    from hoofwatch.evaluation.scoring.bonn import evaluate_bonn, load_bonn
    from hoofwatch.gait.scorer import Scorer

    walks = load_bonn(datasets / "gait" / "bonn")
    typer.echo(evaluate_bonn(walks, Scorer.load(models), seed).report(plot))


@study.command()
def predictors(
    plot: Plot = Path("predictors.png"), datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 0
) -> None:
    """History Space Classifiers, Markov chains and the cyclic HMM, predicting the next pose."""
    from hoofwatch.evaluation.studies.predictors import study_predictors
    from hoofwatch.training.walks import load_scored_walks

    walks = load_scored_walks(datasets / "gait" / "wageningen")
    typer.echo(study_predictors(walks, seed).report(plot))
