"""Notices when a camera still sends frames but they no longer show the lane."""

from collections import deque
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
_BLOCK, _BLOCKS_ACROSS = 16, 26  # pixels, as encoders divide a picture; and how many are compared
_DETAILED_LEVELS = 16  # from a block's darkest pixel to its lightest; a plain block always repeats
_KEYS_COMPARED = 8
_SHARES_KEPT = 4  # since now and then a key frame has a quality that none before it had
_FROZEN_SHARES = (0.03, 0.9)  # of the detailed blocks: the least and the most that is asked for
_MOVED_LEVELS, _MOVED_SHARE = 25, 0.03  # more than a change of quality or a clock can give
_LEARNING_RATE = 0.1


class ViewMonitor:
    def __init__(self) -> None:
        self.state: ViewState = "clear"
        self.light: float | None = None  # of the brighter parts: 0 is black, 1 is white
        self._sampled_s = self._keyed_s = -np.inf
        self._repetition, self._repeats = _Repetition(), False
        self._suspect: ViewState = "clear"
        self._suspect_since_s = 0.0

    def see(self, picture: Picture, now_s: float, is_key: bool = True) -> None:
        if is_key and now_s - self._keyed_s >= _SAMPLE_EVERY_S:
            self._keyed_s, self._repeats = now_s, self._repetition.goes_on(picture)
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
        black, span = (0, 255) if picture.full_range else (16, 219)
        # Blurring removes sensor noise, and the percentiles leave out a caption or clock.
        sample = cv2.blur(picture.y[::step, ::step].copy(), (3, 3))
        low, high = (np.percentile(sample, (5, 95)) - black) / span
        self.light = float(np.clip(high, 0, 1))
        if high < DARK_BELOW:
            return "dark"
        if high - low < _BLOCKED_BELOW:
            return "blocked"
        return "frozen" if self._repeats else "clear"


class _Repetition:
    """Tells one still, encoded again and again, from a live picture in which nothing moves.

    A live sensor's noise changes nearly every detailed block from one key frame to the next. A
    still's come out the same to the last bit, wherever the encoder chose the same quality. Other
    frames prove nothing, since encoders copy the quiet parts of a live picture between them.
    """

    def __init__(self) -> None:
        self._earlier: deque[Image] = deque(maxlen=_KEYS_COMPARED)
        self._shares: deque[float] = deque(maxlen=_SHARES_KEPT)
        self._live_share = 0.0  # that repeats while cows go by, if the camera smooths noise away

    def goes_on(self, key: Picture) -> bool:
        blocks = _blocks(key)
        earlier = [one for one in self._earlier if one.shape == blocks.shape]
        self._earlier.append(blocks)
        if not (earlier and blocks.size):
            return False
        same = np.any([(one == blocks).all(axis=1) for one in earlier], axis=0)
        detailed = np.ptp(blocks, axis=1) >= _DETAILED_LEVELS
        share = float(same[detailed].mean() if detailed.any() else same.all())
        if np.mean(cv2.absdiff(earlier[-1], blocks).mean(axis=1) > _MOVED_LEVELS) > _MOVED_SHARE:
            self._live_share += _LEARNING_RATE * (share - self._live_share)
            self._shares.clear()
            return False
        self._shares.append(share)
        return bool(max(self._shares) > np.clip(2 * self._live_share, *_FROZEN_SHARES))


def _blocks(picture: Picture) -> Image:
    """A sample of its blocks, one a row, from between the strips where captions are drawn."""
    rows, columns = (side // _BLOCK for side in picture.y.shape)
    grid = picture.y[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    step, strip = max(1, columns // _BLOCKS_ACROSS), rows // 7
    return grid[strip : rows - strip : step, :, ::step].swapaxes(1, 2).reshape(-1, _BLOCK**2)
