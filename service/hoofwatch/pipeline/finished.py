"""A finished pass: all that leaves a camera's process, and what `ingest` stores."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from hoofwatch.arrays import Image
from hoofwatch.gait.walk import GaitScore, Walk

if TYPE_CHECKING:
    from hoofwatch.tracking.track import TrackedFrame


@dataclass(frozen=True)
class Viewpoint:
    """Where the cow appeared. A lasting change means that the camera has been moved."""

    back_length: float  # as a share of the picture's width
    ground_height: float  # of her hooves, as a share of the picture's height from its top
    tilt_deg: float  # of the ground, clockwise


@dataclass(frozen=True)
class FinishedPass:
    start_s: float  # on the clock of `Frame.time_s`
    end_s: float
    direction: Literal["left", "right"]
    gait: GaitScore
    flanks: tuple[Image, ...]  # from `coat.flank.warp_flank`, best first; may be empty
    picture_jpeg: bytes  # her best frame, cropped
    viewpoint: Viewpoint
    model_version: str
    frames: "tuple[TrackedFrame, ...]" = ()  # every decoded frame in which she was followed
    walk: Walk | None = None  # what the score was made from, kept so that it can be made again
    geometry_version: int | None = None  # of the camera, once the service has rescored it
