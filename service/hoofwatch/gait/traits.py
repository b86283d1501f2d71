"""Named measurements of a walk.

Lengths are in heights: the distance from her back down to her hooves. That depends far less than
back length does on where a tracker puts the withers.
"""

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.curves import smoothed
from hoofwatch.gait.rhythm import Rhythm
from hoofwatch.gait.strides import SAMPLES_PER_STRIDE, Strides
from hoofwatch.gait.walk import NotScorableError
from hoofwatch.shape import skeleton
from hoofwatch.shape.skeleton import NOSE, POLL, SACRUM, WITHERS

MIN_REGULARITY = 0.35  # the share of her feet's motion that repeats from stride to stride
BACKING = -0.1  # lopsidedness; about 0.3 at a walk, and as far below 0 when she steps backwards
SURE_STRIDES, SURE_REGULARITY = 1.75, 0.9  # with less, bad tracking can look like backing
DRIFT = 0.6  # strides; smoothing over this leaves nothing that repeats once a stride
SLOW_DRIFT = 2.5  # strides; a narrower one would take some of a short walk's bob with it
NOD_PHASE = np.exp(-0.75j * np.pi)  # a sore cow's head is lowest as a front foot lands

_PHASES = np.arange(SAMPLES_PER_STRIDE) / SAMPLES_PER_STRIDE
_MID_STANCE = slice(3, 19)  # of a foot's speeds at those phases, from the fastest backwards


def posture_traits(poses: Floats) -> dict[str, float]:
    """From upright poses in heights, however few."""
    y = poses[..., 1]
    return {
        "back_arch": float(np.median(skeleton.back_arch(poses) * skeleton.back_length(poses))),
        "head_height": float(np.median(y[:, WITHERS] - y[:, POLL])),
        "nose_height": float(np.median(y[:, WITHERS] - y[:, NOSE])),
    }


def stride_traits(strides: Strides) -> dict[str, float]:
    """Raises NotScorableError where her feet do not move as a walking cow's do."""
    height = np.median(strides.poses[:, skeleton.HOOVES, 1].mean(axis=1))
    poses, phases = strides.poses / height, strides.phases
    traits = _carriage(poses, phases) | _legs(poses, phases)
    traits["stride_duration_s"] = strides.duration_s
    traits["speed"] = traits["stride_length"] / strides.duration_s
    return {name: float(value) for name, value in traits.items()}


def _carriage(poses: Floats, phases: Floats) -> dict[str, float]:
    y = poses[..., 1]
    heights = (y[:, NOSE] + y[:, POLL]) / 2, y[:, WITHERS] - y[:, SACRUM]
    # A head that slowly sinks or rises would leak into the nod and the bob.
    head, pitch = (Rhythm.fit(phases, each - smoothed(phases, each, DRIFT)) for each in heights)
    bob = heights[0] - smoothed(phases, heights[0], SLOW_DRIFT)
    return {
        "back_rock": np.abs(pitch.beat(2)).item(),
        "head_nod": (head.beat(2) / NOD_PHASE).real.item(),
        "head_bob": Rhythm.fit(phases, bob).limp(),
    }


def _legs(poses: Floats, phases: Floats) -> dict[str, float]:
    feet_x = (poses[:, skeleton.HOOVES, 0] + poses[:, skeleton.ANKLES, 0]) / 2
    feet = Rhythm.fit(phases, feet_x)
    usual_x = feet.at(_PHASES)
    regularity = 1 - (feet_x - feet.at(phases)).var(axis=0).sum() / feet_x.var(axis=0).sum()
    # A planted foot slides back under the body at the body's own speed.
    velocities = (np.roll(usual_x, -1, axis=0) - usual_x) * SAMPLES_PER_STRIDE
    stride = -np.sort(velocities, axis=0)[_MID_STANCE].mean()
    # A quick swing forward and a slow slide back make a second harmonic in step with the first.
    lopsided = (feet.beat(2) / feet.beat(1) ** 2 * np.abs(feet.beat(1))).imag
    if regularity < MIN_REGULARITY or stride <= 0:
        raise NotScorableError("too_noisy")
    if lopsided.mean() < BACKING:
        sure = len(phases) > SURE_STRIDES * SAMPLES_PER_STRIDE and regularity > SURE_REGULARITY
        raise NotScorableError("not_walking" if sure else "too_noisy")
    hind_lead = np.angle(feet.beat(1)[2:] / feet.beat(1)[:2]) / (2 * np.pi)
    front_hooves_y = Rhythm.fit(phases, poses[:, skeleton.HOOVES[:2], 1]).at(_PHASES)
    return {
        "leg_regularity": regularity,
        "stride_length": stride,
        "tracking_up": (feet.terms[0, 2:] - feet.terms[0, :2] + stride * (1 - hind_lead)).mean(),
        "stance_share": _stance_share(lopsided[2:].mean()),
        "hoof_lift": np.ptp(front_hooves_y, axis=0).mean(),
        "front_asymmetry": _asymmetry(phases, feet_x[:, :2]) / stride,
        "hind_asymmetry": _asymmetry(phases, feet_x[:, 2:]) / stride,
    }


def _stance_share(lopsided: float) -> float:
    """For a foot whose speed over the ground rises and falls as half a sine wave."""
    shares = np.linspace(0.305, 0.905, 31)
    swings = np.outer([1, 2], 1 - shares)
    first, second = np.cos(np.pi * swings) / (1 - 4 * swings**2) / [[1], [2]]
    return float(np.interp(lopsided, second / first, shares))


def _asymmetry(phases: Floats, pair_x: Floats) -> float:
    """How far one foot's path is from its partner's, half a stride later.

    Their mean positions are not compared, since an oblique view parts near legs from far ones.
    """
    together = Rhythm.fit(phases, pair_x[:, 0] + pair_x[:, 1])
    apart = Rhythm.fit(phases, pair_x[:, 0] - pair_x[:, 1])
    return float(np.linalg.norm(np.array([together.limp(), apart.beat(2), together.beat(3)])))
