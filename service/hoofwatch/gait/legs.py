"""Tells left legs from right by the order of a walk's footfalls.

Legs pass each other and never bounce back, and a front foot swings just after the hind foot on its
own side. So the spreads of the two pairs go round one cycle, nearly a quarter apart. A Viterbi
search finds the phase of that cycle in each frame, and which pairs bear each other's names.
"""

import numpy as np

from hoofwatch.arrays import Floats, Ints, kernel
from hoofwatch.gait.curves import smoothed
from hoofwatch.shape import skeleton

PAIRS = (skeleton.FRONT_LEGS, skeleton.REAR_LEGS)
PHASES = 16
HIND_LEAD = 0.21  # of a stride
BRISK_STRIDE_S = 1.0  # slower strides cost nothing, and faster ones a little
TOLERANCE = 0.35  # of a pair's usual spread
WILD_FRAME_COST = 4.5
EXCHANGE_COST = 6.0  # more than one wild frame, and less than legs that bounce apart
MIN_SPREAD = 0.12  # back lengths; feet that part less than this are shuffling

_ANGLES = 2 * np.pi * (np.arange(PHASES)[:, None] / PHASES + [0, HIND_LEAD])
_CYCLE = np.clip(1.3 * np.sin(_ANGLES), -1, 1)
# A naming is two bits: whether the front pair is exchanged, and whether the hind pair is.
_SIGNS = np.array([[1, 1], [-1, 1], [1, -1], [-1, -1]])
_BOTH = 3


def spreads(poses: Floats) -> Floats:
    """How far each pair's left foot is to the right of its partner: (frames, 2)."""
    feet_x = poses[:, skeleton.HOOVES, 0] + poses[:, skeleton.ANKLES, 0]
    return (feet_x[:, ::2] - feet_x[:, 1::2]) / 2


def usual_spreads(times_s: Floats, poses: Floats) -> Floats:
    """How far each pair's feet part at a step."""
    widths, weights = np.abs(spreads(poses)), _activity(times_s, poses)
    reach: Floats = np.quantile(widths, 0.75, axis=0, weights=weights, method="inverted_cdf")
    return reach


def sort_legs(times_s: Floats, poses: Floats) -> tuple[Floats, Floats]:
    """The poses with legs rightly named, and a rough phase for each, counted in strides."""
    unit_spreads = spreads(poses) / np.maximum(usual_spreads(times_s, poses), MIN_SPREAD)
    misses = (unit_spreads[:, None, None] * _SIGNS[:, None] - _CYCLE) / TOLERANCE
    costs = np.minimum(misses**2, WILD_FRAME_COST).sum(axis=-1)
    costs *= _activity(times_s, poses)[:, None, None]
    namings, places = _cheapest_path(times_s, costs)
    phases = np.cumsum(np.diff(places, prepend=0) % PHASES) / PHASES
    if (_SIGNS[namings] < 0).mean() > 0.5:
        namings, phases = namings ^ _BOTH, phases + 0.5
    named = poses.copy()
    for pair, exchanged in zip(PAIRS, _SIGNS[namings].T < 0, strict=True):
        named[exchanged, pair] = np.roll(poses[exchanged, pair], 3, axis=1)
    return named, phases


def _activity(times_s: Floats, poses: Floats) -> Floats:
    """1 where she walks and nearly 0 where she stands, so that a long halt decides nothing."""
    widths = smoothed(times_s, np.abs(spreads(poses)), 0.1)
    change = smoothed(times_s, np.abs(np.gradient(widths, times_s, axis=0)).sum(axis=1), 0.3)
    change = np.maximum(change, 1e-9)
    walking = (change**2).sum() / change.sum()
    activity: Floats = np.minimum(2 * change / walking, 1) ** 2
    return activity


@kernel
def _cheapest_path(times_s: Floats, costs: Floats) -> tuple[Ints, Ints]:
    """Through costs of (frames, namings, phases)."""
    frames = len(costs)
    totals, renamed = np.zeros((4, PHASES)), np.zeros((4, PHASES))
    named_before = np.zeros(costs.shape, np.int8)
    place_before = np.zeros(costs.shape, np.int8)
    for frame in range(frames):
        renamed[:] = 1e30
        for naming, before, place in np.ndindex(4, 4, PHASES):
            changed = naming ^ before
            total = totals[before, place] + EXCHANGE_COST * ((changed & 1) + (changed >> 1))
            if total < renamed[naming, place]:
                renamed[naming, place], named_before[frame, naming, place] = total, before
        brisk = (times_s[frame] - times_s[max(frame - 1, 0)]) * PHASES / BRISK_STRIDE_S
        totals[:] = 1e30
        for step in range(min(PHASES, 3 + int(2 * brisk))):
            hurry = max(0.0, step - brisk - 0.5) ** 2 / (0.5 + brisk)
            for naming, place in np.ndindex(4, PHASES):
                before = (place - step) % PHASES
                total = renamed[naming, before] + hurry + costs[frame, naming, place]
                if total < totals[naming, place]:
                    totals[naming, place], place_before[frame, naming, place] = total, before
    namings, places = np.empty(frames, np.int64), np.empty(frames, np.int64)
    naming, place = divmod(int(np.argmin(totals)), PHASES)
    for frame in range(frames - 1, -1, -1):
        namings[frame], places[frame] = naming, place
        place = place_before[frame, naming, place]
        naming = named_before[frame, naming, place]
    return namings, places
