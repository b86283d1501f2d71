"""What each part of the tracker is worth."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hoofwatch.capture.video import read_frames
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking import lanes, outlines
from hoofwatch.evaluation.tracking.edges_only import passes_by_edges
from hoofwatch.evaluation.tracking.variants import Variant, no_edges
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.shape.raster import mask_of
from hoofwatch.simulation.recording import Truth, record
from hoofwatch.simulation.traffic import Entry, single_file
from hoofwatch.training.measures import Match, summary
from hoofwatch.training.walks import ScoredWalk

_BARE_MAP, _EDGES_ONLY = "The network's map, thresholded", "Moving edges, and no network"
_SETTINGS = {
    _BARE_MAP: Variant(),
    _EDGES_ONLY: Variant(),
    "Without cost paths": Variant(edge_finder=no_edges),
    "Without the gait prior": Variant(gait_prior=False),
    "Default": Variant(),
}
_COWS, _FRAME_STEP = 8, 5


def parts_table(
    datasets: Path, folders: Sequence[Path], walks: Sequence[ScoredWalk], seed: int
) -> Table:
    for_clips, for_rails = (outlines.held_out(folders, scene) for scene in ("clips", "rails"))
    usual, rng = Models.load(for_clips), np.random.default_rng(seed)
    unseen = lanes.unseen_walks(usual, walks)
    entries = [Entry(walk.name, walk.walk) for walk in unseen[:: len(unseen) // _COWS][:_COWS]]
    scene, rows = replace(lanes.PLAIN, seed=seed, rails=True), []
    with TemporaryDirectory() as scratch:
        video = Path(scratch) / "lane.mp4"
        truth = record(scene, single_file(entries, usual.searcher.model, scene, rng), video)
        fixed = datasets / "clips" / "sound-fixed.mp4"
        for name, variant in _SETTINGS.items():
            models, bare = variant.load(for_clips), name == _BARE_MAP
            real, made = (
                passes_by_edges(models, read_frames(path))
                if name == _EDGES_ONLY
                else outlines.passes_in(models, path)
                for path in (fixed, video)
            )
            clip = outlines.clip_matches(models, fixed, bare, real)
            rails = outlines.still_matches(variant.load(for_rails), datasets, "rails", False, bare)
            simulated, keypoints = _simulated(models, video, made, truth, bare)
            cells = [_cell(clip), "" if name == _EDGES_ONLY else _cell(rails), _cell(simulated)]
            rows.append([name, *cells, "none" if bare else f"{np.mean(keypoints):.2%}"])
    columns = [
        "Fixed clip (real)",
        "Rails stills (real)",
        "Rails (simulated)",
        "Keypoint error (simulated)",
    ]
    return Table("Mean IoU, and median back-line error", ["Evidence", *columns], rows)


def _simulated(
    models: Models, video: Path, passes: Sequence[FinishedPass], truth: Truth, bare: bool
) -> tuple[list[Match], list[float]]:
    tracked = [frame for finished in passes for frame in finished.frames]
    true = {frame.index: frame for _, frames in truth for frame in frames}
    matches = []
    for frame in read_frames(video):
        cow, size = true.get(frame.index), frame.picture.size
        if (
            cow
            and frame.index % _FRAME_STEP == 0
            and 0 < cow.points.min() < cow.points.max() < size[0]
        ):
            here = [each for each in tracked if each.index == frame.index]
            mask = mask_of(cow.outline, size)
            matches.append(outlines.match_of(models if bare else None, frame.picture, here, mask))
    followed = (lanes.attribute(finished, truth) for finished in passes)
    return matches, [error for each in followed for error in lanes.keypoint_errors(each)]


def _cell(matches: Sequence[Match]) -> str:
    return ", ".join(summary(matches)[2:]).replace("inf%", "missed")
