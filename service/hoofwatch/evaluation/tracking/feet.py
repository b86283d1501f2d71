"""Whether the drawn legs stand on real feet, and stay there while she bears weight on them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking.outlines import held_out, passes_in
from hoofwatch.evidence.network import overlap
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.tracker import Pipeline
from hoofwatch.shape import skeleton, topology
from hoofwatch.shape.raster import bounds_of
from hoofwatch.tracking.track import TrackedFrame
from hoofwatch.training.marked import MarkedCow, marked_cows

NEAR = 0.02  # of her length
_SAME_COW = 0.5  # overlap of the drawn cow's box with the marked one
_FETLOCK_DOWN = slice(4 * topology.DENSITY, 9 * topology.DENSITY + 1)  # of a leg's polygon
_SWINGING = 1.0  # a swinging hoof is about three times as fast as her body
_SPEED_S, _SHORTEST_STANCE_S = 0.1, 0.3


def feet_tables(datasets: Path, folders: Sequence[Path]) -> list[Table]:
    rows = []
    for scene in ("yard", "race"):
        models = Models.load(held_out(folders, scene))
        measured = [(cow.side_on, foot_gaps(models, cow)) for cow in marked_cows(datasets, scene)]
        for name, every_view in (("side-on", False), ("every view", True)):
            cows = [gaps for side_on, gaps in measured if side_on or every_view]
            gaps = np.concatenate(cows)
            counts = len(cows), sum(np.isinf(own).any() for own in cows), len(gaps)
            shares = (f"{share:.1%}" for share in (gaps <= NEAR).mean(axis=0))
            rows.append([f"{scene}, {name}", *map(str, counts), *shares])
    columns = [
        "Scene",
        "Cows",
        "Missed",
        "Feet",
        "Near the lower leg",
        "Near its centre line",
        "Near a whole leg",
    ]
    clip = datasets / "clips" / "sound-fixed.mp4"
    passes = passes_in(Models.load(held_out(folders, "clips")), clip)
    slides = [slide for finished in passes for slide in hoof_slides(finished.frames)]
    cells = [clip.name, str(len(slides)), f"{np.median(slides):.2%}", f"{max(slides):.2%}"]
    return [
        Table("Real feet within 2% of her length, by models that never saw them", columns, rows),
        Table("How far a planted hoof slides", ["Real clip", "Stances", "Median", "Most"], [cells]),
    ]


def foot_gaps(models: Models, cow: MarkedCow) -> Floats:
    """From each visible foot to a lower leg, its centre line and a whole leg, in her lengths."""
    drawn = [finished.frames[0] for finished in Pipeline(models).still(cow.bgr)]
    hers = [frame for frame in drawn if overlap(bounds_of(frame.points), cow.box) > _SAME_COW]
    if not hers:
        return np.full((cow.seen.sum(), 3), np.inf)
    legs = [polygon[_FETLOCK_DOWN] for polygon in hers[0].outline[1:]]
    bones = hers[0].keypoints[np.column_stack([skeleton.ANKLES, skeleton.HOOVES])]
    gaps = [
        [_gap(foot, legs), _gap(foot, list(bones)), _gap(foot, hers[0].outline[1:])]
        for foot in cow.feet[cow.seen]
    ]
    return np.reshape(np.divide(gaps, cow.length), (-1, 3))


def hoof_slides(frames: Sequence[TrackedFrame]) -> Iterator[float]:
    """For a fixed camera: how far each hoof strays between one swing and the next, in her lengths.

    Swings are found from speed alone, and not from what the tracker says is planted.
    """
    frames = [frame for frame in frames if not frame.fault]
    times_s = np.array([frame.time_s for frame in frames])
    keypoints = np.array([frame.keypoints for frame in frames])
    length = np.median([np.ptp(frame.points[:, 0]) for frame in frames])
    pace = np.ptp(keypoints[:, skeleton.MID_BACK, 0]) / np.ptp(times_s)
    for hoof in keypoints[:, skeleton.HOOVES].swapaxes(0, 1):
        before, after = (np.interp(times_s + s, times_s, hoof[:, 0]) for s in (-_SPEED_S, _SPEED_S))
        swinging = np.abs(after - before) / (2 * _SPEED_S) > _SWINGING * pace
        # Lifting and landing belong to the swing.
        near_swing = (np.abs(times_s[:, None] - times_s[swinging]) <= _SPEED_S).any(axis=1)
        for run in np.split(np.arange(len(hoof)), np.flatnonzero(np.diff(near_swing)) + 1):
            if not near_swing[run[0]] and np.ptp(times_s[run]) >= _SHORTEST_STANCE_S:
                yield float(np.linalg.norm(np.ptp(hoof[run], axis=0)) / length)


def _gap(point: Floats, polygons: Sequence[Floats]) -> float:
    depths = (cv2.pointPolygonTest(p.astype(np.float32), point.tolist(), True) for p in polygons)
    return max(0.0, -max(depths))
