"""What the tracker gives: a cow's outline over time, and how far each frame can be trusted."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from hoofwatch.arrays import Bools, Floats
from hoofwatch.evidence.maps import Crop
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.curves import cubic
from hoofwatch.shape import topology
from hoofwatch.shape.skeleton import KEYPOINTS, LEGS, MID_BACK
from hoofwatch.shape.view import View
from hoofwatch.tracking.legs import Candidates

Direction = Literal["left", "right"]
Fault = Literal["too_dark", "out_of_frame", "occluded", "not_side_on"]

# About a minute of analysed frames, and of decoded ones at 60 a second. A cow may stand for hours.
_MAX_FRAMES, _MAX_TICKS = 900, 3600
_MAX_VIEWS, _VIEW_INTERVAL_S = 6, 0.35
_LONGEST_GAP_S = 0.5  # between fits; across a longer gap, an outline would be a guess


@dataclass(frozen=True)
class Tick:
    """A decoded frame. If it repeats an earlier one, `shows_s` is that one's time."""

    index: int
    time_s: float
    shows_s: float


@dataclass(frozen=True)
class LegSearch:
    """What one frame shows of her legs, kept until her whole pass can be smoothed."""

    found: Candidates
    shape: Floats  # (119, 2): the frame's fit, in the body frame
    to_picture: Floats  # (2, 3), from the body frame


@dataclass(frozen=True)
class TrackedFrame:
    """In the source's pixels."""

    index: int
    time_s: float
    points: Floats  # (306, 2), in the order of `topology.outline_of`
    keypoints: Floats  # (17, 2)
    direction: Direction
    fault: Fault | None  # why her gait cannot be judged here
    lame_share: float  # of the particles
    agreement: float = 1.0  # IoU of the fitted shape with the cow map
    # For each keypoint, from 1 where the picture shows it clearly to 0 where it is only inferred.
    confidence: Floats = field(default_factory=lambda: np.ones(len(KEYPOINTS)))
    planted: Bools = field(default_factory=lambda: np.zeros(len(LEGS), np.bool_))  # each hoof
    search: LegSearch | None = None

    @property
    def outline(self) -> list[Floats]:
        return topology.polygons_of(self.points)

    @property
    def back_line(self) -> Floats:
        return self.points[topology.along_outline(topology.BACK_LINE)]

    def as_fields(self, stretch: float = 1.0) -> dict[str, object]:
        """For JSON. `stretch` undoes the widening of a video whose pixels are not square."""
        points, keypoints = (np.round(at / (stretch, 1), 2) for at in (self.points, self.keypoints))
        return {
            "index": self.index,
            "time_s": round(self.time_s, 4),
            "outline": [polygon.tolist() for polygon in topology.polygons_of(points)],
            "keypoints": dict(zip(KEYPOINTS, keypoints.tolist(), strict=True)),
        }


@dataclass
class Track:
    start_s: float
    frames: deque[TrackedFrame] = field(default_factory=lambda: deque(maxlen=_MAX_FRAMES))
    ticks: deque[Tick] = field(default_factory=lambda: deque(maxlen=_MAX_TICKS))
    views: list[tuple[float, View, Crop]] = field(default_factory=list)  # with time and place
    best: tuple[float, Picture, TrackedFrame] | None = None  # for her portrait; its merit first

    @property
    def direction(self) -> Direction:
        """The way she faced for most of the time that her gait could be seen."""
        frames = [frame for frame in self.frames if not frame.fault] or self.frames
        return Counter(frame.direction for frame in frames).most_common(1)[0][0]

    def offer_view(self, view: View, crop: Crop) -> None:
        """Offer the latest frame's view. A few good ones are kept, spread over the pass."""
        frame, picture = self.frames[-1], crop.picture
        off_centre = abs(frame.keypoints[MID_BACK, 0] / picture.size[0] - 0.5)
        if self.best is None or view.quality - off_centre > self.best[0]:
            self.best = view.quality - off_centre, picture, frame
        if self.views and frame.time_s - self.views[-1][0] < _VIEW_INTERVAL_S:
            if view.quality > self.views[-1][1].quality:
                self.views[-1] = self.views[-1][0], view, crop
            return
        if len(self.views) > _MAX_VIEWS:
            self.views.pop(int(np.argmin([kept.quality for _, kept, _ in self.views])))
        self.views.append((frame.time_s, view, crop))

    def best_views(self) -> list[View]:
        direction = self.direction
        views = [view for _, view, _ in self.views if view.direction == direction]
        return sorted(views, key=lambda view: -view.quality)[:_MAX_VIEWS]

    def every_frame(self) -> Iterator[TrackedFrame]:
        """The analysed frames, and outlines interpolated for the decoded frames between them."""
        frames = list(self.frames)
        times = np.array([frame.time_s for frame in frames])
        shapes = np.array([np.concatenate([frame.points, frame.keypoints]) for frame in frames])
        rightwards = np.array([frame.direction == "right" for frame in frames])
        joined = (np.diff(times) <= _LONGEST_GAP_S) & ~np.diff(rightwards)
        speeds = _speeds(times, shapes, joined)
        ticks = list(self.ticks)
        times_s, shows_s = np.array([(tick.time_s, tick.shows_s) for tick in ticks]).T
        before = np.maximum(np.searchsorted(times, times_s, side="right") - 1, 0)
        after = np.minimum(before + 1, len(frames) - 1)
        gaps_s = times[after] - times[before]
        drawn = (times_s == times[before]) | ((gaps_s > 0) & (gaps_s <= _LONGEST_GAP_S))
        shares = np.maximum(shows_s - times[before], 0) / (gaps_s + 1e-9)
        shares *= np.append(joined, False)[before]
        # A cubic: a swinging hoof does not keep one speed from fit to fit.
        slopes = (gaps_s[:, None, None] * speeds[at] for at in (before, after))
        between = cubic(
            shapes[before], shapes[after], next(slopes), next(slopes), shares[:, None, None]
        )
        for number in np.flatnonzero(drawn).tolist():
            tick, frame, shape = ticks[number], frames[before[number]], between[number]
            yield replace(
                frame,
                index=tick.index,
                time_s=tick.time_s,
                points=shape[: -len(KEYPOINTS)],
                keypoints=shape[-len(KEYPOINTS) :],
                planted=frame.planted & (frames[after[number]].planted | (shares[number] == 0)),
            )


def _speeds(times: Floats, shapes: Floats, joined: Bools) -> Floats:
    """Each point's velocity at each frame, from the frames on either side that are joined to it."""
    here = np.arange(len(times))
    before, after = here - np.append(False, joined), here + np.append(joined, False)
    spans_s = times[after] - times[before] + 1e-9
    speeds: Floats = (shapes[after] - shapes[before]) / spans_s[:, None, None]
    # No faster than a cubic can take without overshooting, or a planted hoof would rock.
    steps = np.abs(np.diff(shapes, axis=0)) / (np.diff(times)[:, None, None] + 1e-9)
    limit = 3 * np.minimum(steps[:-1], steps[1:])
    speeds[1:-1] = np.clip(speeds[1:-1], -limit, limit)
    return speeds
