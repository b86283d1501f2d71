"""Looks for her head at every height, from grazing to gazing.

The gait model knows only the heights at which cows walk, and a local search cannot swing a neck
far. Without this, a cow who sniffs the floor is drawn with her head in the air.
"""

import numpy as np

from hoofwatch.evidence.maps import COW, MAP_STRIDE, Maps
from hoofwatch.gait.strides import rotated
from hoofwatch.shape import topology
from hoofwatch.shape.model import CARRIAGE, ShapeModel
from hoofwatch.shape.skeleton import NOSE, POLL, WITHERS
from hoofwatch.tracking.measurement import profiles
from hoofwatch.tracking.refine import Fit

_NECK_ANGLES, _HEAD_ANGLES = np.linspace(-0.6, 1.0, 11), (-0.35, 0.0, 0.35)  # radians, downwards
_HEAD_FOLLOWS = 0.4  # her face turns by this share of her neck's angle
_OUTLINE = slice(13, 28)  # the landmarks from her crest round to her throat
_BAND = np.array([-0.07, 0.07])  # back lengths inside and outside them
_BETTER_BY = 0.15  # of the contrast across them, from 0 to 1; less would make a fitted head jump


class HeadSearch:
    def __init__(self, model: ShapeModel) -> None:
        usual = model.mean[topology.JOINTS]
        neck, face = usual[POLL] - usual[WITHERS], usual[NOSE] - usual[POLL]
        poses = np.tile(usual, (len(_NECK_ANGLES), len(_HEAD_ANGLES), 1, 1))
        for down, tilt in np.ndindex(poses.shape[:2]):
            pose, angle = poses[down, tilt], float(_NECK_ANGLES[down])
            pose[POLL] = usual[WITHERS] + rotated(neck, angle)
            pose[NOSE] = pose[POLL] + rotated(face, _HEAD_FOLLOWS * angle + _HEAD_ANGLES[tilt])
        changes = (poses - usual).reshape(-1, usual.size)
        self._carriages = changes @ model.from_joints(CARRIAGE).T
        shapes = model.mean + np.tensordot(self._carriages, model.modes[CARRIAGE], axes=1)
        normals = np.array([topology.normals_of(shape[topology.LANDMARKS]) for shape in shapes])
        self._points, self._normals = (
            shapes[:, _OUTLINE].reshape(-1, 2),
            normals[:, _OUTLINE].reshape(-1, 2),
        )

    def best(self, guess: Fit, maps: Maps) -> Fit:
        """The guess, with its head moved if the cow map clearly has it elsewhere."""
        own = guess.unplaced[topology.LANDMARKS]
        points = np.concatenate([own[_OUTLINE], self._points])
        normals = np.concatenate([topology.normals_of(own)[_OUTLINE], self._normals])
        turn, origin = guess.placing[:, :2].T, guess.origin
        cow = profiles(maps.chances[COW], MAP_STRIDE, points @ turn + origin, normals @ turn, _BAND)
        contrasts = (cow[:, 0] - cow[:, 1]).reshape(len(self._carriages) + 1, -1).mean(axis=1)
        if contrasts[1:].max() < contrasts[0] + _BETTER_BY:
            return guess
        state = guess.state.copy()
        state[CARRIAGE] = self._carriages[contrasts[1:].argmax()]
        return Fit(guess.model, state)
