"""Copies of a video or a photo, with the outlines and scores drawn on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2

from hoofwatch.arrays import Image
from hoofwatch.capture.encode import VideoWriter
from hoofwatch.capture.frame import Frame
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import verdict
from hoofwatch.gait.walk import GaitScore
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.overlay import draw_cow
from hoofwatch.tracking.track import TrackedFrame

_MAX_WIDTH = 1920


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
    cows: defaultdict[int, list[tuple[TrackedFrame, GaitScore]]] = defaultdict(list)
    for finished in passes:
        for tracked in finished.frames:
            cows[tracked.index].append((tracked, finished.gait))
    with VideoWriter(out, fps) as writer:
        for frame in frames:
            bgr = frame.picture.bgr(frame.picture.size_within(_MAX_WIDTH))
            scale = bgr.shape[1] / frame.picture.size[0]
            for tracked, gait in cows[frame.index]:
                draw_cow(bgr, tracked, scale)
                _caption(bgr, tracked, gait, scale)
            writer.write(bgr, frame.time_s)


def _caption(bgr: Image, tracked: TrackedFrame, gait: GaitScore, scale: float) -> None:
    text = f"not scored: {gait.reason}"
    if gait.probabilities:
        mobility, lameness = verdict(gait.probabilities)
        text = f"mobility {mobility}, {lameness:.0%} lame"
    size = bgr.shape[1] / 1800
    left, top = (tracked.back_line.min(axis=0) * scale).astype(int).tolist()
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    top = max(top - 2 * height, 2 * height)
    cv2.rectangle(bgr, (left - 4, top - height - 4), (left + width + 4, top + below), (0, 0, 0), -1)
    cv2.putText(bgr, text, (left, top), cv2.FONT_HERSHEY_SIMPLEX, size, (255,) * 3, 1, cv2.LINE_AA)
