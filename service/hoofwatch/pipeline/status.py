"""How a camera is doing, as its process reports it and the database keeps it."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

KEPT_VIEW_SAMPLES = 20


class ViewSample(BaseModel):
    """What one pass says about the camera's view."""

    reason: str | None
    back_length: float  # as a share of the picture's width
    tilt_deg: float
    strides: float
    panned: bool | None = None  # the camera followed her; None if her walk was not kept
    stations: list[list[list[float]]] | None = None  # of her `gait.geometry_fit.Crossing`


class CameraHealth(BaseModel):
    """The counts start again when a worker takes the camera on."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    detail: str | None = None
    """Why it is offline."""
    view: str = "clear"
    """`clear`, `dark`, `blocked` or `frozen`."""
    width: int | None = None
    height: int | None = None
    fps: float | None = None
    """Measured over the last few seconds."""
    clock_rate: float = 1.0
    """How fast its timestamps run against this computer's clock. Frames are timed by the latter."""
    light: float | None = None
    """Of the picture's brighter parts: 0 is black and 1 is white."""
    frames: int = 0
    dropped_frames: int = 0
    dropped_clips: int = 0
    passes: int = 0
    restarts: int = 0
    """Of its process, after a crash or a hang."""
    files_waiting: int = 0
    """Videos in a watched folder that are still being written, or wait their turn."""
    files_unreadable: int = 0
    last_file_at: datetime | None = None
    """When a video was last taken from a watched folder."""


class CameraStatus(CameraHealth):
    sightings: list[ViewSample] = Field(default_factory=list)  # the latest, for the view check
