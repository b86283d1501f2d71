"""Notices when a camera still sends frames but they no longer show the lane."""

from typing import Literal

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.evidence.picture import Picture

ViewState = Literal["clear", "dark", "blocked", "frozen"]

SETTLE_S = 25.0  # long enough for a cow to move off the lens, and to span two key frames
DARK_BELOW = 0.12
_BLOCKED_BELOW = 0.05
_SAMPLE_EVERY_S = 1.0
_SAMPLES_ACROSS = 160


class ViewMonitor:
    def __init__(self) -> None:
        self.state: ViewState = "clear"
        self.light: float | None = None  # of the brighter parts: 0 is black, 1 is white
        self._sample: Image = np.empty(0)
        self._sampled_s = -np.inf
        self._suspect: ViewState = "clear"
        self._suspect_since_s = 0.0

    def see(self, picture: Picture, now_s: float) -> None:
        if now_s - self._sampled_s < _SAMPLE_EVERY_S:
            return
        self._sampled_s = now_s
        seen = self._judge(picture)
        if seen != self._suspect:
            self._suspect, self._suspect_since_s = seen, now_s
        if seen == "clear" or now_s - self._suspect_since_s >= SETTLE_S:
            self.state = seen

    def _judge(self, picture: Picture) -> ViewState:
        step = max(1, picture.size[0] // _SAMPLES_ACROSS)
        last, self._sample = self._sample, picture.y[::step, ::step].copy()
        black, span = (0, 255) if picture.full_range else (16, 219)
        # Blurring removes sensor noise, and the percentiles leave out a caption or clock.
        low, high = (np.percentile(cv2.blur(self._sample, (3, 3)), (5, 95)) - black) / span
        self.light = float(np.clip(high, 0, 1))
        if high < DARK_BELOW:
            return "dark"
        if high - low < _BLOCKED_BELOW:
            return "blocked"
        return "frozen" if np.array_equal(last, self._sample) else "clear"
