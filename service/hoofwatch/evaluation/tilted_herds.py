"""The share of a herd that is reported lame when an uncalibrated camera is tilted.

Each simulated cow borrows the walks of one real cow at one observed score. They are rotated, scored
by models that never saw her, and put through the alert rules for a week.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from hoofwatch.evaluation.gait import fold_scorers
from hoofwatch.evaluation.prevalence import figures_of
from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.gait.strides import rotated
from hoofwatch.health.course import replay
from hoofwatch.herd.rules import Rules
from hoofwatch.herd.timeline import ScoredPass, log_odds_of
from hoofwatch.simulation.herd import milking_time
from hoofwatch.training.walks import ScoredWalk

TILTS_DEG = (0, 5, -5)
LAME_SHARES = (0.05, 0.6)
COWS, MILKINGS = 2000, 14  # so many cows that the draw adds under a point of its own
START = datetime(2025, 1, 6, 5, tzinfo=UTC)

Readings = list[list[float]]  # the log-odds of one real cow's walks at one score


@dataclass(frozen=True)
class Reported:
    tilt_deg: float
    truly_lame: float
    counted: float  # the share of cows at mobility 2 or 3
    estimate: float  # as the dashboard and the reports give it


def tilted_herds(walks: Sequence[ScoredWalk], seed: int) -> Iterator[Reported]:
    folds = list(fold_scorers(walks, seed))
    for tilt_deg in TILTS_DEG:
        readings: dict[tuple[str, int], Readings] = defaultdict(list)
        for scorer, held_out in folds:
            for each in held_out:
                keypoints = rotated(each.walk.keypoints, np.radians(tilt_deg))
                if scores := scorer.score(replace(each.walk, keypoints=keypoints)).probabilities:
                    readings[each.cow, each.mobility].append(log_odds_of(scores))
        lame = [its for (_, mobility), its in readings.items() if mobility >= LAME_FROM]
        others = [its for (_, mobility), its in readings.items() if mobility < LAME_FROM]
        for share in LAME_SHARES:
            herd = [lame[i % len(lame)] for i in range(round(COWS * share))]
            herd += [others[i % len(others)] for i in range(COWS - len(herd))]
            yield Reported(tilt_deg, share, *_lame_shares(herd, np.random.default_rng(seed)))


def _lame_shares(herd: list[Readings], rng: np.random.Generator) -> tuple[float, float]:
    courses = []
    for readings in herd:
        timeline = [
            ScoredPass(milking_time(START, milking), "", readings[which])
            for milking, which in enumerate(rng.integers(len(readings), size=MILKINGS).tolist())
        ]
        courses.append(replay(timeline, Rules())[0])
    counted, share, *_ = figures_of(courses)
    return counted, share
