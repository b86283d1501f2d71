"""Passes on their way to the database, kept on disk so that an outage or a crash loses none."""

import io
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.store.durable import replacing


@dataclass(frozen=True)
class LivePass:
    pass_id: str
    camera_id: str
    observed_at: datetime
    clip: str | None
    finished: FinishedPass


class _Header(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    version: Literal[1] = 1
    pass_id: str
    camera_id: str
    observed_at: datetime
    clip: str | None
    start_s: float
    end_s: float
    direction: Literal["left", "right"]
    gait: GaitScore
    viewpoint: Viewpoint
    model_version: str


_OF_FINISHED = ("start_s", "end_s", "direction", "gait", "viewpoint", "model_version")


class Spool:
    """One npz file a pass: a JSON header, her picture, her keypoints and her flanks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, live: LivePass) -> None:
        finished = live.finished
        header = _Header.model_validate(vars(finished) | vars(live))
        content = io.BytesIO()
        np.savez(
            content,
            *finished.flanks,
            header=np.frombuffer(header.model_dump_json().encode(), np.uint8),
            picture=np.frombuffer(finished.picture_jpeg, np.uint8),
            walk=np.frombuffer(finished.walk.pack() if finished.walk else b"", np.uint8),
        )
        with replacing(self.folder / f"{time.time_ns():020}-{live.pass_id}.npz") as partial:
            partial.write_bytes(content.getvalue())

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.npz"))

    def read(self, path: Path) -> LivePass:
        with np.load(path, allow_pickle=False) as arrays:
            header = _Header.model_validate_json(arrays["header"].tobytes())
            walk = arrays["walk"].tobytes() if "walk" in arrays else b""
            finished = FinishedPass(
                walk=Walk.unpack(walk) if walk else None,
                flanks=tuple(arrays[name] for name in arrays.files if name.startswith("arr_")),
                picture_jpeg=arrays["picture"].tobytes(),
                **{name: getattr(header, name) for name in _OF_FINISHED},
            )
        return LivePass(header.pass_id, header.camera_id, header.observed_at, header.clip, finished)
