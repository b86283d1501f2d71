"""Where a particle looks at the evidence, and what it hopes to find there.

A particle's log-likelihood is a weighted sum of map values at about 100 probes: the cow map just
inside and outside her body, and every map along her legs. It takes the place of the thesis's edge
fitness (7.1.3). The probes fall into three groups, for front legs, rear legs and body. A group
depends on the build and on one other prototype, so a small table holds every position.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.evidence.maps import COW, HOOF, NEAR
from hoofwatch.shape import topology
from hoofwatch.shape.model import BUILD, CARRIAGE, FRONT, REAR, ShapeModel

# Nats for one probe that finds all it hopes for. Neighbouring probes are far from independent, so
# these are tempered well below what independence would give.
_BODY_WEIGHT, _LEG_WEIGHT, _NEAR_WEIGHT, _HOOF_WEIGHT = 0.3, 0.55, 0.25, 1.5
_BODY_BAND = 0.04  # back lengths from the outline to a probe inside or outside it
_LEG_WIDTH = 0.08
_FREE_BODY = np.r_[0:30:2, 33, 34, 41:46:2]  # landmarks that legs seldom cover
_FREE_STATIONS = np.arange(1, topology.STATIONS)


class Probes(NamedTuple):
    """Each probe reads one map. They lie along the last axis, for vector instructions."""

    for_build: Floats  # (prototypes, 2, probes), to be added to `for_pose`
    for_pose: Floats  # (prototypes, 2, probes), by the prototype of each probe's own group
    weights: Floats  # (prototypes, probes), likewise
    channels: Ints  # (probes,)
    group_starts: Ints  # front, rear, carriage, end


def build_probes(model: ShapeModel) -> Probes:
    groups: list[tuple[Callable[[Floats], tuple[Floats, Floats]], slice]] = [
        (partial(_leg_probes, far=0, near=1), FRONT),
        (partial(_leg_probes, far=2, near=3), REAR),
        (_body_probes, CARRIAGE),
    ]
    for_build, for_pose, weights, channels = [], [], [], []
    for probe, component in groups:
        builds = np.array([probe(shape)[0] for shape in model.prototype_shapes(BUILD)])
        points, hopes = map(
            np.array, zip(*map(probe, model.prototype_shapes(component)), strict=True)
        )
        point, channel = np.nonzero(hopes.any(axis=0))
        for_build.append((builds - probe(model.mean)[0])[:, point].transpose(0, 2, 1))
        for_pose.append(points[:, point].transpose(0, 2, 1))
        weights.append(hopes[:, point, channel])
        channels.append(channel)
    return Probes(
        _joined(for_build),
        _joined(for_pose),
        _joined(weights),
        np.concatenate(channels).astype(np.int32),
        np.cumsum([0, *map(len, channels)]),
    )


def _joined(tables: list[Floats]) -> Floats:
    return np.ascontiguousarray(np.concatenate(tables, axis=-1), np.float32)


def _body_probes(shape: Floats) -> tuple[Floats, Floats]:
    on = shape[_FREE_BODY]
    outwards = _BODY_BAND * topology.normals_of(shape[topology.LANDMARKS])[_FREE_BODY]
    weights = np.zeros((2, len(on), 3))
    weights[0, :, COW], weights[1, :, COW] = _BODY_WEIGHT, -_BODY_WEIGHT
    return np.concatenate([on - outwards, on + outwards]), weights.reshape(-1, 3)


def _leg_probes(shape: Floats, far: int, near: int) -> tuple[Floats, Floats]:
    legs = np.stack([shape[topology.LEG_PARTS[leg]] for leg in (far, near)])
    front, rear = legs[:, _FREE_STATIONS], legs[:, -1 - _FREE_STATIONS]
    bones = (front + rear) / 2
    # Where one leg hides the other, the pixels are explained once and not twice. Otherwise both
    # legs would settle on whichever is clearer.
    apart = np.minimum(np.linalg.norm(bones[0] - bones[1], axis=-1) / _LEG_WIDTH, 1)
    on_bones = np.zeros((*bones.shape[:2], 3))
    on_bones[..., COW] = _LEG_WEIGHT * (1 + apart) / 2
    on_bones[..., NEAR] = _NEAR_WEIGHT * apart * np.array([[-1], [1]])
    on_bones[:, -1, HOOF] = _HOOF_WEIGHT * (1 + apart[-1]) / 2
    return bones.reshape(-1, 2), on_bones.reshape(-1, 3)
