"""What each part of the tracker is worth on real video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hoofwatch.capture.frame import Frame
from hoofwatch.capture.video import read_frames
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking import outlines
from hoofwatch.evaluation.tracking.edges_only import passes_by_edges
from hoofwatch.evaluation.tracking.variants import Variant, no_smoothing
from hoofwatch.gait.mobility import verdict
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.tracker import find_passes
from hoofwatch.shape.skeleton import HOOVES, back_length
from hoofwatch.training.measures import Match, summary

_BARE_MAP, _EDGES_ONLY = "The network's map, thresholded", "Moving edges, and no network"
_SETTINGS = {
    "Default": Variant(),
    "Without whole-pass smoothing": Variant(smoother=no_smoothing),
    "Particles guess at every fit": Variant(particles_lead=True),
    "The same, without their gait model": Variant(particles_lead=True, gait_prior=False),
    "One particle, once she is found": Variant(particles=1),
    "Without cost paths": Variant(edge_finder=None),
    _EDGES_ONLY: Variant(),
    _BARE_MAP: Variant(),
}
_SEEDS = 3
_LEAP = 6.0  # back lengths a second, against her body; a swinging hoof reaches about 4


@dataclass
class _Results:
    matches: list[Match] = field(default_factory=list)
    walks: list[list[FinishedPass]] = field(default_factory=list)  # for each clip and seed

    def leg_cells(self) -> list[str]:
        passes = [finished for own in self.walks for finished in own]
        regularity = [finished.gait.traits.get("leg_regularity", 0) for finished in passes]
        spreads = [np.ptp(_chances(own) or [np.nan]) for own in self.walks if own]
        leaps = sum(map(_leaps, passes)) / sum(each.end_s - each.start_s for each in passes)
        scored = f"{len(_chances(passes))} of {_SEEDS * len(self.walks)}"
        spread = f"{np.mean(spreads):.3f}".replace("nan", "")
        return [scored, f"{np.mean(regularity):.3f}", f"{60 * leaps:.0f}", spread]


def parts_table(datasets: Path, folders: Sequence[Path], seed: int) -> Table:
    folder = outlines.held_out(folders, "clips")
    results = {name: _Results() for name in _SETTINGS}
    models = {name: variant.load(folder) for name, variant in _SETTINGS.items()}
    for path in outlines.masked_clips(datasets):
        frames = list(read_frames(path))
        masks = outlines.clip_masks(path, frames)
        for name, own in results.items():
            runs = [_track(name)(models[name], frames, seed + each) for each in range(_SEEDS)]
            bare = models[name] if name == _BARE_MAP else None
            own.matches += [
                match for run in runs for match in outlines.matches_of(run, masks, bare)
            ]
            own.walks.append([max(run, key=lambda each: len(each.frames)) for run in runs if run])
    rows = [
        [
            name,
            *(cell.replace("inf%", "missed") for cell in summary(own.matches)[2:]),
            *([""] * 4 if name == _BARE_MAP else own.leg_cells()),
        ]
        for name, own in results.items()
    ]
    columns = ["Tracker", "IoU", "Back-line error", "Scored", "Leg regularity"]
    columns += ["Leaps a minute", "Spread over seeds"]
    return Table(f"The real masked clips, {_SEEDS} seeds each", columns, rows)


def _track(name: str) -> Callable[[Models, Sequence[Frame], int], list[FinishedPass]]:
    if name == _EDGES_ONLY:
        return passes_by_edges
    return lambda models, frames, seed: list(find_passes(models, frames, seed=seed))


def _chances(passes: Sequence[FinishedPass]) -> list[float]:
    return [verdict(each.gait.probabilities)[1] for each in passes if each.gait.probabilities]


def _leaps(finished: FinishedPass) -> int:
    """How often a hoof moves faster than a cow's can: it was lost, or took another's name."""
    if not finished.walk:
        return 0
    keypoints, steps_s = finished.walk.keypoints, np.diff(finished.walk.times_s)
    along = (keypoints[:, HOOVES, 0] - keypoints[:, -1:, 0]) / back_length(keypoints)[:, None]
    return int((np.abs(np.diff(along, axis=0)) > _LEAP * steps_s[:, None]).sum())
