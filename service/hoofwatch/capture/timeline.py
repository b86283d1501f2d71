"""A clock for frames that keeps rising when their timestamps stall, jump or are missing."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from statistics import median
from typing import NamedTuple, TypeVar

LONGEST_GAP_S = 3 * 3600.0  # a recorder that stops between cows leaves gaps; longer is a fault
_OUT_OF_ORDER_STEPS = 4
_SHORTEST_STEP_S = 1e-3
_STALLED_S = 1.5e-3  # a muxer adds one tick to a timestamp that would not otherwise rise
_PAUSE_S = 0.5
_WITNESSES = 8  # frames that are read ahead, to tell a real leap from a few wild timestamps
_RATE_SAMPLE_S = 1.0
_LEAST_RATE_SAMPLES, _MOST_RATE_SAMPLES = 3, 15
_RATE_TOLERANCE = 0.08  # of a camera's clock; less would mistake the network's jitter for a fault

T = TypeVar("T")


class Tick(NamedTuple):
    stamp_s: float | None
    step_s: float  # the best guess at the time since the last frame
    clock_rate: float = 1.0  # seconds of the timestamps in a true second


def timed(
    items: Iterable[T], tick_of: Callable[[T], Tick], longest_gap_s: float = LONGEST_GAP_S
) -> Iterator[tuple[T, float]]:
    """Each frame or packet with its time from the first, in true seconds."""
    timeline, ticks = Timeline(longest_gap_s), ((item, tick_of(item)) for item in items)
    ahead: deque[tuple[T, Tick]] = deque()
    last_s = expected_s = None
    count, excess_s = 0, 0.0
    while following := ahead.popleft() if ahead else next(ticks, None):
        item, (stamp_s, step_s, rate) = following
        count, expected_s = count + 1, None if expected_s is None else expected_s + step_s * rate
        if stamp_s is not None and last_s is not None and expected_s is not None:
            moved_s, last_s = stamp_s - last_s, stamp_s
            excess_s += moved_s * (1 - 1 / rate)
            if abs(moved_s) * max(1, 1 / rate) < _STALLED_S:
                stamp_s = None
            elif abs(stamp_s - expected_s) > _PAUSE_S * rate:
                ahead.extend(islice(ticks, _WITNESSES - len(ahead)))
                if _is_wild(stamp_s, expected_s, [tick.stamp_s for _, tick in ahead]):
                    stamp_s = None
                elif count == 2 and moved_s > _WITNESSES * step_s * rate:
                    timeline.start_again()  # a file cut from a longer one can open on a stamp of 0
        if stamp_s is not None:
            last_s = expected_s = stamp_s
        yield item, timeline.place(None if stamp_s is None else stamp_s - excess_s, step_s)


def _is_wild(stamp_s: float, expected_s: float, later: list[float | None]) -> bool:
    """Whether the timestamps after a leap go back to where they were, or wait to catch it up."""
    later_s = [one for one in later if one is not None]
    returns = any(abs(one - expected_s) < abs(stamp_s - expected_s) / 2 for one in later_s)
    return returns or any(abs(one - stamp_s) < _STALLED_S for one in later_s[:1])


class Timeline:
    """Follows the timestamps while they make sense, and a fallback step while they do not."""

    def __init__(self, longest_gap_s: float = LONGEST_GAP_S) -> None:
        self._longest_gap_s = longest_gap_s
        self._time_s: float | None = None
        self._stamp_s: float | None = None
        self._offset_s: float | None = None

    def start_again(self) -> None:
        """The next timestamp is one step on, whatever it reads."""
        self._offset_s = None

    def place(self, stamp_s: float | None, step_s: float) -> float:
        """The next frame's time. `step_s` is the best guess at the time since the last frame."""
        step_s = max(step_s, _SHORTEST_STEP_S)
        last_s = -step_s if self._time_s is None else self._time_s
        time_s = last_s + step_s
        if stamp_s is not None and stamp_s != self._stamp_s:
            if self._offset_s is None:
                self._offset_s = time_s - stamp_s
            gap_s = stamp_s + self._offset_s - last_s
            if _SHORTEST_STEP_S / 2 < gap_s <= self._longest_gap_s:
                time_s = stamp_s + self._offset_s
            elif abs(gap_s) > _OUT_OF_ORDER_STEPS * step_s:
                self._offset_s = time_s - stamp_s
        self._time_s, self._stamp_s = time_s, stamp_s
        return time_s


class Metronome:
    """The time between frames, judged from their arrivals with the jitter smoothed out."""

    def __init__(self, fps: float) -> None:
        self._usual_s = 1 / fps
        self._beat_at: float | None = None

    def step_s(self, arrived_at: float) -> float:
        last_at = arrived_at - self._usual_s if self._beat_at is None else self._beat_at
        late_s = arrived_at - last_at - self._usual_s
        if late_s > _PAUSE_S:
            step_s = arrived_at - last_at
        else:
            step_s = max(self._usual_s + 0.2 * late_s, _SHORTEST_STEP_S)
            self._usual_s = max(self._usual_s + 0.02 * late_s, _SHORTEST_STEP_S)
        self._beat_at = last_at + step_s
        return step_s


class ClockRate:
    """How fast a camera's timestamps run against the arrival of its packets.

    It is the median over the last few seconds, which a stall and the burst after it do not move.
    """

    def __init__(self) -> None:
        self.rate = 1.0
        self._samples: deque[tuple[float, float]] = deque(maxlen=_MOST_RATE_SAMPLES + 1)

    def see(self, stamp_s: float | None, arrived_at: float) -> None:
        too_soon = self._samples and arrived_at - self._samples[-1][1] < _RATE_SAMPLE_S
        if stamp_s is None or too_soon:
            return
        self._samples.append((stamp_s, arrived_at))
        rates = [(b[0] - a[0]) / (b[1] - a[1]) for a, b in pairwise(self._samples)]
        if len(rates) < _LEAST_RATE_SAMPLES or (usual := median(rates)) <= 0:
            return
        # The mean of those near the median is steadier than the median, as their jitter cancels.
        near = [rate for rate in rates if abs(rate / usual - 1) < 0.25]
        if len(near) >= _LEAST_RATE_SAMPLES:
            rate = sum(near) / len(near)
            self.rate = rate if abs(rate - 1) > _RATE_TOLERANCE else 1.0
