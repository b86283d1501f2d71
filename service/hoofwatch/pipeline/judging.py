"""Turns a finished track into a walk, and the walk into a score."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from hoofwatch.evidence.picture import Size
from hoofwatch.gait.geometry import Geometry
from hoofwatch.gait.geometry_fit import Learner
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.vocabulary import FROM_TRACKER
from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.shape import skeleton
from hoofwatch.tracking.track import Track, TrackedFrame

_ENOUGH_WHOLE_FRAMES = 12  # about a second; with fewer, frames that cut her off are used too
# An outline fits easily where part of her is out of the picture. So such a frame counts as fitting
# well enough for a square view, and not well enough to vouch for a foreshortened one.
_CUT_OFF_FIT = 0.82
_UNSEEN = ("occluded", "too_dark")
_MOST_WAITING = 30  # passes of a file that are held back until its camera is known


def walk_of(track: Track, size: Size) -> Walk | None:
    """Her keypoints while she went her usual way in clear view, as precisely as they are stored."""
    direction = track.direction
    frames = [frame for frame in track.frames if frame.direction == direction]
    whole = [frame for frame in frames if frame.fault in (None, "not_side_on")]
    if len(whole) < _ENOUGH_WHOLE_FRAMES:
        whole = [frame for frame in frames if _back_in_view(frame, size)]
    if not whole:
        return None
    # Where most of a walk is side-on, the frames that fit badly are her turning in or away.
    side_on = [frame for frame in whole if frame.fault != "not_side_on"]
    used = side_on if 2 * len(side_on) >= len(whole) else whole
    keypoints = np.array([frame.keypoints for frame in used])
    inside = ((keypoints >= 0) & (keypoints <= size)).all(axis=2)
    walk = Walk(
        times_s=np.array([frame.time_s for frame in used]),
        keypoints=keypoints,
        confidence=np.array([frame.confidence for frame in used]) * inside,
        picture=size,
        outline_fit=float(
            np.median([_fit(frame) for frame in frames if frame.fault not in _UNSEEN])
        ),
    )
    return Walk.unpack(walk.pack())


def judge(scorer: Scorer, track: Track, walk: Walk | None) -> GaitScore:
    score = scorer.score(walk) if walk else GaitScore("too_short")
    if score.scored:
        share = float(np.mean([frame.lame_share for frame in track.frames]))
        return replace(score, traits={**score.traits, FROM_TRACKER: share})
    # Name what spoiled most of her frames, which says more than that too few were left.
    commonest, _ = Counter(frame.fault for frame in track.frames).most_common(1)[0]
    return GaitScore(commonest) if commonest and score.reason == "too_short" else score


def viewpoint_of(track: Track, walk: Walk | None, size: Size) -> Viewpoint:
    keypoints = walk.keypoints if walk else np.array([frame.keypoints for frame in track.frames])
    hooves = keypoints[:, skeleton.HOOVES].reshape(-1, 2)
    across, down = (hooves - hooves.mean(axis=0)).T
    return Viewpoint(
        back_length=float(np.median(skeleton.back_length(keypoints))) / size[0],
        ground_height=float(np.median(hooves[:, 1])) / size[1],
        tilt_deg=float(np.degrees(np.arctan2(across @ down, across @ across))),
    )


def straightened(scorer: Scorer, passes: Iterable[FinishedPass]) -> Iterator[FinishedPass]:
    """The passes of one file, in order, each scored through the geometry that they teach.

    The first ones wait until it is known. If the file ends in an error, they still come out.
    """
    learner, waiting = Learner(), deque[FinishedPass]()

    def released(keep: int) -> Iterator[FinishedPass]:
        while len(waiting) > keep:
            yield through(scorer, waiting.popleft(), learner.geometry)

    try:
        for finished in passes:
            waiting.append(finished)
            learner.see(finished.walk)
            yield from released(0 if learner.geometry else _MOST_WAITING)
    except Exception:
        learner.finish()
        yield from released(0)
        raise
    learner.finish()
    yield from released(0)


def through(scorer: Scorer, finished: FinishedPass, geometry: Geometry | None) -> FinishedPass:
    if not (geometry and finished.walk):
        return finished
    return replace(finished, gait=scorer.rescore(finished.gait, finished.walk, geometry))


def _fit(frame: TrackedFrame) -> float:
    return min(frame.agreement, _CUT_OFF_FIT) if frame.fault == "out_of_frame" else frame.agreement


def _back_in_view(frame: TrackedFrame, size: Size) -> bool:
    back = frame.keypoints[skeleton.WITHERS :]
    return frame.fault not in _UNSEEN and bool(((back > 0) & (back < size)).all())
