"""The studies of shape and tracking."""

from pathlib import Path
from typing import Annotated

import typer

study = typer.Typer()

Plot = Annotated[Path, typer.Option("--plot", dir_okay=False, help="Where to write the plot.")]
