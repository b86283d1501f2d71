"""The tracker's accuracy and speed."""

from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.options import DEFAULT_DATASETS, Datasets, Footage, Models, Seed

evaluate = typer.Typer()

HeldOut = Annotated[
    list[Path],
    typer.Option(
        "--models", help="Models from `train --hold-out`; repeat it to cover every scene."
    ),
]
_WALKS = Path("gait", "wageningen")


@evaluate.command()
def outlines(folders: HeldOut, datasets: Datasets = DEFAULT_DATASETS) -> None:
    """Outlines on real clips and stills, and which clips give passes and scores."""
    from hoofwatch.evaluation.tracking.outlines import outline_tables

    typer.echo("\n\n".join(table.markdown() for table in outline_tables(datasets, folders)))


@evaluate.command()
def lane(
    cows: Annotated[int, typer.Option(min=10, max=2000)] = 200,
    datasets: Datasets = DEFAULT_DATASETS,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """Track simulated busy lanes under ten sets of conditions."""
    from hoofwatch.evaluation.tracking.lanes import lane_table
    from hoofwatch.pipeline.models import Models
    from hoofwatch.training.walks import load_scored_walks

    walks = load_scored_walks(datasets / _WALKS)
    typer.echo(lane_table(Models.load(models), walks, cows, seed).markdown())


@evaluate.command()
def parts(folders: HeldOut, datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 0) -> None:
    """Track the real clips with each part of the tracker taken out in turn."""
    from hoofwatch.evaluation.tracking.parts import parts_table

    typer.echo(parts_table(datasets, folders, seed).markdown())


@evaluate.command()
def feet(folders: HeldOut, datasets: Datasets = DEFAULT_DATASETS) -> None:
    """The drawn legs against real marked feet, and how far a planted hoof slides."""
    from hoofwatch.evaluation.tracking.feet import feet_tables

    typer.echo("\n\n".join(table.markdown() for table in feet_tables(datasets, folders)))


@evaluate.command()
def invariance(folders: HeldOut, datasets: Datasets = DEFAULT_DATASETS, seed: Seed = 0) -> None:
    """Score the real clips with ten seeds, mirrored, smaller and at other frame rates."""
    from hoofwatch.evaluation.tracking.invariance import invariance_table
    from hoofwatch.evaluation.tracking.outlines import held_out
    from hoofwatch.pipeline.models import Models

    clips = sorted(datasets.glob("clips/*.mp4")) + sorted(datasets.glob("clips/varied/*.mp4"))
    models = Models.load(held_out(folders, "clips"))
    typer.echo(invariance_table(models, clips, range(seed, seed + 10)).markdown())


@evaluate.command()
def filmed(datasets: Datasets = DEFAULT_DATASETS, models: Models = None, seed: Seed = 0) -> None:
    """Render the scored walks to video, track them, and compare with their keypoints' scores."""
    from hoofwatch.evaluation.tracking.filmed_walks import filmed_table
    from hoofwatch.pipeline.models import Models
    from hoofwatch.training.walks import load_scored_walks

    typer.echo(
        filmed_table(Models.load(models), load_scored_walks(datasets / _WALKS), seed).markdown()
    )


def frames(
    context: typer.Context,
    clips: Annotated[
        list[Path] | None, typer.Option("--clip", help="A video to time as well; may be repeated.")
    ] = None,
    peer: Annotated[Path | None, typer.Option(help="An ONNX pose network to compare with.")] = None,
    footage: Footage = None,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """What `bench` does when it is given no command."""
    if context.invoked_subcommand:
        return
    from hoofwatch.evaluation.tracking.speed import speed_tables
    from hoofwatch.pipeline.models import Models

    tables = speed_tables(Models.load(models), peer, clips or [], seed, footage)
    typer.echo("\n\n".join(table.markdown() for table in tables))
