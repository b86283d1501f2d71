"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DATASETS = Path("../shared/data")

Datasets = Annotated[
    Path, typer.Option("--datasets", envvar="HOOFWATCH_DATASETS", help="The folder of real data.")
]
Models = Annotated[
    Path | None,
    typer.Option(
        "--models", envvar="HOOFWATCH_MODELS_DIR", help="A folder of models. [default: shipped]"
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]
Footage = Annotated[
    Path | None,
    typer.Option("--footage", help="A folder that keeps simulated video for next time."),
]
