"""Learns the shape model from the rig (Magee 2000, chapters 4 and 5).

The thesis groups outlines into classes by hand. The rig can make classes exactly: shapes that share
everything but the front legs, say. Their within-class deltas are then front-leg motion and nothing
else, and back arch can only land in carriage.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans

from hoofwatch.arrays import Floats, Ints
from hoofwatch.gait.cleaning import clean
from hoofwatch.gait.streams import GaitModels
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton, topology
from hoofwatch.shape.model import BUILD, COMPONENTS, MODES, ShapeModel
from hoofwatch.shape.rig import (
    REST_POSE,
    Build,
    pose_shapes,
    stature_of,
    with_rigid_back,
    with_stature,
)
from hoofwatch.training.shapes.delta import within_class_axes
from hoofwatch.training.shapes.vdm import Vectoriser

_CLASSES, _MEMBERS = 40, 150
# Nothing on an outline marks the withers or the sacrum. Allowing only some of the walks' range of
# statures lets her height, which is easy to see, decide how far apart they are.
_STATURE_SHARE = 0.3
_RIG_BUILD_MODES = 20
_JOINTS_OF = (skeleton.FRONT_LEGS, skeleton.REAR_LEGS, skeleton.CARRIAGE)
_KEYPOINTS = range(topology.JOINTS.start, topology.JOINTS.stop)
_VECTORS = Vectoriser([*topology.PARTS, *(slice(point, point + 1) for point in _KEYPOINTS)])


class Poses:
    """Every frame of some walks, brought to one stature, with the gait models' symbols for it."""

    def __init__(self, walks: Sequence[Walk], gait: GaitModels) -> None:
        seen = [skeleton.in_body_frame(clean(walk).keypoints) for walk in walks]
        self.statures = np.array([stature_of(poses) for poses in seen])
        self.symbols: Ints = np.concatenate([gait.symbols(poses) for poses in seen])
        self.prototypes = gait.emissions.shape[-1]
        self.poses: Floats = np.concatenate(
            [
                with_stature(with_rigid_back(poses), 1 / stature)
                for poses, stature in zip(seen, self.statures, strict=True)
            ]
        )


def learn_shape_model(poses: Poses, builds: Floats, rng: np.random.Generator) -> ShapeModel:
    """`builds` holds one `Build.as_vector` in each row."""
    mean_build = Build.from_vector(builds.mean(axis=0))
    walking = pose_shapes(poses.poses, mean_build)
    mean = walking.mean(axis=0)
    standing = _built_shapes(
        REST_POSE[None], builds, 1 + _STATURE_SHARE * (poses.statures - 1), rng
    )
    classes = np.repeat(np.arange(_CLASSES), _MEMBERS)
    varied = [standing, *(_posed_shapes(poses.poses, at, mean_build, rng) for at in _JOINTS_OF)]
    modes = np.concatenate(
        [
            _modes(shapes, classes, part.stop - part.start)
            for shapes, part in zip(varied, COMPONENTS, strict=True)
        ]
    )
    prototypes, errors = np.zeros((poses.prototypes, MODES)), np.ones(MODES)
    some_builds = _coefficients(standing - standing.mean(axis=0), modes[BUILD])
    clusters = KMeans(poses.prototypes, n_init=1, random_state=int(rng.integers(2**31)))
    prototypes[:, BUILD] = clusters.fit(some_builds).cluster_centers_
    coefficients = np.zeros((len(walking), MODES))
    coefficients[:, BUILD.stop :] = _coefficients(walking - mean, modes[BUILD.stop :])
    for symbols, part in zip(poses.symbols.T, COMPONENTS[1:], strict=True):
        for symbol in np.unique(symbols):
            prototypes[symbol, part] = coefficients[symbols == symbol, part].mean(axis=0)
        errors[part] = (coefficients[:, part] - prototypes[symbols, part]).std(axis=0)
    _, spreads, axes = np.linalg.svd(builds - builds.mean(axis=0), full_matrices=False)
    build_modes = (axes * spreads[:, None] / np.sqrt(len(builds)))[:_RIG_BUILD_MODES]
    return ShapeModel(mean, modes, prototypes, errors, mean_build.as_vector(), build_modes)


def _built_shapes(
    pose: Floats, builds: Floats, statures: Floats, rng: np.random.Generator
) -> Floats:
    count = _CLASSES * _MEMBERS
    drawn = zip(rng.choice(builds, count), rng.choice(statures, count), strict=True)
    return np.concatenate(
        [
            pose_shapes(with_stature(pose, stature), Build.from_vector(build), stature)
            for build, stature in drawn
        ]
    )


def _posed_shapes(poses: Floats, joints: slice, build: Build, rng: np.random.Generator) -> Floats:
    mixed = np.repeat(rng.choice(poses, _CLASSES), _MEMBERS, axis=0)
    mixed[:, joints] = rng.choice(poses, len(mixed))[:, joints]
    return pose_shapes(mixed, build)


def _modes(shapes: Floats, classes: Ints, count: int) -> Floats:
    vectors = _VECTORS.vectors(shapes)
    axes = within_class_axes(vectors, classes, count)
    spreads = np.sqrt((vectors @ axes.T).reshape(_CLASSES, _MEMBERS, -1).var(axis=1).mean(axis=0))
    return _VECTORS.points(axes * spreads[:, None])


def _coefficients(changes: Floats, modes: Floats) -> Floats:
    basis = modes.reshape(len(modes), -1)
    return changes.reshape(len(changes), -1) @ np.linalg.pinv(basis)
