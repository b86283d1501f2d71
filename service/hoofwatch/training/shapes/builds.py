"""Learns real cows' builds from their silhouettes (Magee 2000, chapter 3).

The model is fitted to each mask, and whatever the pose does not explain is that cow's build. The
builds make a better model, which fits better, and a few rounds settle it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats
from hoofwatch.evidence.maps import COW, CROP_SIZE, MAP_SIZE, Maps, crop_around
from hoofwatch.evidence.picture import resample
from hoofwatch.gait.streams import GaitModels
from hoofwatch.shape import topology
from hoofwatch.shape.model import ShapeModel
from hoofwatch.shape.raster import box_of
from hoofwatch.shape.rig import REST_POSE, SEED_BUILD, Build, pose_shapes, stature_of
from hoofwatch.shape.skeleton import KNEES
from hoofwatch.tracking.fitter import Fitter, Found, Searcher
from hoofwatch.training.shapes.polygon import contour_of, evenly_spaced
from hoofwatch.training.shapes.seed_fit import fit_seed
from hoofwatch.training.shapes.seeds import Seeder
from hoofwatch.training.shapes.shape_model import Poses, learn_shape_model

ROUNDS = 3
SIDE_ON_AGREEMENT = 0.86
_COPIES = 400
_SEEDS, _SEED_CANDIDATES, _TYPICAL_SHARE = 3, 50, 0.85
_CONTOUR_POINTS = 1024


@dataclass(frozen=True)
class MaskFit:
    """A fit to a mask, which was mirrored first if the cow faces left."""

    found: Found
    faces_right: bool
    mask: Bools


def fit_mask(searcher: Searcher, mask: Bools, rng: np.random.Generator) -> MaskFit:
    fits = [_fit_facing_right(searcher, way, rng) for way in (mask, mask[:, ::-1])]
    if fits[0].agreement >= fits[1].agreement:
        return MaskFit(fits[0], True, mask)
    return MaskFit(fits[1], False, mask[:, ::-1])


def seed_model(poses: Poses, rng: np.random.Generator) -> ShapeModel:
    """A shape model that has seen no real cow."""
    return learn_shape_model(poses, _loosened([SEED_BUILD], 1.0, rng), rng)


def typical(masks: Sequence[Bools]) -> list[Bools]:
    """Leave out the masks that no seed fits well: they are broken, or of a cow half turned."""
    contours = [contour_of(mask) for mask in masks]
    sample = Seeder(contours[:: 1 + len(contours) // _SEED_CANDIDATES])
    seeds = sample.settle(sample.choose(_SEEDS), simplify=True).seeds
    scores = Seeder(contours).group(seeds).scores
    worst = np.quantile(scores, _TYPICAL_SHARE)
    return [mask for mask, score in zip(masks, scores, strict=True) if score <= worst]


def learn_builds(
    model: ShapeModel,
    masks: Sequence[Bools],
    poses: Poses,
    gait: GaitModels,
    rng: np.random.Generator,
    keep_old: bool = False,
) -> ShapeModel:
    """`masks` are of side-on cows that face right. `keep_old` mixes in as many of the model's."""
    masks = typical(masks)
    old = [model.draw_build(rng) for _ in masks if keep_old]
    for _ in range(ROUNDS):
        searcher = Searcher(model, gait)
        fits = [MaskFit(_fit_facing_right(searcher, mask, rng), True, mask) for mask in masks]
        builds = builds_of([fit for fit in fits if fit.found.agreement > SIDE_ON_AGREEMENT])
        model = learn_shape_model(poses, _loosened(old + builds, 0.4, rng), rng)
    return model


def builds_of(fits: Sequence[MaskFit]) -> list[Build]:
    """Builds on which the spine's keypoints sit where the scored walks have them.

    Nothing on an outline marks the withers, and back arch depends on where they are put. But the
    walks say where the knees are, on average, relative to the spine, and knees can be seen. So the
    body is slid along the spine until the fitted knees agree.
    """
    knees = [fit.found.fit.unplaced[topology.JOINTS][KNEES, 0] for fit in fits]
    slide = np.zeros_like(topology.SEED_BODY)
    slide[topology.BELLY.start :, 0] = np.mean(REST_POSE[KNEES, 0] - knees)
    return [Build(build.body + slide, build.leg_widths) for build in map(_build_of, fits)]


def _build_of(fitted: MaskFit) -> Build:
    """The build that gives the fitted outline in the fitted pose."""
    fit = fitted.found.fit
    outline = fit.in_body_frame(fitted.found.outline())
    pose, usual = fit.unplaced[topology.JOINTS], Build.from_vector(fit.model.build_mean)
    stature = stature_of(pose)
    expected = pose_shapes(pose[None], usual, stature)[0, topology.LANDMARKS]
    seen = outline[:: topology.DENSITY].copy()
    # The seed is the usual cow in this pose, and the fit score slides its landmarks into place.
    contour = evenly_spaced(topology.polygons_of(outline)[0], _CONTOUR_POINTS)
    seen[topology.BODY] = fit_seed(expected[topology.BODY], contour).landmarks
    body = usual.body + (seen - expected)[topology.BODY] / (1, stature)
    # Nothing holds the belly where legs hide it, and round by round it would sink.
    hidden = topology.hidden_landmarks(expected, 0.03)[topology.BODY]
    body[hidden, 1] = np.minimum(body[hidden, 1], topology.SEED_BODY[hidden, 1])
    wider = ((seen - expected) * topology.normals_of(expected)).sum(axis=1)[topology.BODY.stop :]
    edges = wider.reshape(2, 2, 2, topology.STATIONS).mean(axis=1)
    # Only width is the leg's own: both edges moving one way is an error in the pose.
    widths = usual.leg_widths + ((edges[:, 0] + edges[:, 1, ::-1]) / 2)[:, None]
    return _without_arch(Build(body, widths))


def _without_arch(build: Build) -> Build:
    """Leave the height, slope and bend of the back to the spine's keypoints."""
    body, seed = build.body.copy(), topology.SEED_BODY[topology.BACK_LINE]
    rise = body[topology.BACK_LINE, 1] - seed[:, 1]
    body[topology.BACK_LINE, 0] = seed[:, 0]
    body[topology.BACK_LINE, 1] -= np.polyval(np.polyfit(seed[:, 0], rise, 2), seed[:, 0])
    return Build(body, build.leg_widths)


def _loosened(builds: Sequence[Build], amount: float, rng: np.random.Generator) -> Floats:
    """Copies with smooth random bulges, so that the model can fit cows unlike any it has seen."""
    outwards = topology.normals_of(np.resize(topology.SEED_BODY, (topology.LANDMARKS.stop, 2)))
    freedom = np.full(topology.BODY.stop, 0.035 * amount)
    freedom[topology.BACK] /= 5
    copies = []
    for copy in range(max(_COPIES, len(builds))):
        build = builds[copy % len(builds)]
        bulges = np.convolve(rng.standard_normal(len(freedom) + 6), np.hanning(7) / 1.5, "valid")
        body = build.body + outwards[topology.BODY] * (freedom * bulges)[:, None]
        widths = build.leg_widths * rng.normal(1, 0.15 * amount)
        copies.append(_without_arch(Build(body, widths)).as_vector())
    return np.array(copies)


def _fit_facing_right(searcher: Searcher, mask: Bools, rng: np.random.Generator) -> Found:
    cow = box_of(mask)
    crop = crop_around(cow)
    grey = resample(np.where(mask, 255, 1).astype(np.uint8), crop, CROP_SIZE, 128)
    logits = np.zeros((3, *MAP_SIZE[::-1]), np.float32)
    soft = cv2.resize(cv2.GaussianBlur(grey, (0, 0), 0.8), MAP_SIZE, interpolation=cv2.INTER_AREA)
    logits[COW] = (soft - 128.0) / 24
    maps = Maps(cv2.merge([grey] * 3), logits)
    return Fitter(searcher, cow, rng).settle(maps, crop)
