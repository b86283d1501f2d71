"""Learns the few averages from which the simulator invents walks."""

from collections.abc import Sequence

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.gait.rhythm import HARMONICS, Rhythm
from hoofwatch.gait.strides import Strides
from hoofwatch.shape import skeleton
from hoofwatch.simulation.gaits import Styles

MODES = 6

# Half a stride later, odd harmonics have changed sign.
_HALF_A_STRIDE = np.array([1, *np.tile((-1) ** np.arange(1, HARMONICS + 1), 2)])[:, None, None]


def fit_styles(walks: Sequence[Strides], mobility: Ints) -> Styles:
    terms = np.stack([Rhythm.fit(walk.phases, walk.poses).terms for walk in walks])
    design = np.column_stack([np.ones(len(walks)), mobility])
    line = np.tensordot(np.linalg.pinv(design), terms, axes=1)
    own = terms - np.tensordot(design, line, axes=1)
    even = (own + own[:, :, skeleton.OTHER_SIDE] * _HALF_A_STRIDE) / 2
    return Styles(
        sound=line[0],
        worsening=line[1],
        limp=_modes((own - even)[mobility >= LAME_FROM], 1)[0] * 0.7,
        individual=_modes(even, MODES),
        stride_s=np.linalg.pinv(design) @ [walk.duration_s for walk in walks],
    )


def _modes(samples: Floats, count: int) -> Floats:
    _, sizes, axes = np.linalg.svd(samples.reshape(len(samples), -1), full_matrices=False)
    modes: Floats = axes[:count] * sizes[:count, None] / np.sqrt(len(samples))
    return modes.reshape(-1, *samples.shape[1:])
