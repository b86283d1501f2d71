"""Follows the cows in a lane, and turns each track that ends into a scored pass."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.capture.encode import as_jpeg
from hoofwatch.capture.frame import Frame
from hoofwatch.coat.flank import warp_flank
from hoofwatch.evidence.maps import crop_around
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.pipeline.models import Models as Models
from hoofwatch.pipeline.watcher import Watch, Watcher
from hoofwatch.shape import skeleton
from hoofwatch.shape.raster import bounds_of
from hoofwatch.shape.view import View
from hoofwatch.tracking.lane import LaneTracker, Polygon
from hoofwatch.tracking.track import Track, TrackedFrame

_PORTRAIT_SIZE = (480, 300)
_LEAST_VIEW_QUALITY = 0.7  # of a view of her flank; poorer ones would mislead the coat matching
_LEAST_SIDE_ON_SHARE = 0.5  # of her frames; with fewer, she was facing towards us or away


class Pipeline:
    def __init__(self, models: Models, lane: Polygon | None = None, seed: int = 0) -> None:
        self._models = models
        self._tracker = LaneTracker(models.searcher, models.finder, models.mapper, lane, seed)

    @property
    def busy(self) -> bool:
        return bool(self._tracker.followers)

    def feed(self, frame: Frame) -> list[FinishedPass]:
        return self._passes(self._tracker.update(frame.index, frame.time_s, frame.picture))

    def finish(self) -> list[FinishedPass]:
        """At the end of a file or a connection: the passes of the cows still in view."""
        return self._passes(self._tracker.finish())

    def still(self, bgr: Image) -> list[FinishedPass]:
        """An unscored pass of one frame for each cow in a photograph, largest first."""
        tracks = self._tracker.in_still(Picture.from_bgr(bgr))
        return [self._pass(track, GaitScore("still_image")) for track in tracks]

    def outlines(self) -> list[list[Floats]]:
        """The polygons of each cow in view now."""
        return [follower.track.frames[-1].outline for follower in self._tracker.followers]

    def _passes(self, tracks: list[Track]) -> list[FinishedPass]:
        return [self._pass(track, self._judge(track)) for track in tracks]

    def _judge(self, track: Track) -> GaitScore:
        faults = Counter(frame.fault for frame in track.frames)
        if faults[None] < _LEAST_SIDE_ON_SHARE * (faults[None] + faults["not_side_on"]):
            return GaitScore("not_side_on")
        frames = _clear_frames(track)
        times_s = np.array([frame.time_s for frame in frames])
        keypoints = np.array([frame.keypoints for frame in frames])
        score = (
            self._models.scorer.score(Walk(times_s, keypoints))
            if frames
            else GaitScore("too_short")
        )
        if score.scored:
            share = float(np.mean([frame.lame_share for frame in frames]))
            return replace(score, traits={**score.traits, "particle_lame_share": share})
        # Name what spoiled most of her frames, which says more than that too few were left.
        commonest, _ = faults.most_common(1)[0]
        return GaitScore(commonest) if commonest not in (None, "out_of_frame") else score

    def _pass(self, track: Track, gait: GaitScore) -> FinishedPass:
        assert track.best, "a track has a view for every frame"
        _, picture, frame = track.best
        portrait = picture.bgr(_PORTRAIT_SIZE, crop_around(bounds_of(frame.points)))
        views = [view for view in track.best_views() if view.quality >= _LEAST_VIEW_QUALITY]
        return FinishedPass(
            start_s=track.start_s,
            end_s=track.frames[-1].time_s,
            direction=track.direction,
            gait=gait,
            flanks=tuple(map(warp_flank, views)),
            picture_jpeg=as_jpeg(portrait, quality=85),
            viewpoint=_viewpoint(_clear_frames(track) or list(track.frames), picture),
            model_version=self._models.version,
            frames=tuple(track.every_frame()),
        )


def find_passes(
    models: Models, frames: Iterable[Frame], lane: Polygon | None = None, seed: int = 0
) -> Iterator[FinishedPass]:
    """The passes in these frames, found as a camera's are, but with no ids or clips."""
    watcher = Watcher(Watch(lambda *_: Pipeline(models, lane, seed)))
    return (found.finished for found in watcher.run(frames))


def views_in(models: Models, bgr: Image) -> list[View]:
    """The cows in a photograph, largest first."""
    tracker = LaneTracker(models.searcher, models.finder, models.mapper)
    return [track.best_views()[0] for track in tracker.in_still(Picture.from_bgr(bgr))]


def _clear_frames(track: Track) -> list[TrackedFrame]:
    direction = track.direction
    return [frame for frame in track.frames if not frame.fault and frame.direction == direction]


def _viewpoint(frames: list[TrackedFrame], picture: Picture) -> Viewpoint:
    keypoints = np.array([frame.keypoints for frame in frames])
    hooves = keypoints[:, skeleton.HOOVES].reshape(-1, 2)
    across, down = (hooves - hooves.mean(axis=0)).T
    return Viewpoint(
        back_length=float(np.median(skeleton.back_length(keypoints))) / picture.size[0],
        ground_height=float(np.median(hooves[:, 1])) / picture.size[1],
        tilt_deg=float(np.degrees(np.arctan2(across @ down, across @ across))),
    )
