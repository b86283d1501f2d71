"""Copies of a video or a photo, with outlines, footfalls and scores drawn on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.encode import VideoWriter
from hoofwatch.capture.frame import Frame
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import verdict
from hoofwatch.gait.vocabulary import PHRASES, REASONS
from hoofwatch.gait.walk import GaitScore
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.overlay import HOOF_COLOURS, draw_cow
from hoofwatch.shape.skeleton import LEGS
from hoofwatch.tracking.track import TrackedFrame

_MAX_WIDTH = 1920
_CRF = 25  # with the fastest preset: encoding takes longer than the analysis does
_EVERY_CORE = 0
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def write_still_overlay(bgr: Image, passes: Sequence[FinishedPass], out: Path) -> None:
    for finished in passes:
        draw_cow(bgr, finished.frames[0])
    if not cv2.haveImageWriter(str(out)):
        raise InputError(f"{out}: a photo's overlay must end in .jpg or .png")
    try:
        out.write_bytes(cv2.imencode(out.suffix, bgr)[1].tobytes())
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None


def write_video_overlay(
    frames: Iterable[Frame], fps: float, passes: Sequence[FinishedPass], out: Path
) -> None:
    cows: defaultdict[int, list[tuple[TrackedFrame, _Caption]]] = defaultdict(list)
    for finished in passes:
        caption = _Caption(finished)
        for tracked in finished.frames:
            cows[tracked.index].append((tracked, caption))
    with VideoWriter(out, fps, crf=_CRF, preset="ultrafast", threads=_EVERY_CORE) as writer:
        for frame in frames:
            bgr = frame.picture.bgr(frame.picture.size_within(_MAX_WIDTH))
            scale = bgr.shape[1] / frame.picture.size[0]
            for tracked, caption in cows[frame.index]:
                draw_cow(bgr, tracked, scale)
                caption.draw(bgr, tracked, scale)
            writer.write(bgr, frame.time_s)


def caption_lines(gait: GaitScore) -> list[str]:
    if not gait.probabilities:
        return ["Not scored", REASONS.get(gait.reason or "", "")]
    mobility, lameness = verdict(gait.probabilities)
    reasons = [PHRASES[name] for name in gait.drivers]
    return [f"Mobility {mobility}, chance of lameness {lameness:.0%}", *reasons]


class _Caption:
    """A card above a cow: her score, its reasons, and a chart of when each hoof was planted."""

    def __init__(self, finished: FinishedPass) -> None:
        self._finished = finished
        self._cards: dict[int, Image] = {}  # by the height of a line

    def draw(self, bgr: Image, tracked: TrackedFrame, scale: float) -> None:
        line = max(12, bgr.shape[1] // 64)
        if line not in self._cards:
            self._cards[line] = self._card(line)
        card, finished = self._cards[line], self._finished
        corner = tracked.back_line.min(axis=0) * scale - (0, len(card) + line / 2)
        room = np.maximum(np.subtract(bgr.shape[1::-1], card.shape[1::-1]), 0)
        left, top = np.clip(corner, 0, room).astype(int)
        shown = bgr[top : top + card.shape[0], left : left + card.shape[1]]
        shown[:] = card[: shown.shape[0], : shown.shape[1]]
        span_s = finished.start_s, finished.end_s
        now = round(np.interp(tracked.time_s, span_s, (2 * line, card.shape[1] - line // 2)))
        shown[len(card) - 4 * (2 * line // 3) - 2 :, now : now + 2] = 255

    def _card(self, line: int) -> Image:
        texts, row, frames = (
            caption_lines(self._finished.gait),
            2 * line // 3,
            self._finished.frames,
        )
        size = line / 40
        width = line + max(cv2.getTextSize(text, _FONT, size, 1)[0][0] for text in texts)
        card = np.zeros(
            (len(texts) * line + line // 3 + 4 * row + 2, max(width, 12 * line), 3), np.uint8
        )
        for number, text in enumerate(texts, 1):
            at = line // 2, number * line - line // 6
            cv2.putText(card, text, at, _FONT, size, (255, 255, 255), 1, cv2.LINE_AA)
        columns = np.arange(2 * line, card.shape[1] - line // 2)
        times_s = np.linspace(self._finished.start_s, self._finished.end_s, len(columns))
        nearest = np.searchsorted([frame.time_s for frame in frames[:-1]], times_s)
        planted = np.array([frame.planted for frame in frames])[nearest]
        for leg, (name, colour) in enumerate(zip(LEGS, HOOF_COLOURS, strict=True)):
            bottom = len(card) - (3 - leg) * row - 3
            cv2.putText(card, name, (line // 2, bottom), _FONT, 0.7 * size, colour, 1, cv2.LINE_AA)
            card[bottom - row + 3 : bottom, columns[planted[:, leg]]] = colour
        return card
