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
BRISK_STRIDE_S = 1.0  # the first guess at her pace; slower strides cost nothing
TOLERANCE = 0.35  # of a pair's usual spread
WILD_FRAME_COST = 4.5  # the most that one frame can cost, so that a spike decides nothing
SHORT_STEP = 0.5  # the share of the usual cost for feet that part too little, as a hobbler's do
# Exchanging is cheap in a track whose feet often leap into each other's places, and dear otherwise.
EXCHANGE_COSTS = (6.0, 2.0)
LEAP, MANY_LEAPS = 1.2, 0.02  # in usual spreads, and as a share of frames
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
    widths, weights = np.abs(spreads(poses)), activity(times_s, poses)
    reach: Floats = np.quantile(widths, 0.75, axis=0, weights=weights, method="inverted_cdf")
    return reach


def sort_legs(times_s: Floats, poses: Floats) -> tuple[Floats, Floats]:
    """The poses with legs rightly named, and a rough phase for each, counted in strides."""
    unit_spreads = spreads(poses) / np.maximum(usual_spreads(times_s, poses), MIN_SPREAD)
    walking = activity(times_s, poses)
    costs = _misfits(unit_spreads) * walking[:, None, None]
    leaps = (np.abs(np.diff(unit_spreads, axis=0)) > LEAP).mean()
    exchange_cost = float(np.interp(leaps, [0, MANY_LEAPS], EXCHANGE_COSTS))
    # The first search finds her pace. Held to that, the second cannot invent a quick extra step.
    stride_s = BRISK_STRIDE_S
    for _ in range(2):
        namings, places = _cheapest_path(times_s / stride_s, costs, exchange_cost)
        phases = np.cumsum(np.diff(places, prepend=0) % PHASES) / PHASES
        walking_s = walking.sum() * np.median(np.diff(times_s))
        stride_s = walking_s / max(phases[-1] - phases[0], 1)
    if (_SIGNS[namings] < 0).mean() > 0.5:
        namings, phases = namings ^ _BOTH, phases + 0.5
    named = poses.copy()
    for pair, exchanged in zip(PAIRS, _SIGNS[namings].T < 0, strict=True):
        named[exchanged, pair] = np.roll(poses[exchanged, pair], 3, axis=1)
    return named, phases


def _misfits(unit_spreads: Floats) -> Floats:
    """The cost of each naming and phase in each frame."""
    named = unit_spreads[:, None, None] * _SIGNS[:, None]
    costs = np.minimum(((named - _CYCLE) / TOLERANCE) ** 2, WILD_FRAME_COST)
    is_short = (np.abs(named) < np.abs(_CYCLE)) & (named * _CYCLE > -TOLERANCE)
    misfits: Floats = np.where(is_short, SHORT_STEP * costs, costs).sum(axis=-1)
    return misfits


def activity(times_s: Floats, poses: Floats) -> Floats:
    """1 where she walks and nearly 0 where she stands, so that a long halt decides nothing."""
    widths = smoothed(times_s, np.abs(spreads(poses)), 0.1)
    change = smoothed(times_s, np.abs(np.gradient(widths, times_s, axis=0)).sum(axis=1), 0.3)
    change = np.maximum(change, 1e-9)
    walking = (change**2).sum() / change.sum()
    share: Floats = np.minimum(2 * change / walking, 1) ** 2
    return share


@kernel
def _cheapest_path(clock: Floats, costs: Floats, exchange_cost: float) -> tuple[Ints, Ints]:
    """Through costs of (frames, namings, phases). The clock counts strides at her usual pace."""
    frames = len(costs)
    totals, renamed = np.zeros((4, PHASES)), np.zeros((4, PHASES))
    named_before = np.zeros(costs.shape, np.int8)
    place_before = np.zeros(costs.shape, np.int8)
    for frame in range(frames):
        renamed[:] = 1e30
        for naming, before, place in np.ndindex(4, 4, PHASES):
            changed = naming ^ before
            total = totals[before, place] + exchange_cost * ((changed & 1) + (changed >> 1))
            if total < renamed[naming, place]:
                renamed[naming, place], named_before[frame, naming, place] = total, before
        usual = (clock[frame] - clock[max(frame - 1, 0)]) * PHASES
        totals[:] = 1e30
        for step in range(min(PHASES, 3 + int(2 * usual))):
            hurry = max(0.0, step - usual - 0.5) ** 2 / (0.5 + usual)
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
