"""`simulate`: a rendered lane with known truth."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hoofwatch.cli.options import Models, Seed
from hoofwatch.errors import InputError

WALL_HEIGHT = 0.5  # back lengths, which reaches her belly
CAMERA_LIMITS = ((0.5, 6), (1.5, 20), (20, 160))

app = typer.Typer()


class Condition(StrEnum):
    BUSY = "busy"
    RAILS = "rails"
    PEOPLE = "people"
    HANDHELD = "handheld"
    INFRARED = "infrared"
    LIGHT_CHANGES = "light-changes"
    DARK = "dark"
    BLUR = "blur"
    GLITCHES = "glitches"
    WALL = "wall"


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="The video to write.")],
    truth: Annotated[Path | None, typer.Option(help="Where each cow was, as JSON.")] = None,
    walks: Annotated[
        Path | None,
        typer.Option(help="A folder of keypoint CSVs: one cow for each, in name order."),
    ] = None,
    cows: Annotated[int, typer.Option(min=0, max=1000, help="How many, without --walks.")] = 4,
    conditions: Annotated[
        list[Condition] | None, typer.Option("--with", help="A difficulty; may be repeated.")
    ] = None,
    height: Annotated[int, typer.Option(min=144, max=2160, help="Of a 16:9 picture.")] = 720,
    fps: Annotated[float, typer.Option(min=5, max=60)] = 25.0,
    tilt: Annotated[float, typer.Option(min=-20, max=20, help="Degrees, clockwise.")] = 0.0,
    yaw: Annotated[float, typer.Option(min=-40, max=40, help="Degrees from square-on.")] = 0.0,
    camera: Annotated[
        tuple[float, float, float] | None,
        typer.Option(
            metavar="UP AWAY LENS", help="Film solid cows from here: metres, metres, degrees."
        ),
    ] = None,
    width_share: Annotated[
        float, typer.Option(min=0.4, max=1, help="With --camera: 0.75 squeezes the picture to 4:3.")
    ] = 1.0,
    models: Models = None,
    seed: Seed = 0,
) -> None:
    """Render cows walking down a lane."""
    from dataclasses import replace
    from itertools import islice

    import numpy as np
    from rich.console import Console
    from rich.progress import track

    from hoofwatch.resources import SHIPPED_MODELS
    from hoofwatch.shape.model import ShapeModel
    from hoofwatch.simulation import traffic
    from hoofwatch.simulation.lane import Scene
    from hoofwatch.simulation.mount import Mount
    from hoofwatch.simulation.recording import record, write_truth

    asked, folder = set(conditions or ()), models or SHIPPED_MODELS
    rng = np.random.default_rng(seed)
    scene = Scene(
        seed=seed,
        size=(2 * round(height * 8 / 9), 2 * (height // 2)),
        fps=fps,
        tilt_deg=tilt,
        yaw_deg=yaw,
        rails=Condition.RAILS in asked,
        people=Condition.PEOPLE in asked,
        handheld=Condition.HANDHELD in asked,
        infrared=Condition.INFRARED in asked,
        light=0.08 if Condition.DARK in asked else 1.0,
        light_changes=Condition.LIGHT_CHANGES in asked,
        blur=height / 400 if Condition.BLUR in asked else 0.0,
        glitch_share=0.08 if Condition.GLITCHES in asked else 0.0,
        wall=WALL_HEIGHT if Condition.WALL in asked else 0.0,
    )
    if camera:
        if not all(
            low <= value <= high for value, (low, high) in zip(camera, CAMERA_LIMITS, strict=True)
        ):
            raise InputError(
                "--camera takes 0.5-6 m up, 1.5-20 m away and a lens of 20-160 degrees"
            )
        scene = replace(scene, tilt_deg=0, yaw_deg=0).through(
            Mount(*camera, yaw, tilt, width_share)
        )
    elif width_share != 1:
        raise InputError("--width-share needs --camera")
    drawn = islice(traffic.drawn_entries(folder, rng, min(cows, 10)), cows)
    entries = traffic.read_entries(walks) if walks else list(drawn)
    arrange = traffic.busy_lane if Condition.BUSY in asked else traffic.single_file
    walkers = list(arrange(entries, ShapeModel.load(folder), scene, rng))
    console = Console(stderr=True)
    shown = track(walkers, "Rendering", console=console, disable=not console.is_terminal)
    seen = record(scene, shown, out)
    if truth:
        write_truth(seen, truth)
