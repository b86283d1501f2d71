"""The shape model: a mean cow, and modes for build, front legs, rear legs and carriage.

It spans outline and keypoints together, so keypoints can be read off any fit to an outline.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.model_file import StoredArrays
from hoofwatch.shape import topology
from hoofwatch.shape.rig import Build
from hoofwatch.shape.skeleton import KEYPOINTS

BUILD, FRONT, REAR, CARRIAGE = slice(0, 22), slice(22, 38), slice(38, 54), slice(54, 61)
COMPONENTS = (BUILD, FRONT, REAR, CARRIAGE)
MODES = CARRIAGE.stop
_JOINT_SLACK = 0.02  # back lengths; with less, the model would twist itself to reach a stray joint


@dataclass(frozen=True)
class ShapeModel(StoredArrays):
    FILE = "shape.npz"

    mean: Floats  # (119, 2)
    modes: Floats  # (61, 119, 2); a coefficient of 1 is one standard deviation
    # Prototype k of a component is that component's columns in row k.
    prototypes: Floats  # (prototypes, 61)
    quantisation_error: Floats  # (61,): the spread of real shapes about their prototypes
    build_mean: Floats  # the rig's builds, as `Build.as_vector`, for the simulator
    build_modes: Floats

    def shape(self, coefficients: Floats) -> Floats:
        """(119, 2) in the body frame, or (n, 119, 2) for (n, 61) coefficients."""
        change = coefficients @ self.flat_modes
        shape: Floats = self.mean + change.reshape(*coefficients.shape[:-1], -1, 2)
        return shape

    @cached_property
    def flat_modes(self) -> Floats:
        return self.modes.reshape(MODES, -1)

    def from_joints(self, component: slice) -> Floats:
        """(coefficients, 34): how some components must change to move the keypoints as asked."""
        moves = self.modes[component, topology.JOINTS].reshape(-1, 2 * len(KEYPOINTS))
        return np.linalg.solve(moves @ moves.T + _JOINT_SLACK**2 * np.eye(len(moves)), moves)

    def prototype_shapes(self, component: slice) -> Floats:
        """The mean cow with each of one component's prototypes."""
        coefficients = np.zeros_like(self.prototypes)
        coefficients[:, component] = self.prototypes[:, component]
        return self.shape(coefficients)

    def draw_build(self, rng: np.random.Generator) -> Build:
        weights = np.clip(rng.standard_normal(len(self.build_modes)), -2, 2)
        return Build.from_vector(self.build_mean + weights @ self.build_modes)
