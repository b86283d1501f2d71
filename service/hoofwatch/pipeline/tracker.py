"""Follows the cows in a lane, and turns each track that ends into a scored pass."""

from collections.abc import Iterable, Iterator

from hoofwatch.arrays import Floats, Image
from hoofwatch.capture.encode import as_jpeg
from hoofwatch.capture.frame import Frame
from hoofwatch.coat.flank import warp_flank
from hoofwatch.evidence.maps import crop_around
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.walk import GaitScore
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.judging import judge, straightened, viewpoint_of, walk_of
from hoofwatch.pipeline.models import Models as Models
from hoofwatch.pipeline.watcher import Watch, Watcher
from hoofwatch.shape.raster import bounds_of
from hoofwatch.shape.view import View
from hoofwatch.tracking.lane import LaneTracker, Polygon
from hoofwatch.tracking.track import Track

_PORTRAIT_SIZE = (480, 300)
_LEAST_VIEW_QUALITY = 0.7  # of a view of her flank; poorer ones would mislead the coat matching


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
        return [self._pass(track) for track in tracks]

    def _pass(self, track: Track, gait: GaitScore | None = None) -> FinishedPass:
        assert track.best, "a track has a view for every frame"
        _, picture, frame = track.best
        walk = None if gait else walk_of(track, picture.size)
        gait = gait or judge(self._models.scorer, track, walk)
        portrait = picture.bgr(_PORTRAIT_SIZE, crop_around(bounds_of(frame.points)))
        views = [view for view in track.best_views() if view.quality >= _LEAST_VIEW_QUALITY]
        return FinishedPass(
            start_s=track.start_s,
            end_s=track.frames[-1].time_s,
            direction=track.direction,
            gait=gait,
            flanks=tuple(map(warp_flank, views)),
            picture_jpeg=as_jpeg(portrait, quality=85),
            viewpoint=viewpoint_of(track, walk, picture.size),
            model_version=self._models.version,
            frames=tuple(track.every_frame()),
            walk=walk,
        )


def find_passes(
    models: Models, frames: Iterable[Frame], lane: Polygon | None = None, seed: int = 0
) -> Iterator[FinishedPass]:
    """The passes in these frames, scored through the geometry that they teach."""
    watcher = Watcher(Watch(lambda *_: Pipeline(models, lane, seed)))
    return straightened(models.scorer, (found.finished for found in watcher.run(frames)))


def views_in(models: Models, bgr: Image) -> list[View]:
    """The cows in a photograph, largest first."""
    tracker = LaneTracker(models.searcher, models.finder, models.mapper)
    return [track.best_views()[0] for track in tracker.in_still(Picture.from_bgr(bgr))]
