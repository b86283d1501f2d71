"""Where things go in a chart. Positions are percentages, so it stretches and its text does not."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from hoofwatch.gait.mobility import LAME_FROM, SCORES
from hoofwatch.herd.rules import STALE_AFTER
from hoofwatch.store.tables.health import CowDay
from hoofwatch.web.words import short_date

MOST_DATES = 5
LABEL_WIDTH = 25  # as a percentage of a phone's chart

Label = tuple[float, str]


@dataclass(frozen=True)
class Chart:
    columns: list[Label]
    rows: list[Label]
    line: str  # these four are SVG paths in a 100 by 100 box
    dots: str
    band: str = ""
    scores: str = ""  # where people scored her
    marks: Sequence[Label] = ()
    lame_zone: float = 0  # its height, from the top


@dataclass(frozen=True)
class _Axes:
    first: date
    last: date
    top: float

    def x(self, day: date) -> float:
        return round(100 * (day - self.first).days / max(1, (self.last - self.first).days), 2)

    def y(self, value: float) -> float:
        return round(100 - 100 * min(max(value / self.top, 0), 1), 2)

    def path(self, points: Iterable[tuple[date, float]]) -> str:
        return "M" + " ".join(f"{self.x(day)},{self.y(value)}" for day, value in points)

    def dots(self, points: Iterable[tuple[date, float]]) -> str:
        return "".join(f"{self.path([point])}h0" for point in points)

    def dates(self) -> list[Label]:
        """Whole weeks apart, counting back from the last."""
        span = (self.last - self.first).days
        step = 7 * max(1, math.ceil(span / 7 / (MOST_DATES - 1)))
        days = (self.last - timedelta(days=back) for back in range(0, span + 1, step))
        return [(self.x(day), short_date(day)) for day in days]


def mobility_chart(
    days: Sequence[CowDay],
    trims: Iterable[date],
    today: date,
    scores: Iterable[tuple[date, int]] = (),
) -> Chart:
    """Her smoothed score, in a band of one standard deviation that breaks where she went unseen."""
    last = max(today, days[-1].day)
    axes = _Axes(min(days[0].day, last - timedelta(weeks=2)), last, SCORES - 1)
    runs = [[days[0]]]
    for before, day in pairwise(days):
        if day.day - before.day > STALE_AFTER:
            runs.append([])
        runs[-1].append(day)
    return Chart(
        columns=axes.dates(),
        rows=[(axes.y(score), str(score)) for score in range(SCORES)],
        line="".join(axes.path((day.day, day.mobility) for day in run) for run in runs),
        dots=axes.dots((run[-1].day, run[-1].mobility) for run in runs),
        band="".join(axes.path(_around(run)) + "Z" for run in runs),
        scores=axes.dots((day, score) for day, score in scores if day >= axes.first),
        marks=_trim_marks(sorted({axes.x(day) for day in trims if axes.first <= day <= axes.last})),
        lame_zone=axes.y(LAME_FROM - 0.5),
    )


def _trim_marks(places: Sequence[float]) -> list[Label]:
    """Trims too close together for a label each share the first one's."""
    groups: list[list[float]] = []
    for x in places:
        if not groups or x - groups[-1][0] >= LABEL_WIDTH:
            groups.append([])
        groups[-1].append(x)
    return [
        (x, "" if x != group[0] else f"{len(group)} trims" if group[1:] else "Trim")
        for group in groups
        for x in group
    ]


def _around(run: Sequence[CowDay]) -> list[tuple[date, float]]:
    above = [(day.day, day.mobility + day.spread) for day in run]
    return above + [(day.day, day.mobility - day.spread) for day in reversed(run)]


def prevalence_chart(
    weeks: Sequence[tuple[date, float]], band: Sequence[tuple[date, float]] = ()
) -> Chart:
    """From each week's Monday and its share of lame cows, oldest first. `band` is an outline."""
    highest = max(share for _, share in [*weeks, *band])
    step = next(step for step in (0.05, 0.1, 0.25) if highest <= 4 * step)
    steps = max(2, math.ceil(highest / step))
    axes = _Axes(min(weeks[0][0], weeks[-1][0] - timedelta(weeks=2)), weeks[-1][0], steps * step)
    return Chart(
        columns=axes.dates(),
        rows=[(axes.y(row * step), f"{row * step:.0%}") for row in range(steps + 1)],
        line=axes.path(weeks),
        dots=axes.dots(weeks),
        band=axes.path(band) + "Z" if band else "",
    )
