"""Radial lines at 1 to 20 sections (Magee's thesis, figure 8.4), against the default descriptor."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hoofwatch.coat.descriptor import Coat, describe
from hoofwatch.coat.elastic import likeness
from hoofwatch.coat.flank import warp_flank
from hoofwatch.evaluation.identity.radial import radial_lines
from hoofwatch.evaluation.identity.stills import Still, enrolments
from hoofwatch.evaluation.studies.findings import Findings, beside, panels
from hoofwatch.evaluation.table import Table
from hoofwatch.shape.view import View

SECTIONS = range(1, 21)
THESIS_RIGHT = (
    90.4, 97.6, 95.2, 97.6, 96.0, 95.2, 99.2, 98.4, 98.4, 100,
    97.6, 99.2, 99.2, 99.2, 99.2, 98.4, 98.4, 98.4, 99.2, 99.2,
)  # fmt: skip
THESIS_RATIO = (
    2.44, 2.73, 2.73, 2.65, 2.47, 2.45, 2.34, 2.29, 2.24, 2.21,
    2.20, 2.17, 2.15, 2.11, 2.11, 2.06, 2.05, 2.04, 2.02, 2.01,
)  # fmt: skip


@dataclass(frozen=True)
class Descriptor:
    describe: Callable[[View], Any]
    distance: Callable[[Any, Any], float]


def _radial(sections: int) -> Descriptor:
    return Descriptor(
        lambda view: radial_lines(view.bgr, view.landmarks, sections).ravel(), math.dist
    )


def _coat_distance(one: Coat, other: Coat) -> float:
    """The distance between unit vectors that have this correlation."""
    return float(np.sqrt(2 * max(1 - likeness(one, other), 0)))


DEFAULT = Descriptor(lambda view: describe(warp_flank(view)), _coat_distance)


def run(stills: Sequence[Still], seed: int) -> Findings:
    rng = np.random.default_rng(seed)
    relit = {id(still): _relit(still.view, rng) for still in stills if still.view}
    methods = [*map(_radial, SECTIONS), DEFAULT]
    right, ratio = np.array([_rank(method, stills, {}) for method in methods]).T
    right_relit = np.array([_rank(method, stills, relit)[0] for method in methods])
    names = [*(f"Radial, {n}" for n in SECTIONS), "Default"]
    published = zip(names, [*THESIS_RIGHT, None], [*THESIS_RATIO, None], strict=True)
    rows = [
        [name, beside(right[at], share), beside(ratio[at], lead, 2), f"{right_relit[at]:.1f}"]
        for at, (name, share, lead) in enumerate(published)
    ]
    columns = ["Right, %", "Second distance / first", "Right in simulated light, %"]
    table = Table(
        f"Right at rank 1: {len(stills)} real stills of {len({s.cow for s in stills})} cows, "
        "one enrolled for each (thesis in brackets)",
        ["Descriptor, sections", *columns],
        rows,
    )
    plot, (plain, changed) = panels(["As photographed", "Probes in simulated light"])
    plain.plot(SECTIONS, THESIS_RIGHT, ":", color="grey", label="thesis, five enrolled")
    for panel, shares in ((plain, right), (changed, right_relit)):
        panel.plot(SECTIONS, shares[:-1], marker=".", label="radial lines")
        panel.axhline(shares[-1], color="C1", label="default")
        panel.set(xlabel="sections a line", ylabel="right at rank 1, %", xticks=(1, 5, 10, 15, 20))
        panel.set_ylim(0, 103)
        panel.legend(frameon=False, loc="lower right")
    return Findings([table], plot)


def _relit(view: View, rng: np.random.Generator) -> View:
    """Another exposure and contrast, and brighter at one end than at the other."""
    slope = np.exp(rng.uniform(-0.4, 0.4) * np.linspace(-1, 1, view.bgr.shape[1]))[:, None]
    lit = (view.bgr / 255) ** rng.uniform(0.75, 1.3) * np.exp(rng.uniform(-0.7, 0.3)) * slope
    return replace(view, bgr=(255 * np.clip(lit, 0, 1)).astype(np.uint8))


def _rank(
    method: Descriptor, stills: Sequence[Still], as_probe: dict[int, View]
) -> tuple[float, float]:
    """The percentage right, and the mean ratio of the second distance to the first."""
    right, ratios, count = 0, [], 0
    for enrolled, probes in enrolments(stills):
        known = [(still.cow, method.describe(still.view)) for still in enrolled if still.view]
        count += len(probes)
        for still in probes:
            if still.view:
                probe = method.describe(as_probe.get(id(still), still.view))
                first, second, *_ = sorted((method.distance(probe, d), cow) for cow, d in known)
                right += first[1] == still.cow
                ratios.append(second[0] / first[0])
    return 100 * right / count, float(np.mean(ratios))
