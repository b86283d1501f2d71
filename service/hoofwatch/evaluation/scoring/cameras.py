"""Real scored walks, seen through simulated cameras that must calibrate themselves.

Each camera sees the walks in runs of ten. A run is scored through the geometry that the run before
it taught, so no walk is scored through a geometry that it helped to fit.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hoofwatch.evaluation.gait import Scores, cow_numbers, fold_scorers
from hoofwatch.evaluation.scoring.intervals import Calls
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.geometry import PASSES_TO_LEARN
from hoofwatch.gait.geometry_fit import geometry_from
from hoofwatch.gait.measuring import measure
from hoofwatch.gait.mobility import at_least
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.shape.skeleton import HOOVES
from hoofwatch.simulation.mount import Mount
from hoofwatch.simulation.walkers import in_lane
from hoofwatch.training.walks import ScoredWalk

# The first is the level camera that the others are compared with.
MOUNTS = {
    "level": Mount(1.2, 5, 70),
    "near": Mount(1.2, 2, 110),
    "wide": Mount(2.6, 3, 110),
    "high": Mount(3, 3, 110),
    "far": Mount(3, 5, 80, roll_deg=5),
    "steep": Mount(3, 2, 110),
    "askew": Mount(2, 4, 90, 30),
    "high-askew": Mount(3, 3, 110, -30),
    "4:3": Mount(2, 4, 90, width_share=0.75),
    "half-width": Mount(2.6, 3, 110, 15, width_share=0.5),
    "corner": Mount(3, 2, 110, 30, width_share=0.5),
    # These lie beyond the placing advice.
    "along": Mount(2, 4, 90, 50),
    "fisheye": Mount(2.6, 2, 150),
    "overhead": Mount(4, 1.5, 110),
    "steep-flat": Mount(3, 2, 110, sees_width=False),
    "narrow": Mount(1.2, 3, 65),
}
LANE_WIDTH = 0.5  # back lengths within which cows pass nearer or further

# Gives, for a fold's walks, what each camera made of each: None where it found no cow.
Filming = Callable[[Scorer, list[ScoredWalk]], Mapping[str, Sequence[Walk | None]]]


def as_keypoints(names: Sequence[str], seed: int) -> Filming:
    rng = np.random.default_rng(seed)

    def film(_: Scorer, walks: list[ScoredWalk]) -> dict[str, list[Walk | None]]:
        placed = [
            (_on_one_floor(in_lane(each.walk)), LANE_WIDTH * (rng.random() - 0.5)) for each in walks
        ]
        return {
            name: [mount.sees(walk, mount.size_of(1080), distance) for walk, distance in placed]
            for name in names
            for mount in [MOUNTS[name]]
        }

    return film


def cameras_table(
    walks: Sequence[ScoredWalk],
    film: Filming,
    kind: str,
    seed: int,
    left_out: Collection[str] = (),
    every: int = 1,
) -> Table:
    """The cows in `left_out` are not tested, since the networks have learned from their walks."""
    tested: list[ScoredWalk] = []
    seen: dict[str, list[tuple[Scorer, Walk | None]]] = {}
    for scorer, held_out in fold_scorers(walks, seed):
        own = [walk for walk in held_out if walk.cow not in left_out][::every]
        tested += own
        for name, filmed in film(scorer, own).items():
            seen.setdefault(name, []).extend((scorer, walk) for walk in filmed)
    return compared(tested, seen, kind)


def compared(
    tested: Sequence[ScoredWalk], seen: Mapping[str, list[tuple[Scorer, Walk | None]]], kind: str
) -> Table:
    mobility, rows = np.array([walk.mobility for walk in tested]), []
    everyone = np.arange(len(tested))
    for name, passes in seen.items():
        scores = Scores.of(_three_ways(passes), mobility)
        chances = at_least(scores.probabilities)
        cells = [f"{scores.scored[0].mean():.0%}"]
        for cut in (0, 1):
            calls = Calls(chances[:1, :, cut], mobility > cut)
            figures = (calls.auc, calls.sensitivity, calls.specificity)
            cells.append(" / ".join(f"{figure(everyone):.2f}" for figure in figures))
        cells += [
            f"{Calls(its[None, :, 0], mobility > 0).accuracy(everyone):.0%}" for its in chances
        ]
        rows.append([name, _described(MOUNTS[name]), *cells])
    columns = ["Camera", "Up, away, lens", "Scored"]
    columns += ["Not sound: AUC / sensitivity / specificity", "Lame: the same"]
    columns += ["Accuracy, not sound", "From one walk", "With no geometry"]
    title = (
        f"{len(tested)} real walks of {len(set(cow_numbers(tested)))} unseen cows, through "
        f"simulated cameras, as {kind}, after {PASSES_TO_LEARN} passes"
    )
    return Table(title, columns, rows)


def _three_ways(passes: list[tuple[Scorer, Walk | None]]) -> list[list[GaitScore]]:
    """Through the camera's geometry, through the walk's own, and through none."""
    ways = []
    for place, (scorer, walk) in enumerate(passes):
        if place % PASSES_TO_LEARN == 0:
            geometry = geometry_from(
                [passes[place - back][1] for back in range(PASSES_TO_LEARN, 0, -1)]
            )
        if walk is None:
            ways.append([GaitScore("missed")] * 3)
        else:
            ways.append(
                [scorer.score(walk, geometry), scorer.score(walk), scorer.judge(measure(walk))]
            )
    return [list(way) for way in zip(*ways, strict=True)]


def _on_one_floor(walk: Walk) -> Walk:
    """Takes out the depth that the real camera saw, which set her near feet lower than her far."""
    keypoints = walk.keypoints.copy()
    floors = np.quantile(keypoints[:, HOOVES, 1], 0.7, axis=0).reshape(2, 2)
    keypoints[:, :12, 1] -= np.repeat(floors - floors.mean(axis=1, keepdims=True), 3)
    return replace(walk, keypoints=keypoints)


def _described(mount: Mount) -> str:
    words = [f"{mount.height_m:g} m, {mount.distance_m:g} m, {mount.lens_deg:g}°"]
    words += [f"{abs(mount.yaw_deg):g}° off square"] * bool(mount.yaw_deg)
    words += [f"rolled {mount.roll_deg:g}°"] * bool(mount.roll_deg)
    words += ["bodies with no width"] * (not mount.sees_width)
    return ", ".join(words + [f"width x{mount.width_share:g}"] * (mount.width_share != 1))
