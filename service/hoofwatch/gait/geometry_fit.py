"""Learns a camera's geometry from the cows that walk past it, with no board and no labels.

Averaged over a stride, a cow is a rigid thing that slides along a straight, level line. So in the
right geometry her withers, sacrum and feet each keep one height, and keep their distances from
each other. Her usual proportions settle what is left: the pixel aspect and the skew. Her arch and
her head are not used, so a lame herd cannot be straightened into a sound one.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.curves import smoothed
from hoofwatch.gait.geometry import PASSES_TO_LEARN, PASSES_TO_SETTLE, Geometry, on_lane
from hoofwatch.gait.measuring import Measured, measure, usable_frames
from hoofwatch.gait.upright import FEET_BEHIND, WHEELBASE, legs_seen
from hoofwatch.gait.walk import NotScorableError, Walk
from hoofwatch.shape import skeleton
from hoofwatch.shape.skeleton import HOOVES, SACRUM, WITHERS

FEWEST_PASSES = 3  # at the end of a file; fewer are each judged alone
BETTER_BY = 1.25  # how many times better a new geometry must fit, to replace a settled one
STATIONS = 8  # places along each walk
AVERAGED_OVER_S = 0.3
MIN_TRAVEL = 1.0  # back lengths; a shorter walk says too little about the camera
MAX_PAN = 0.3  # the speed of her planted hooves in the picture, as a share of her own over them

# Standard deviations of real walks. Along a walk: the heights of the withers, the sacrum and both
# pairs of feet; the back's length; and both pairs' places under it. Between cows: wheelbase, skew.
_WANDER = np.array([0.014, 0.014, 0.025, 0.025, 0.03, 0.025, 0.025])
_WHEELBASE_SD, _SKEW_SD = 0.045, 0.035
# The prior's means and deviations, in the order of `Geometry` after its unit. Squeeze and focal
# length are fitted as logarithms.
_USUAL = np.array([0, 0, 0, 0.1, 0.2, 5, 0, 0])
_SPREAD = np.array([0.01, 0.01, 0.3, 0.2, 0.4, 20, 20, 10])
_NEED_FEET = [2, 4, 5]  # squeeze, focal length and pitch
_UNKNOWN_CENTRE_SD = 0.3
_PICTURE_HEIGHT = 4.0  # in back lengths, where a keypoint file does not say
_WILD = 2.0  # standard deviations; a larger misfit pulls less and less
_ROUNDS, _SETTLED = 30, 0.05
_STEP_SHARES = np.array([1, 0.5, 0.2, 0.05])[:, None]


@dataclass(frozen=True)
class Crossing:
    """One walk past a fixed camera, reduced to what the fit needs."""

    stations: Floats  # (STATIONS, 4, 2): withers, sacrum, front feet and hind feet
    has_feet: bool
    picture: tuple[int, int] | None


class Learner:
    """Follows one camera's geometry as its walks arrive, and changes it only for good reason."""

    def __init__(self, geometry: Geometry | None = None) -> None:
        self.geometry = geometry
        self._crossings: deque[Crossing] = deque(maxlen=PASSES_TO_SETTLE)
        self._unused = 0

    def see(self, *walks: Walk | None) -> None:
        for walk in walks:
            if walk and (crossing := crossing_of(walk)):
                if self._crossings and crossing.picture != self._crossings[-1].picture:
                    self._crossings.clear()
                self._crossings.append(crossing)
                self._unused += 1
        if min(self._unused, len(self._crossings)) >= PASSES_TO_LEARN:
            self._unused, self.geometry = 0, self._best()

    def finish(self) -> None:
        if not self.geometry and len(self._crossings) >= FEWEST_PASSES:
            self.geometry = self._best()

    def _best(self) -> Geometry:
        old, new = self.geometry, fit_geometry(self._crossings)
        if not old or list(old.picture or ()) != list(new.picture or ()):
            return new
        misfits = _misfits(np.array([old.numbers, new.numbers]), self._crossings)
        old_cost, new_cost = _costs(misfits)
        settles = old.passes < new.passes == PASSES_TO_SETTLE
        return new if settles or old_cost > BETTER_BY * new_cost else old


def geometry_from(walks: Sequence[Walk | None]) -> Geometry | None:
    """Of the camera that saw these walks, if enough of them crossed its picture."""
    learner = Learner()
    learner.see(*walks)
    learner.finish()
    return learner.geometry


def measure_through(walk: Walk, geometry: Geometry | None) -> Measured | str:
    """Measures a walk through her camera's geometry or, lacking that, through her own."""
    try:
        walk = usable_frames(walk)
    except NotScorableError as error:
        return str(error)
    if geometry and geometry.suits(walk) and not pans(walk):
        return measure(geometry.straightened(walk))
    if crossing := crossing_of(walk):
        return measure(fit_geometry([crossing]).straightened(walk), as_filmed=walk)
    return measure(walk)


def pans(walk: Walk) -> bool:
    """Whether the camera followed her: then her planted hooves slide across the picture."""
    walk = walk.during(legs_seen(walk))
    if not len(walk.times_s):
        return False
    forwards = np.sign(np.median(walk.keypoints[:, WITHERS, 0] - walk.keypoints[:, SACRUM, 0]))
    # Sorting each pair makes a swap of left and right harmless.
    hooves_x = np.sort(walk.keypoints[:, HOOVES, 0].reshape(-1, 2, 2)).reshape(-1, 4)
    speeds = forwards * np.diff(hooves_x, axis=0) / np.diff(walk.times_s)[:, None]
    planted = np.quantile(speeds, 0.3)
    return bool(abs(planted) > MAX_PAN * (speeds.mean() - planted))


def crossing_of(walk: Walk) -> Crossing | None:
    """None unless she walked some way past a fixed camera."""
    try:
        walk = usable_frames(walk)
    except NotScorableError:
        return None
    with_legs = legs_seen(walk)
    has_feet = bool(with_legs.mean() > 0.5)
    walk = walk.during(with_legs) if has_feet else walk
    back = walk.keypoints[:, [WITHERS, SACRUM]]
    feet = walk.keypoints[:, HOOVES].reshape(-1, 2, 2, 2).mean(axis=2)
    if not has_feet:  # these stand-ins give the fit its unit of height, and nothing else
        feet = back + skeleton.back_length(walk.keypoints)[:, None, None] * (0, 1)
    points = smoothed(walk.times_s, np.concatenate([back, feet], axis=1), AVERAGED_OVER_S)
    forwards = np.sign(np.median(back[:, 0, 0] - back[:, 1, 0]))
    steps = (
        forwards * np.diff(points[:, :2, 0].mean(axis=1)) / skeleton.back_length(walk.keypoints)[1:]
    )
    travelled = np.maximum.accumulate(np.concatenate([[0], np.cumsum(steps)]))
    if travelled[-1] < MIN_TRAVEL or pans(walk):
        return None
    # The very ends are left out, since the average there covers half a stride.
    frames = np.searchsorted(travelled, np.linspace(0.05, 0.95, STATIONS) * travelled[-1])
    return Crossing(points[frames], has_feet, walk.picture)


def fit_geometry(crossings: Sequence[Crossing]) -> Geometry:
    """The most probable geometry. The crossings must be from one camera, at one picture size."""
    with_feet = [crossing for crossing in crossings if crossing.has_feet]
    usual, spread = _USUAL.copy(), _SPREAD.copy()
    if len(with_feet) >= min(FEWEST_PASSES, len(crossings)):
        crossings = with_feet
    else:  # a back is only a line, which cannot show how the picture is scaled across it
        spread[_NEED_FEET] = 0
    stations = np.stack([crossing.stations for crossing in crossings])
    if picture := crossings[0].picture:
        unit, centre = float(picture[1]), np.divide(picture, 2)
    else:
        heights = np.ptp(stations[..., 1], axis=2)
        lengths = np.abs(stations[:, :, 0, 0] - stations[:, :, 1, 0])
        unit = _PICTURE_HEIGHT * float(np.maximum(heights, lengths).max())
        centre, spread[:2] = stations.mean(axis=(0, 1, 2)), _UNKNOWN_CENTRE_SD
    usual[:2] = centre / unit

    def geometries(steps: Floats) -> Floats:
        numbers: Floats = np.insert(usual + steps * spread, 0, unit, axis=1)
        numbers[:, [3, 5]] = np.exp(numbers[:, [3, 5]])
        return numbers

    best = _most_probable(lambda steps: _misfits(geometries(steps), crossings), len(usual))
    return replace(
        Geometry(*geometries(best[None])[0].tolist()), passes=len(crossings), picture=picture
    )


def _misfits(geometries: Floats, crossings: Sequence[Crossing]) -> Floats:
    """For each row of `Geometry.numbers`, the misfits in standard deviations."""
    stations = np.array([crossing.stations for crossing in crossings])
    has_feet = np.array([crossing.has_feet for crossing in crossings])
    points = on_lane(geometries, stations.reshape(-1, 2)).reshape(-1, *stations.shape)
    x, y = points[..., 0], points[..., 1]
    middle = (x[..., :1] + x[..., 1:2]) / 2
    along = np.concatenate([x[..., :1] - x[..., 1:2], x[..., 2:] - middle], axis=-1)
    length = along[..., :1].mean(axis=2, keepdims=True)
    height = np.abs((y[..., 2:] - y[..., :2]).mean(axis=(2, 3), keepdims=True)) + 1e-9
    # Each axis has its own unit, so that squashing the picture gains nothing.
    along /= length + 1e-9
    measures = np.concatenate([y / height, along], axis=-1)
    wander = (measures - measures.mean(axis=2, keepdims=True)) / _WANDER
    wander[:, ~has_feet, :, 2:4] = wander[:, ~has_feet, :, 5:] = 0
    front, hind = (along[..., pair].mean(axis=2)[:, has_feet] for pair in (1, 2))
    wheelbase = np.abs(front - hind) * np.abs(length / height)[..., 0, 0][:, has_feet] + 1e-9
    skew = (front + hind) / 2 / (np.abs(front - hind) + 1e-9) + FEET_BEHIND / WHEELBASE
    proportions = np.log(wheelbase / WHEELBASE) / _WHEELBASE_SD, skew / _SKEW_SD
    return np.concatenate([wander.reshape(len(points), -1), *proportions], axis=1)


def _costs(misfits: Floats) -> Floats:
    costs: Floats = _WILD**2 * np.log1p((misfits / _WILD) ** 2).sum(axis=1)
    return costs


def _most_probable(misfits: Callable[[Floats], Floats], size: int) -> Floats:
    """Gauss-Newton, with a standard normal prior and a Cauchy loss on the misfits.

    `misfits` takes many guesses at once, which makes this several times faster than SciPy's solver.
    """
    best, nudges = np.zeros(size), 1e-4 * np.eye(size + 1, size, -1)
    for _ in range(_ROUNDS):
        here, *nudged = misfits(best + nudges)
        slopes = (np.array(nudged) - here) / 1e-4
        weighted = slopes / (1 + (here / _WILD) ** 2)
        step = -np.linalg.solve(weighted @ slopes.T + np.eye(size), weighted @ here + best)
        tries = best + _STEP_SHARES * step / max(1, np.abs(step).max())
        best = tries[np.argmin(_costs(misfits(tries)) + (tries**2).sum(axis=1))]
        if np.abs(step).max() < _SETTLED:
            break
    return best
