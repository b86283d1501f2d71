"""Line search, nearest edge and cost path, with and without regions (Smith and Lovell)."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hoofwatch.arrays import Floats
from hoofwatch.capture.still import read_still
from hoofwatch.capture.video import read_frames
from hoofwatch.errors import InputError
from hoofwatch.evaluation.studies import edge_measures, surfaces
from hoofwatch.evaluation.studies.findings import Findings, beside, panels
from hoofwatch.evaluation.studies.real_clips import on_real_clips
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking.variants import Variant
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.tracking.refine import path_offsets
from hoofwatch.training.labelled import Labelled
from hoofwatch.training.pictures import read_mask

EDGES = {
    "Line search": edge_measures.line_search,
    "Nearest edge": edge_measures.nearest_edge,
    "Cost path": edge_measures.cost_path,
}
REGIONS = {
    "none": lambda guess: 0.0,
    "eq. 4": edge_measures.printed_region,
    "Hoofwatch's": edge_measures.coat_region,
}
IN_TRACKER = {
    "No edge search": Variant(edge_finder=None),
    "Line search": Variant(edge_finder=edge_measures.by_line_search),
    "Nearest edge": Variant(edge_finder=edge_measures.by_nearest_edge),
    "Cost path": Variant(edge_finder=partial(path_offsets, coat_weight=0)),
    "Cost path and region": Variant(),
}
PUBLISHED_MODES = {("Cost path", "eq. 4"): 86}  # fig. 4a; the text gives no other for one camera
SCENES = ("clips", "darmstadt", "rails")
_FRAMES = 12  # of each scene


def run(datasets: Path, models: Path | None) -> Findings:
    tracked = on_real_clips(datasets, models or SHIPPED_MODELS, IN_TRACKER)
    measured = np.array(
        [[_surfaces(each) for each in _pictures(datasets, scene)] for scene in SCENES]
    )
    return Findings([_conditioning(measured), tracked], _plot(np.concatenate(list(measured))))


def _surfaces(picture: Labelled) -> Floats:
    """(edge measures, region measures, shifts down, shifts across)"""
    truth = surfaces.true_hypothesis(picture.bgr, picture.cows()[0])
    values = surfaces.surfaces(truth, [*EDGES.values(), *REGIONS.values()])
    return values[: len(EDGES), None] + values[len(EDGES) :]


def _pictures(datasets: Path, scene: str) -> Iterator[Labelled]:
    pattern = "clips/*.masks/*.png" if scene == "clips" else f"stills/{scene}/*.mask.png"
    masks = sorted(datasets.glob(pattern))
    if len(masks) < _FRAMES:
        raise InputError(f"{datasets}: fewer than {_FRAMES} masks match {pattern}")
    for path in (masks[len(masks) * number // _FRAMES] for number in range(_FRAMES)):
        labels = read_mask(path)
        if scene == "clips":
            frames = read_frames(path.parent.with_suffix(".mp4"))
            bgr = next(frame for frame in frames if frame.index == int(path.stem)).picture.bgr()
            yield Labelled(scene, bgr, labels > 0)
        else:
            yield Labelled(scene, read_still(path.with_suffix("").with_suffix(".jpg")), labels)


def _conditioning(measured: Floats) -> Table:
    rows = []
    for edge, region in np.ndindex(len(EDGES), len(REGIONS)):
        names, scenes = (list(EDGES)[edge], list(REGIONS)[region]), measured[:, :, edge, region]
        modes = np.array([list(map(surfaces.count_modes, scene)) for scene in scenes])
        every = np.concatenate(list(scenes))
        rows.append(
            [
                *names,
                beside(modes.mean(), PUBLISHED_MODES.get(names)),
                *(f"{count:.1f}" for count in modes.mean(axis=1)),
                f"{np.median(list(map(surfaces.peak_error, every))):.1f}",
                f"{100 * np.mean(list(map(surfaces.basin_share, every))):.0f}",
            ]
        )
    return Table(
        f"Likelihood surfaces on {len(SCENES) * _FRAMES} real frames (paper in brackets)",
        ["Edges", "Region", "Modes", *SCENES, "Peak's error, pixels", "Basin, %"],
        rows,
    )


def _plot(frames: Floats) -> Figure:
    """The frame with the median number of modes, over all the measures."""
    totals = [sum(map(surfaces.count_modes, np.concatenate(list(frame)))) for frame in frames]
    typical = frames[np.argsort(totals)[len(totals) // 2]]
    shown = [*typical[:, 0], *typical[:, -1]]
    names = [edge + region for region in ("", " and region") for edge in EDGES]
    plot, axes = panels(
        [f"{name}: modes {surfaces.count_modes(s)}" for name, s in zip(names, shown, strict=True)]
    )
    for panel, surface in zip(axes, shown, strict=True):
        plot.colorbar(panel.pcolormesh(surfaces.SHIFTS, surfaces.SHIFTS, np.exp(surface)))
        panel.plot(*surfaces.SHIFTS[np.argwhere(surfaces.peaks(surface)).T[::-1]], "r.", ms=4)
        panel.set(aspect=1, xlabel="shift across, pixels", ylabel="shift down")
        panel.invert_yaxis()
    return plot
