"""A folder of models, loaded."""

import json
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.errors import InputError
from hoofwatch.evidence import network
from hoofwatch.evidence.maps import MAP_SIZE, Crop, crop_around
from hoofwatch.evidence.network import Detection, Finder, Mapper
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.streams import GaitModels
from hoofwatch.gait.walk import Walk
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape import topology
from hoofwatch.shape.model import ShapeModel
from hoofwatch.shape.raster import bounds_of, mask_of
from hoofwatch.tracking.fitter import Searcher
from hoofwatch.tracking.lane import LaneTracker
from hoofwatch.tracking.smoothing import usual_stride

MANIFEST_FILE = "manifest.json"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    version: str
    scenes: list[str] = field(default_factory=list)  # those that the models learned from
    pose_cows: list[str] = field(default_factory=list)  # whose walks posed the networks' cows

    def save(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(json.dumps({"format": FORMAT, **vars(self)}) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST_FILE
        try:
            stored = json.loads(path.read_bytes())
            if (found := stored.pop("format")) != FORMAT:
                raise InputError(f"{path}: model format {found}; this version reads {FORMAT}")
            return cls(**stored)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{path}: not a manifest of models") from None


@dataclass(frozen=True)
class Models:
    manifest: Manifest
    searcher: Searcher
    finder: Finder
    mapper: Mapper
    scorer: Scorer

    @property
    def version(self) -> str:
        return self.manifest.version

    def with_plain_outlines(self) -> "Models":
        """A tenth faster, with the same keypoints and scores. Outlines do not hug her edges."""
        searcher = copy(self.searcher)
        searcher.edge_finder = None
        return replace(self, searcher=searcher)

    @classmethod
    def load(cls, folder: Path | None = None) -> "Models":
        folder = folder or SHIPPED_MODELS
        # One camera is one core's work, and threads would only contend with the other cameras.
        cv2.setNumThreads(1)
        return cls(
            Manifest.load(folder),
            Searcher(ShapeModel.load(folder), GaitModels.load(folder)),
            partial(network.find_cows, network.Network(folder / network.FINDER_FILE)),
            partial(network.map_cow, network.Network(folder / network.MAPPER_FILE)),
            Scorer.load(folder),
        )

    def warm_up(self) -> None:
        """Compile or load the kernels now, so that the first cow does not stall a live camera."""
        noise = np.random.default_rng(0).integers(0, 255, (8, 90, 160, 3), np.uint8)
        pictures, mean = list(map(Picture.from_bgr, noise)), self.searcher.model.mean
        self.finder(pictures[0])
        self.mapper(Crop(pictures[0], (0, 0, 160, 90), 1))
        # The tracker is shown the mean cow, so that a whole pass is followed and smoothed.
        left, top, right, _ = crop_around(bounds_of(mean))
        drawn = (mean - (left, top)) * MAP_SIZE[0] / (right - left)
        cow = mask_of([drawn[part] for part in topology.PARTS], MAP_SIZE)
        logits = np.array([cow, cow, 0 * cow], np.float32) * 10 - 5
        seen = [Detection((30, 15, 130, 75), 1, 1)]
        lane = LaneTracker(self.searcher, lambda _: seen, lambda _: logits.copy())
        for index, picture in enumerate(pictures):
            lane.update(index, index / 10, picture)
        lane.finish()
        strides = np.tile(usual_stride(self.searcher.gait)[:-1].reshape(-1, 12, 2), (3, 1, 1))
        poses = np.tile(mean[topology.JOINTS], (len(strides), 1, 1))
        poses[:, :12] = strides
        self.scorer.score(Walk(np.arange(len(poses)) / 20, 100 * poses))
