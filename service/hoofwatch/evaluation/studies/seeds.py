"""How many seeds a set of silhouettes needs, and how well their landmarks land (thesis 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.evaluation.studies.figures import KINDS, draw_figure, draw_sizes, photograph
from hoofwatch.evaluation.studies.findings import Findings, panels
from hoofwatch.evaluation.table import Table
from hoofwatch.training.pictures import read_mask
from hoofwatch.training.shapes.polygon import contour_of, sides_of
from hoofwatch.training.shapes.seed_fit import STIFFNESS
from hoofwatch.training.shapes.seeds import REJECTED, Grouping, Seeder

COUNTS = (1, 2, 3, 4, 5, 6)
STIFFNESSES = (1.0, STIFFNESS)
KEPT_SHARES = (1.0, 0.9, 0.75, 0.5)
_INDIVIDUALS, _POSES = 3, 20
_UNSQUEEZED = (960, 540)
_MUZZLE, _TAIL_HEAD = 0, 3  # the forehead and the withers lie between them in the files


@dataclass(frozen=True)
class Silhouettes:
    name: str
    contours: list[Floats]
    truths: list[Floats]  # where each one's features really are
    units: Floats  # pixels in a unit of error, for each
    kinds: Ints  # those of one kind have the same features
    sources: Ints  # the individual or the clip
    places_on_a_side: int  # 1 if the features are corners


def run(datasets: Path, seed: int) -> Findings:
    sets = [card_figures(np.random.default_rng(seed)), real_cows(datasets)]
    plot, axes = panels(
        [f"{each.name}: {what}" for what in ("fit score", "landmark error") for each in sets], 2
    )
    rows, rejections = [], []
    for column, each in enumerate(sets):
        for stiffness in STIFFNESSES:
            seeder = Seeder(each.contours, stiffness)
            chosen = seeder.choose(max(COUNTS))
            groupings = [seeder.settle(chosen[:count], simplify=True) for count in COUNTS]
            measures = {
                "Mean fit score": (3, [grouping.scores.mean() for grouping in groupings]),
                "Landmark error": (1, [_error(grouping, each) for grouping in groupings]),
            }
            for panel, (_, values) in zip(axes[column::2], measures.values(), strict=True):
                panel.plot(COUNTS, values, "o-", label=f"stiffness {stiffness:g}")
            if each.kinds.any():
                measures["Sorted by kind, %"] = (0, [_sorted(g.groups, each) for g in groupings])
                rejections.append(_rejecting(seeder, groupings[len(KINDS) - 1], each))
            rows += [
                [each.name, f"{stiffness:g}", name, *(f"{value:.{decimals}f}" for value in values)]
                for name, (decimals, values) in measures.items()
            ]
    for panel, unit in zip(axes, ("mean", "mean", "pixels", "% of her length"), strict=True):
        panel.set(xlabel="seeds", ylabel=unit, ylim=0)
    axes[0].legend()
    title = (
        f"By number of seeds: {len(sets[0].contours)} generated figures (error in pixels) and "
        f"{len(sets[1].contours)} real cows' model-labelled masks (error in % of her length)"
    )
    rejecting = Table(
        "Landmark error in pixels with three seeds when the worst fits are rejected; generated "
        "figures (thesis: 2 to 4 pixels)",
        ["Stiffness", *(f"{share:.0%} kept" for share in KEPT_SHARES)],
        rejections,
    )
    columns = ["Data", "Stiffness", "Measure", *map(str, COUNTS)]
    return Findings([Table(title, columns, rows), rejecting], plot)


def card_figures(rng: np.random.Generator) -> Silhouettes:
    individuals = [(kind, draw_sizes(rng)) for kind in KINDS for _ in range(_INDIVIDUALS)]
    truths = [draw_figure(kind, sizes, rng) for kind, sizes in individuals for _ in range(_POSES)]
    contours = [contour_of(photograph(corners, rng)) for corners in truths]
    sources = np.arange(len(truths)) // _POSES
    units = np.ones(len(truths))
    return Silhouettes("Figures", contours, truths, units, sources // _INDIVIDUALS, sources, 1)


def real_cows(datasets: Path) -> Silhouettes:
    """The Holstein stills whose largest cow is whole, with four of the set's own keypoints."""
    paths = sorted((datasets / "stills" / "holstein").glob("*.mask.png"))
    cows = {path.name: cow for path in paths if (cow := _whole_cow(path))}
    if not cows:
        raise InputError(f"{datasets}: no masks of whole cows in stills/holstein")
    contours = [contour_of(mask) for mask, _ in cows.values()]
    truths = [keypoints for _, keypoints in cows.values()]
    units = np.array([np.ptp(contour[:, 0]) / 100 for contour in contours])
    clips = np.unique([name.rsplit("_", 1)[0] for name in cows], return_inverse=True)[1]
    return Silhouettes("Cows", contours, truths, units, np.zeros_like(clips), clips, 10)


def landmark_errors(grouping: Grouping, known: Silhouettes) -> Floats:
    """For each silhouette that was kept, the mean distance from a feature to its landmark.

    Seeds do not name their landmarks. A feature's landmark is the place on the polygon that is
    nearest to that feature in the group's other individuals; with no others the error is infinite.
    """
    shares = np.arange(known.places_on_a_side)[:, None, None] / known.places_on_a_side
    places = [(f.landmarks + shares * sides_of(f.landmarks)).reshape(-1, 2) for f in grouping.fits]
    distances = [
        np.linalg.norm(truth[:, None] - points, axis=-1) / unit
        for truth, points, unit in zip(known.truths, places, known.units, strict=True)
    ]
    errors = []
    for one in np.flatnonzero(grouping.groups != REJECTED).tolist():
        alike = (grouping.groups == grouping.groups[one]) & (known.kinds == known.kinds[one])
        others = np.flatnonzero(alike & (known.sources != known.sources[one])).tolist()
        if not others:
            errors.append(np.inf)
            continue
        named = np.median([distances[other] for other in others], axis=0).argmin(axis=1)
        errors.append(np.take_along_axis(distances[one], named[:, None], axis=1).mean())
    return np.array(errors)


def _error(grouping: Grouping, known: Silhouettes) -> float:
    return float(np.median(landmark_errors(grouping, known)))


def _sorted(groups: Ints, known: Silhouettes) -> float:
    """The percentage that are of the commonest kind in their group."""
    commonest = [np.bincount(known.kinds[groups == group]).max() for group in np.unique(groups)]
    return float(100 * sum(commonest) / len(groups))


def _rejecting(seeder: Seeder, grouping: Grouping, known: Silhouettes) -> Sequence[str]:
    errors = []
    for share in KEPT_SHARES:
        stricter = replace(seeder, worst_score=float(np.quantile(grouping.scores, share)))
        seeds = stricter.settle(grouping.seeds).seeds
        # The new seeds fit differently, so the limit is set again to keep the same share.
        limit = float(np.quantile(seeder.group(seeds).scores, share))
        errors.append(_error(replace(seeder, worst_score=limit).group(seeds), known))
    return [f"{seeder.stiffness:g}", *(f"{error:.1f}" for error in errors)]


def _whole_cow(path: Path) -> tuple[Bools, Floats] | None:
    mask = cv2.resize(read_mask(path), _UNSQUEEZED, interpolation=cv2.INTER_NEAREST_EXACT) == 1
    boxes = np.loadtxt(str(path).replace(".mask.png", ".txt"), ndmin=2)
    marks = boxes[(boxes[:, 3] * boxes[:, 4]).argmax(), 5:].reshape(-1, 3)[: _TAIL_HEAD + 1]
    if mask[[0, -1]].any() or mask[:, [0, -1]].any() or not marks[:, 2].all():
        return None
    if marks[_MUZZLE, 0] < marks[_TAIL_HEAD, 0]:
        mask, marks[:, 0] = mask[:, ::-1], 1 - marks[:, 0]
    return mask, marks[:, :2] * _UNSQUEEZED
