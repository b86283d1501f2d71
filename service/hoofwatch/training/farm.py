"""Adapts the models to one farm, from its own unlabelled videos."""

import hashlib
import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hoofwatch.capture.video import VIDEO_ENDINGS
from hoofwatch.errors import InputError
from hoofwatch.gait.streams import GaitModels
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.tracker import Pipeline
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.training.bundle import seal, some_of_each, study_pictures, teach_networks
from hoofwatch.training.labelled import Labelled
from hoofwatch.training.measures import Match, best_match
from hoofwatch.training.pictures import video_pictures
from hoofwatch.training.shapes.builds import learn_builds
from hoofwatch.training.shapes.shape_model import Poses

log = logging.getLogger(__name__)

_SCENE = "farm"
_ASIDE_STEP = 4
_MAX_PICTURES = 600
_LEAST_SILHOUETTES = 12
_DRAWN_WALKS = 120


@dataclass(frozen=True)
class Comparison:
    """On the videos that were kept aside, against model-labelled masks."""

    version: str
    old: list[Match]
    new: list[Match]

    @property
    def improved(self) -> bool:
        return sum(match.iou for match in self.new) > sum(match.iou for match in self.old)


def adapt_models(
    videos: Path, labels: Path, start: Path, out: Path, minutes: float, seed: int
) -> Comparison:
    paths = sorted(path for path in videos.glob("*") if path.suffix.lower() in VIDEO_ENDINGS)
    if len(paths) < 2:
        raise InputError(f"{videos}: needs two videos or more, so that one can be kept aside")
    old, rng = Models.load(start), np.random.default_rng(seed)
    aside = paths[::-_ASIDE_STEP]
    each = max(1, _MAX_PICTURES // len(paths))
    log.info("Labelling %d videos; %d are kept aside", len(paths), len(aside))
    tests = [picture for picture in _pictures(aside, labels, each) if picture.cows()]
    taught = _pictures([path for path in paths if path not in aside], labels, each)
    photos, silhouettes = study_pictures(taught, old.searcher, rng)
    if len(silhouettes) < _LEAST_SILHOUETTES or not tests:
        raise InputError(
            f"{videos}: too few whole, side-on cows: {len(silhouettes)} pictures to learn from"
            f" (needs {_LEAST_SILHOUETTES}) and {len(tests)} to test on"
        )
    for gait_file in start.glob("gait*.npz"):
        shutil.copyfile(gait_file, out / gait_file.name)
    gait = GaitModels.load(out)
    poses = Poses([draw_walk(out, number % 4, 4.0, rng) for number in range(_DRAWN_WALKS)], gait)
    log.info("Builds, from %d silhouettes", len(silhouettes))
    model = old.searcher.model
    learn_builds(model, some_of_each(silhouettes), poses, gait, rng, keep_old=True).save(out)
    teach_networks(photos, poses.poses, out, minutes, seed, start)
    manifest = seal(out, [*old.manifest.scenes, _SCENE], old.manifest.pose_cows)
    return Comparison(manifest.version, _matches(old, tests), _matches(Models.load(out), tests))


def _pictures(paths: Sequence[Path], labels: Path, each: int) -> Iterator[Labelled]:
    for path in paths:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        yield from video_pictures(path, _SCENE, labels / digest, most=each)


def _matches(models: Models, pictures: Sequence[Labelled]) -> list[Match]:
    return [
        best_match((found.frames[0] for found in Pipeline(models).still(each.bgr)), each.cows()[0])
        for each in pictures
    ]
