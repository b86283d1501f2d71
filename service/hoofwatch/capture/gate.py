"""Spares the decoder an empty lane, which is most of a camera's day.

A key frame can be decoded alone. While each one looks like the one before, the packets in between
are held and then dropped. When one differs, the held packets are decoded after all, so the tracker
gets every frame since the lane was last seen empty.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import av
import cv2
import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.capture.decode import Decoder
from hoofwatch.evidence.picture import Picture

Wanted = Callable[[], bool]
"""Whether every frame is needed just now, as when a cow is being followed."""

# A trotting cow crosses 6 m of lane in about this time, so with rarer key frames all is decoded.
LONGEST_BLIND_S = 3.5
_LOOK_EVERY_S = 1.7  # at least; under half of the above, so that the next key frame is in time
_CELLS = (80, 45)  # each is a mean of many pixels, which removes sensor noise
_LIGHT_CELLS = 25  # across; what changes evenly over so wide a patch is light, and not a cow
_HIGHLIGHT = 140  # grey levels above black; a strong colour can burn out from here
_LIGHT_DOUBT = 0.2  # of a change of light; more would hide a cow who enters as a cloud goes by
# A cell has changed if it differs by 7 times the median cell, kept within these grey levels.
# More would miss a black cow in poor light, and less would take a night's noise for her.
_NOISE_TIMES, _CHANGED_LEVELS = 7, (4.0, 10.0)
_CHANGED_SHARE = 0.003  # of the cells: more than a clock's digits, and less than a cow's head
# A cow who came and went between two looks leaves a hump in the sizes of the packets, unless the
# bit rate is strictly constant. It must be this many times the usual ratio of large to small.
_HUMP_TIMES = 2.0
_HUMP_PARTS, _LEAST_BYTES = 5, 30


def always() -> bool:
    return True


@dataclass(slots=True)
class Received:
    """A packet of the video stream, and what its reader knows of its timing."""

    packet: "av.Packet[Any]"
    step_s: float  # the best guess at the time since the last one, without using its timestamp
    time_s: float = 0.0  # in decoding order, so within a few frames of the time that it is shown
    arrived_at: float | None = None  # from a camera, on the monotonic clock
    clock_rate: float = 1.0  # seconds of its timestamps in a true second


@dataclass(frozen=True)
class Decoded:
    frame: av.VideoFrame
    received: Received  # the packet that completed it
    skipped: int = 0  # frames just before it that were not decoded


class Gate:
    def __init__(self, decoder: Decoder, wanted: Wanted) -> None:
        self._decoder, self._wanted = decoder, wanted
        self._held: list[Received] = []  # from the last look on; empty while all is decoded
        self._shown = True  # False from waking until the key frame that the look has shown
        self._leading = 0  # frames lost in waking: sent after that key frame, but shown before it
        self._keyed_s = self._looked_s = -np.inf
        self._was_wanted = False  # at any time since the last look
        self._sizes: list[int] = []  # of the packets since the last look, key frames aside
        self._hump = np.inf
        self._lane: Floats | None = None  # as it has looked since it last changed

    def frames(self, packets: Iterable[Received]) -> Iterator[Decoded]:
        received = None
        for received in packets:
            self._was_wanted |= self._wanted()
            if self._was_wanted or received.time_s - self._looked_s > LONGEST_BLIND_S:
                yield from self._wake()
            if not received.packet.is_keyframe:
                self._sizes.append(received.packet.size)
            elif self._is_time_to_look(received.time_s):
                if (frame := self._look(received)) is not None:
                    yield from self._rest(frame, received)
                    continue
                yield from self._wake()
            if self._held:
                self._held.append(received)
            else:
                yield from self._decode(received)
        if received:
            yield from self._wake()
            yield from (Decoded(frame, received) for frame in self._decoder.drain())

    def _is_time_to_look(self, time_s: float) -> bool:
        keys_are_rare = self._keyed_s > -np.inf and time_s - self._keyed_s > LONGEST_BLIND_S
        self._keyed_s = time_s
        return not keys_are_rare and time_s - self._looked_s >= _LOOK_EVERY_S

    def _look(self, key: Received) -> av.VideoFrame | None:
        """The key frame, if nothing has stirred since the last look."""
        sizes, self._sizes, self._looked_s = self._sizes, [], key.time_s
        was_wanted, self._was_wanted = self._was_wanted, False
        frame = None if was_wanted else self._decoder.decode_alone(key.packet)
        if frame is None:
            return None
        cells, usual, self._hump = cells_of(self._decoder.picture(frame)), self._hump, _hump(sizes)
        # Not against the last look, or a cow who moved slowly enough would never differ from it.
        if self._lane is None or _differ(self._lane, cells):
            self._lane = cells
            return None
        return None if self._hump > _HUMP_TIMES * usual else frame

    def _rest(self, frame: av.VideoFrame, key: Received) -> Iterator[Decoded]:
        held, self._held = self._held, [key]
        if held:
            yield Decoded(frame, replace(key, step_s=key.time_s - held[0].time_s), len(held) - 1)
        else:
            yield from (Decoded(last, key) for last in self._decoder.drain())
            yield Decoded(frame, key)

    def _wake(self) -> Iterator[Decoded]:
        held, self._held = self._held, []
        if held:
            stamps = [one.packet.pts for one in held if one.packet.pts is not None]
            self._shown, self._leading = False, sum(stamp < stamps[0] for stamp in stamps)
        for received in held:
            yield from self._decode(received)

    def _decode(self, received: Received) -> Iterator[Decoded]:
        for frame in self._decoder.decode(received.packet):
            if self._shown:
                skipped, self._leading = self._leading, 0
                yield Decoded(frame, received, skipped)
            self._shown |= bool(frame.key_frame)


def _hump(sizes: list[int]) -> float:
    if len(sizes) < _HUMP_PARTS:
        return 1.0
    means = [part.mean() + _LEAST_BYTES for part in np.array_split(np.array(sizes), _HUMP_PARTS)]
    return float(max(means) / min(means))


def cells_of(picture: Picture) -> Floats:
    """A coarse grid of its brightness above black."""
    black = 0 if picture.full_range else 16
    return np.maximum(picture.grey(_CELLS).astype(np.float32) - black, 1)


def _differ(before: Floats, after: Floats) -> bool:
    """Whether they differ by more than a change in the light or the camera's exposure."""
    # In bytes, for which OpenCV has a fast median: 64 steps a doubling, from a quarter to 4 times.
    steps = np.clip(128.5 + 64 * np.log2(after / before), 0, 255).astype(np.uint8)
    gain = np.exp2(cv2.medianBlur(steps, _LIGHT_CELLS) / np.float32(64) - 2)
    change = np.abs(after - gain * before)
    # Not every cell follows the light fully, and a burnt-out one may not follow it at all.
    doubt = np.where(np.maximum(before, after) > _HIGHLIGHT, 1, _LIGHT_DOUBT)
    explained = doubt * np.abs(gain - 1) * before
    least = np.clip(_NOISE_TIMES * np.median(change), *_CHANGED_LEVELS)
    return bool(np.mean(change > least + explained) > _CHANGED_SHARE)
