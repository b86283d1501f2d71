"""Builds a whole folder of models from the real data."""

import hashlib
import logging
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Bools, Floats
from hoofwatch.errors import InputError
from hoofwatch.gait.streams import GaitModels
from hoofwatch.pipeline.models import Manifest, Models
from hoofwatch.shape.model import ShapeModel
from hoofwatch.tracking.fitter import Searcher
from hoofwatch.training.collage import Collage
from hoofwatch.training.figures import Photo, photo_of
from hoofwatch.training.gait import train_gait
from hoofwatch.training.labelled import Labelled
from hoofwatch.training.pictures import SCENES, real_pictures
from hoofwatch.training.shapes.builds import SIDE_ON_AGREEMENT, fit_mask, learn_builds, seed_model
from hoofwatch.training.shapes.shape_model import Poses
from hoofwatch.training.walks import BONN, ScoredWalk, load_both_farms

log = logging.getLogger(__name__)

_FACING_AGREEMENT = 0.8
_BUILDS_PER_SCENE = 60
_STRETCHED_SCENE = "assorted"  # its pictures were squeezed into squares by unknown amounts
_POSE_COW_STEP = 5


def train_models(
    datasets: Path, labels: Path, out: Path, held_out: Collection[str], minutes: float, seed: int
) -> Manifest:
    both_farms = load_both_farms(datasets)
    log.info("Gait models, from %d walks", len(both_farms))
    train_gait(both_farms, out, seed)
    walks = [each for each in both_farms if each.farm != BONN]
    gait, rng = GaitModels.load(out), np.random.default_rng(seed)
    poses = Poses([each.walk for each in walks], gait)
    model = seed_model(poses, rng)
    log.info("Labelling pictures, and fitting the seed to their masks")
    scenes = [scene for scene in SCENES if scene not in held_out]
    pictures = real_pictures(datasets, scenes, labels, None)
    photos, silhouettes = study_pictures(pictures, Searcher(model, gait), rng)
    log.info("Builds, from %d silhouettes", len(silhouettes))
    learn_builds(model, some_of_each(silhouettes), poses, gait, rng).save(out)
    posing = Poses([each.walk for each in walks if each.cow in pose_cows(walks)], gait)
    teach_networks(photos, posing.poses, out, minutes, seed)
    return seal(out, scenes, pose_cows(walks))


def fine_tune_models(
    datasets: Path, start: Path, out: Path, held_out: Collection[str], minutes: float, seed: int
) -> Manifest:
    """Train the networks in `start` further on the public data. The other models are copied."""
    old, scenes = Models.load(start), [scene for scene in SCENES if scene not in held_out]
    if seen := set(held_out) & set(old.manifest.scenes):
        raise InputError(f"{start}: these models have already seen {', '.join(sorted(seen))}")
    for path in start.glob("*.npz"):
        shutil.copyfile(path, out / path.name)
    walks = [each for each in load_both_farms(datasets) if each.farm != BONN]
    posing = [each.walk for each in walks if each.cow in old.manifest.pose_cows]
    log.info("Labelling pictures")
    pictures = real_pictures(datasets, scenes, out, old)
    photos, _ = study_pictures(pictures, old.searcher, np.random.default_rng(seed))
    teach_networks(photos, Poses(posing, old.searcher.gait).poses, out, minutes, seed, start)
    return seal(out, sorted({*old.manifest.scenes, *scenes}), old.manifest.pose_cows)


def pose_cows(walks: Sequence[ScoredWalk]) -> list[str]:
    """Only these cows' walks pose the networks' simulated cows, so that the rest can test them."""
    return sorted({each.cow for each in walks})[::_POSE_COW_STEP]


def study_pictures(
    pictures: Iterable[Labelled], searcher: Searcher, rng: np.random.Generator
) -> tuple[list[Photo], list[tuple[str, Bools]]]:
    """Photos for the networks; and the side-on silhouettes, facing right, with their scenes."""
    photos, silhouettes = [], []
    for picture in pictures:
        cows = picture.cows()
        fits = [fit_mask(searcher, mask, rng) for mask in cows]
        facings = [
            (1 if fit.faces_right else -1) * (fit.found.agreement > _FACING_AGREEMENT)
            for fit in fits
        ]
        photos.append(photo_of(picture, cows, facings))
        silhouettes += [
            (picture.scene, fit.mask)
            for fit, figure in zip(fits, photos[-1].figures, strict=True)
            if figure.whole and fit.found.agreement > SIDE_ON_AGREEMENT
        ]
    return photos, silhouettes


def some_of_each(silhouettes: Sequence[tuple[str, Bools]]) -> list[Bools]:
    """An even sample from each scene, so that no one farm decides the mean cow."""
    masks = []
    for scene, count in Counter(scene for scene, _ in silhouettes).items():
        own = [mask for source, mask in silhouettes if source == scene != _STRETCHED_SCENE]
        masks += own[:: 1 + (count - 1) // _BUILDS_PER_SCENE]
    return masks


def teach_networks(
    photos: list[Photo],
    poses: Floats,
    out: Path,
    minutes: float,
    seed: int,
    start: Path | None = None,
) -> None:
    from hoofwatch.training.networks import train_networks
    from hoofwatch.training.quantise import quantise_networks

    log.info("Networks, for %g minutes, from %d pictures", minutes, len(photos))
    collage = Collage(photos, ShapeModel.load(out), poses, seed)
    train_networks(collage, out, minutes, seed, start)
    quantise_networks(out, collage)


def seal(folder: Path, scenes: list[str], posed_by: list[str]) -> Manifest:
    """Write the manifest, which makes the folder loadable. The version is the models' digest."""
    files = sorted(path for path in folder.iterdir() if path.suffix in (".npz", ".onnx"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    manifest = Manifest(digest[:12], scenes, posed_by)
    manifest.save(folder)
    return manifest
