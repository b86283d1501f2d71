"""Tracks every cow in a lane: starts, steps and ends one follower for each.

Work is rationed by a clock of 25 steps a second, so it depends neither on the frame rate nor on
what came before a cow. An empty, still lane costs a glance at each frame. Otherwise the finder runs
a few times a second, and each cow is fitted 10 to 15 times a stride.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from hoofwatch.evidence.change import changed_share, glance, without
from hoofwatch.evidence.maps import crop_around
from hoofwatch.evidence.network import (
    FINDER_SIZE,
    Detection,
    Finder,
    Mapper,
    area,
    overlap,
    share_in_view,
)
from hoofwatch.evidence.picture import Box, Picture
from hoofwatch.shape.raster import bounds_of
from hoofwatch.tracking.fitter import Searcher
from hoofwatch.tracking.follower import Follower, Moment
from hoofwatch.tracking.rails import Rails
from hoofwatch.tracking.track import Tick, Track

Polygon = Sequence[Sequence[float]]

MAX_COWS = 8  # at once; the largest are kept
_STEP_S = 0.04
_SLACK_S = 0.01  # a timestamp may be rounded down
# Between fits, which take most of the time: of one cow, of each of a queue, and of a cow who is cut
# off or whose picture does not change. Longer blurs a swinging hoof.
_FIT_STEPS, _QUEUE_STEPS, _SLOW_STEPS = 2, 3, 6
# Between runs of the finder: usually, while every cow is well fitted, and in a still, empty lane.
_FIND_STEPS, _CALM_FIND_STEPS, _IDLE_FIND_STEPS = 12, 36, 132
# Grey levels by which a glance's pixels must change, and the share that must, for a picture to be
# new and for something to have stirred.
_NEW_LEVELS, _NEW_SHARE, _STIR_LEVELS, _STIR_SHARE = 8, 0.001, 14, 0.004
# How long a lost cow is waited for, in the open and behind another. Longer may join two cows.
_PATIENCE_S, _HIDDEN_PATIENCE_S = 1.2, 4.0
_SURE = 0.5  # the finder's confidence that starts a track
# A photo in which the finder is less sure than this is looked at again, with a margin on each side.
_SURE_AT_ONCE, _AFAR_MARGIN = 0.8, 0.35
# Shares of her box in view. With less, her size and direction are guesses.
_STARTS_IN_VIEW, _ENDS_IN_VIEW, _STILL_IN_VIEW = 0.7, 0.5, 0.25
# A cow's proportions, and the most of a photo's width and height that its subject usually takes.
_SUBJECT, _SUBJECT_SHARES = np.array([1.6, 1]), np.array([0.7, 0.8])
_UNSURE_AGREEMENT = 0.8  # what a still's fit must reach where the finder is unsure of her
_LEAST_CLAIM = 0.3  # a detection that overlaps a followed cow by less is not her
# Overlaps of two boxes: they touch; a detection is a cow already followed; two fits are one cow.
_TOUCHING, _FOLLOWED, _SAME_COW = 0.1, 0.35, 0.7
_LEAST_LENGTH = 48  # pixels; a smaller cow's legs are under a pixel wide
_LEAST_FRAMES, _LEAST_DETECTIONS = 5, 2  # a shorter track is a flicker, and makes no pass


class LaneTracker:
    """`region` is a polygon in 0-1 picture coordinates. A cow's feet must be inside it."""

    def __init__(
        self,
        searcher: Searcher,
        finder: Finder,
        mapper: Mapper,
        region: Polygon | None = None,
        seed: int = 0,
    ) -> None:
        self._searcher, self._finder, self._mapper, self._seed = searcher, finder, mapper, seed
        self._region = np.array(region, np.float32) if region else None
        self.followers: list[Follower] = []
        self._size = (0, 0)
        self._rails: Rails | None = None
        self._fitted_step = self._found_step = 0
        self._shows_s = 0.0
        self._last_glance = self._found_glance = self._stirred_glance = np.zeros((0, 0), np.uint8)

    def update(self, index: int, time_s: float, picture: Picture) -> list[Track]:
        """Take the next frame, and return the tracks that have ended."""
        step = int((time_s + _SLACK_S) // _STEP_S)
        ended = self._start_over(picture, step) if picture.size != self._size else []
        seen, before = glance(picture), self._last_glance
        self._last_glance = seen
        repeats = bool(self.followers) and changed_share(before, seen, _NEW_LEVELS) < _NEW_SHARE
        self._shows_s = self._shows_s if repeats else time_s
        moment = Moment(Tick(index, time_s, self._shows_s), picture, self._rails)
        every = (
            _QUEUE_STEPS if sum(not each.is_cut_off for each in self.followers) > 1 else _FIT_STEPS
        )
        waits = repeats and step < self._fitted_step + _SLOW_STEPS
        if step // every > self._fitted_step // every and not waits:
            ended += self._step(moment, step)
        for follower in self.followers:
            follower.track.ticks.append(moment.tick)
        return ended

    def finish(self) -> list[Track]:
        return self._end(list(self.followers))

    def in_still(self, picture: Picture) -> list[Track]:
        """One track of one frame for each cow in a photograph, largest first."""
        moment = Moment(Tick(0, 0.0, 0.0), picture)
        tracks: list[Follower] = []
        detections = self._finder(picture)
        unsure = all(seen.confidence < _SURE_AT_ONCE for seen in detections)
        if unsure:
            detections = self._from_afar(picture) + detections
        detections = self._worth_following(detections, picture, _STILL_IN_VIEW)
        for seen in [_in_the_middle(picture)] * unsure + detections:
            # With no motion to correct it later, her direction is whichever fits better.
            ways = [Detection(seen.box, seen.confidence, rightwards) for rightwards in (1, 0)]
            tried = [self._new_follower(way, 0.0) for way in ways]
            merits = np.array([follower.follow(moment, []) for follower in tried])
            best = tried[
                np.argmax(merits * (1 + 0.05 * (seen.rightwards - 0.5) * np.array([1, -1])))
            ]
            least = 0 if best.is_a_cow(1) else _UNSURE_AGREEMENT
            if merits.max() > least and all(
                overlap(best.box, other.box) < _SAME_COW for other in tracks
            ):
                best.track.ticks.append(moment.tick)
                tracks.append(best)
        return [each.finish(None) for each in sorted(tracks, key=lambda each: -area(each.box))]

    def _from_afar(self, picture: Picture) -> list[Detection]:
        """The finder may miss a cow who fills the picture, most of all behind bars."""
        size = np.array(picture.size)
        wider = np.array([-_AFAR_MARGIN * size, (1 + _AFAR_MARGIN) * size])
        small = picture.size_within(2 * FINDER_SIZE[0])
        afar = Picture.from_bgr(picture.bgr(small, bounds_of(wider)))
        zoom = np.ptp(wider, axis=0) / small
        return [
            replace(seen, box=bounds_of(wider[0] + zoom * np.reshape(seen.box, (2, 2))))
            for seen in self._finder(afar)
        ]

    def _start_over(self, picture: Picture, step: int) -> list[Track]:
        ended = self.finish()
        self._size, self._rails = picture.size, Rails(picture)
        self._fitted_step = self._found_step = step - _IDLE_FIND_STEPS
        return ended

    def _step(self, moment: Moment, step: int) -> list[Track]:
        before, self._fitted_step = self._fitted_step, step
        for follower in self.followers:
            if not follower.is_cut_off or step // _SLOW_STEPS > before // _SLOW_STEPS:
                follower.follow(moment, self._boxes_beside(follower))
        if step // _FIND_STEPS > before // _FIND_STEPS and self._needs_finder(moment, step):
            self._found_step, self._found_glance = step, self._last_glance
            self._take_detections(moment)
        self._stirred_glance = self._last_glance
        return self._end([each for each in self.followers if self._has_gone(each, moment)])

    def _needs_finder(self, moment: Moment, step: int) -> bool:
        """It has nothing to add while every cow is well fitted and nothing else has stirred."""
        longest = _CALM_FIND_STEPS if self.followers else _IDLE_FIND_STEPS
        if step // longest > self._found_step // longest or not all(
            each.is_well_fitted() and each.is_a_cow(_LEAST_DETECTIONS) for each in self.followers
        ):
            return True
        # The crop's margin takes in her tail, her shadow and where she has just been.
        cows = [crop_around(each.box) for each in self.followers]
        before = self._stirred_glance if self.followers else self._found_glance
        before, now = (without(seen, cows, moment.picture) for seen in (before, self._last_glance))
        return changed_share(before, now, _STIR_LEVELS) > _STIR_SHARE

    def _boxes_beside(self, follower: Follower) -> list[Box]:
        return [other.box for other in self.followers if other is not follower]

    def _take_detections(self, moment: Moment) -> None:
        detections = self._finder(moment.picture)
        unclaimed = list(detections)
        for follower in sorted(self.followers, key=lambda each: -each.seen_s):
            claims = [follower.claim_on(seen) for seen in unclaimed]
            if max(claims, default=0) < _LEAST_CLAIM:
                continue
            seen = unclaimed[int(np.argmax(claims))]
            unclaimed.remove(seen)
            others = self._boxes_beside(follower)
            rivals = others + [other.box for other in detections if other is not seen]
            follower.sighted(
                seen, moment, others, all(overlap(seen.box, box) < _TOUCHING for box in rivals)
            )
        for seen in self._worth_following(unclaimed, moment.picture, _STARTS_IN_VIEW):
            boxes = [follower.box for follower in self.followers]
            if len(boxes) < MAX_COWS and all(overlap(seen.box, box) < _FOLLOWED for box in boxes):
                follower = self._new_follower(seen, moment.tick.time_s)
                if follower.follow(moment, boxes):
                    self.followers.append(follower)

    def _worth_following(
        self, detections: list[Detection], picture: Picture, in_view: float
    ) -> list[Detection]:
        return sorted(
            (
                seen
                for seen in detections
                if seen.box[2] - seen.box[0] >= _LEAST_LENGTH
                and share_in_view(seen.box, picture.size) >= in_view
                and self._in_region(seen.box, picture)
                and (seen.confidence >= _SURE or _is_cut_off(seen, picture))
            ),
            key=lambda seen: -area(seen.box),
        )[:MAX_COWS]

    def _in_region(self, box: Box, picture: Picture) -> bool:
        feet = np.clip(np.divide(((box[0] + box[2]) / 2, box[3]), picture.size), 0.001, 0.999)
        return self._region is None or cv2.pointPolygonTest(self._region, feet.tolist(), False) >= 0

    def _new_follower(self, seen: Detection, time_s: float) -> Follower:
        return Follower(self._searcher, self._mapper, seen, time_s, self._seed)

    def _has_gone(self, follower: Follower, moment: Moment) -> bool:
        hidden = any(overlap(follower.box, box) > _TOUCHING for box in self._boxes_beside(follower))
        lost_s = moment.tick.time_s - follower.seen_s
        return (
            lost_s > (_HIDDEN_PATIENCE_S if hidden else _PATIENCE_S)
            or share_in_view(follower.box, moment.picture.size) < _ENDS_IN_VIEW
        )

    def _end(self, gone: list[Follower]) -> list[Track]:
        self.followers = [follower for follower in self.followers if follower not in gone]
        return [
            follower.finish(self._rails)
            for follower in gone
            if len(follower.track.frames) >= _LEAST_FRAMES and follower.is_a_cow(_LEAST_DETECTIONS)
        ]


def _in_the_middle(picture: Picture) -> Detection:
    """Where a photographer puts a cow. The finder may miss her there, most of all behind bars."""
    size = np.array(picture.size)
    half = _SUBJECT * (_SUBJECT_SHARES * size / _SUBJECT).min() / 2
    return Detection(bounds_of(size / 2 + np.array([-half, half])), 0.0, 0.5)


def _is_cut_off(seen: Detection, picture: Picture) -> bool:
    """The finder is less sure of a cow who is half out of view."""
    return share_in_view(seen.box, picture.size) < _STARTS_IN_VIEW
