"""A clock for frames that keeps rising when their timestamps stall, jump or are missing."""

LONGEST_GAP_S = 600.0  # a recorder that stops between cows leaves gaps; a longer one is a fault
_OUT_OF_ORDER_STEPS = 4
_SHORTEST_STEP_S = 1e-3
_PAUSE_S = 0.5


class Timeline:
    """Follows the timestamps while they make sense, and a fallback step while they do not."""

    def __init__(self, longest_gap_s: float = LONGEST_GAP_S) -> None:
        self._longest_gap_s = longest_gap_s
        self._time_s: float | None = None
        self._stamp_s: float | None = None
        self._offset_s: float | None = None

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
