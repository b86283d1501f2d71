"""`train`: builds the models from the public data, or adapts them to a farm."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.options import DEFAULT_DATASETS, Datasets, Models, Seed
from hoofwatch.errors import InputError

app = typer.Typer()


class Scene(StrEnum):
    DARMSTADT = "darmstadt"
    RAILS = "rails"
    HOLSTEIN = "holstein"
    ASSORTED = "assorted"
    RACE = "race"
    YARD = "yard"
    CLIPS = "clips"


@app.command()
def train(
    videos: Annotated[
        Path | None, typer.Argument(help="A folder of a farm's own videos, to adapt the models to.")
    ] = None,
    out: Annotated[Path, typer.Option(help="A new folder for the models.")] = Path("models"),
    minutes: Annotated[float, typer.Option(min=0.01, help="Time for the networks.")] = 60.0,
    hold_out: Annotated[
        list[Scene] | None,
        typer.Option(help="A public scene to keep for testing; may be repeated."),
    ] = None,
    labels: Annotated[Path, typer.Option(help="Where model-labelled masks are kept.")] = Path(
        "hoofwatch-data/labels"
    ),
    walks: Annotated[
        Path | None,
        typer.Option(help="A farm's scored walks, from `export-walks`: relearn only the scorer."),
    ] = None,
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """Build the models from the public data or, given videos, adapt them to a farm.

    With --models and no videos, train those models' networks further on the public data.
    """
    if walks:
        if videos or hold_out:
            raise InputError(
                "--walks relearns the scorer alone, so it takes no videos or --hold-out"
            )
        _prepare(out)
        _relearn(walks, datasets, models, out, seed)
        return
    labeller = () if models and not videos else ("transformers",)
    if not all(map(find_spec, ("onnx", "timm", "torch", *labeller))):
        raise InputError("training needs the `train` extra: pip install '.[train]'")
    if videos and hold_out:
        raise InputError(
            "--hold-out is for the public data; a farm's videos are split by themselves"
        )
    _prepare(out)
    if videos:
        _adapt(videos, labels, models, out, minutes, seed)
        return
    from hoofwatch.training.bundle import fine_tune_models, train_models

    if models:
        manifest = fine_tune_models(datasets, models, out, hold_out or (), minutes, seed)
    else:
        manifest = train_models(datasets, labels, out, hold_out or (), minutes, seed)
    typer.echo(f"Wrote models {manifest.version} to {out}")


def _prepare(out: Path) -> None:
    import logging

    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise InputError(
                f"{out}: not empty; models are never overwritten, so name a new folder"
            )
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    log = logging.getLogger("hoofwatch.training")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    logging.getLogger().setLevel(logging.ERROR)


def _relearn(walks: Path, datasets: Path, start: Path | None, out: Path, seed: int) -> None:
    from hoofwatch.resources import SHIPPED_MODELS
    from hoofwatch.training.own_walks import relearn_scorer

    version, count = relearn_scorer(walks, datasets, start or SHIPPED_MODELS, out, seed)
    typer.echo(f"Wrote models {version} to {out}; the scorer learned from {count} walks")


def _adapt(
    videos: Path, labels: Path, start: Path | None, out: Path, minutes: float, seed: int
) -> None:
    from rich.console import Console
    from rich.table import Table

    from hoofwatch.resources import SHIPPED_MODELS
    from hoofwatch.training.farm import adapt_models
    from hoofwatch.training.measures import SUMMARY_COLUMNS, summary

    result = adapt_models(videos, labels, start or SHIPPED_MODELS, out, minutes, seed)
    table = Table("Models", *SUMMARY_COLUMNS, title="On the videos kept aside (model-labelled)")
    table.add_row("old", *summary(result.old))
    table.add_row(result.version, *summary(result.new))
    Console().print(table)
    if result.improved:
        typer.echo(f"To switch, set HOOFWATCH_MODELS_DIR={out.resolve()} and restart.")
    else:
        typer.echo("The new models are no better here. Keep the old ones.")
