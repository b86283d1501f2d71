"""Simulated busy lanes, driven by real walks: who got a pass, and how true it was."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking.outlines import passes_in
from hoofwatch.evidence.network import area, overlap, shared_area
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.shape.raster import bounds_of
from hoofwatch.shape.skeleton import back_arch
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.recording import Truth, record
from hoofwatch.simulation.traffic import Entry, busy_lane
from hoofwatch.tracking.track import TrackedFrame
from hoofwatch.training.walks import ScoredWalk

PLAIN = Scene(size=(768, 432))
SCENES = (
    PLAIN,
    replace(PLAIN, rails=True, people=True),
    replace(PLAIN, infrared=True, noise=5, light=0.7),
    replace(PLAIN, tilt_deg=5, light_changes=True),
    replace(PLAIN, handheld=True, blur=1.0),
    replace(PLAIN, yaw_deg=15, rails=True),
    replace(PLAIN, glitch_share=0.08, people=True),
    replace(PLAIN, fps=15, light_changes=True, rails=True),
    replace(PLAIN, fps=30, tilt_deg=-3, yaw_deg=-10),
    replace(PLAIN, width=5, blur=0.8, noise=4),
)
_MIXED_SHARE = 0.1  # of a pass's frames, on another cow
_HIDDEN_AREA, _HIDDEN_SHARE = 0.1, 0.1  # of her box, in this share of her frames


@dataclass(frozen=True)
class Followed:
    """A pass, and the cow that most of it followed."""

    finished: FinishedPass
    cow: str | None
    mixed: bool
    pairs: list[tuple[TrackedFrame, TrackedFrame]]  # tracked and true


@dataclass(frozen=True)
class Outcome:
    mobility: int
    judgeable: bool  # she walked through, perhaps with a pause, and no cow hid her
    passes: list[Followed]


def unseen_walks(models: Models, walks: Sequence[ScoredWalk]) -> list[ScoredWalk]:
    return [walk for walk in walks if walk.cow not in models.manifest.pose_cows]


def attribute(finished: FinishedPass, truth: Truth) -> Followed:
    by_index = [(walker.cow, {frame.index: frame for frame in frames}) for walker, frames in truth]
    nearest = []
    for frame in finished.frames:
        box = bounds_of(frame.points)
        here = [(cow, frames[frame.index]) for cow, frames in by_index if frame.index in frames]
        scored = [(overlap(box, bounds_of(true.points)), cow, true) for cow, true in here]
        if scored and (best := max(scored, key=lambda each: each[0]))[0] > 0.3:
            nearest.append((best[1], frame, best[2]))
    if not nearest:
        return Followed(finished, None, False, [])
    ((cow, count),) = Counter(cow for cow, _, _ in nearest).most_common(1)
    pairs = [(frame, true) for whose, frame, true in nearest if whose == cow]
    return Followed(finished, cow, count < (1 - _MIXED_SHARE) * len(nearest), pairs)


def run_lanes(
    models: Models, walks: Sequence[ScoredWalk], cows: int, seed: int
) -> Iterator[tuple[list[Outcome], list[Followed]]]:
    """For each scene, its cows and all of its passes. The lamest cows come last."""
    rng = np.random.default_rng(seed)
    by_mobility = [[walk for walk in walks if walk.mobility == score] for score in range(4)]
    for number, scene in enumerate(SCENES):
        scores = sorted(each % 4 for each in range(number, number + cows // len(SCENES)))
        chosen = [by_mobility[score][rng.integers(len(by_mobility[score]))] for score in scores]
        entries = [Entry(walk.name, walk.walk, walk.mobility == 3) for walk in chosen]
        scene = replace(scene, seed=int(rng.integers(2**31)))
        walkers = list(busy_lane(entries, models.searcher.model, scene, rng))
        with TemporaryDirectory() as scratch:
            truth = record(scene, walkers, Path(scratch) / "lane.mp4")
            passes = passes_in(models, Path(scratch) / "lane.mp4")
        followed, hidden = [attribute(each, truth) for each in passes], _hidden_cows(truth)
        outcomes = [
            Outcome(
                score,
                walker.antic in ("walks", "pauses") and walker.cow not in hidden,
                [each for each in followed if each.cow == walker.cow],
            )
            for score, walker in zip(scores, walkers, strict=True)
        ]
        yield outcomes, followed


def lane_table(models: Models, walks: Sequence[ScoredWalk], cows: int, seed: int) -> Table:
    scenes = list(run_lanes(models, unseen_walks(models, walks), cows, seed))
    outcomes = [outcome for own, _ in scenes for outcome in own]
    passes = [each for _, own in scenes for each in own]
    rows = [
        ["Cows with exactly one pass", _share([len(each.passes) == 1 for each in outcomes])],
        ["Passes that mix two cows", _share([each.mixed for each in passes])],
        ["Passes of no cow", _share([each.cow is None for each in passes])],
    ]
    for score in range(4):
        own = [each for each in outcomes if each.judgeable and each.mobility == score]
        scored = [any(one.finished.gait.scored for one in each.passes) for each in own]
        rows.append([f"Unhidden walkers scored, mobility {score}", _share(scored)])
    keypoints = [error for each in passes for error in keypoint_errors(each)]
    arches = [arch_error(each) for each in passes if each.finished.gait.scored and each.pairs]
    rows.append(["Mean keypoint error, of her length", f"{np.mean(keypoints):.2%}"])
    rows.append(["Back arch error of a pass, RMS", f"{np.sqrt(np.mean(np.square(arches))):.4f}"])
    return Table(f"Simulated busy lanes, {len(outcomes)} cows", ["Measure", "Result"], rows)


def keypoint_errors(followed: Followed) -> list[float]:
    """For every frame of the pass, those partly out of view or hidden too."""
    return [
        float(
            np.linalg.norm(frame.keypoints - true.keypoints, axis=1).mean()
            / np.ptp(true.points[:, 0])
        )
        for frame, true in followed.pairs
    ]


def arch_error(followed: Followed) -> float:
    """Over the frames that were judged."""
    pairs = [pair for pair in followed.pairs if not pair[0].fault] or followed.pairs
    tracked, true = back_arch(np.array([[one.keypoints for one in pair] for pair in pairs])).T
    return float(np.median(tracked) - np.median(true))


def _hidden_cows(truth: Truth) -> set[str]:
    boxes = [{frame.index: bounds_of(frame.points) for frame in frames} for _, frames in truth]
    hidden = set()
    for (walker, _), own in zip(truth, boxes, strict=True):
        covered = {
            index
            for others in boxes
            if others is not own
            for index in own.keys() & others.keys()
            if shared_area(own[index], others[index]) > _HIDDEN_AREA * area(own[index])
        }
        if len(covered) > _HIDDEN_SHARE * len(own):
            hidden.add(walker.cow)
    return hidden


def _share(answers: Sequence[bool]) -> str:
    return f"{sum(answers)} of {len(answers)} ({sum(answers) / max(1, len(answers)):.1%})"
