"""The programme's figures for a period: the whole herd's, and by month, group, parity and stage."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.arrays import Ints
from hoofwatch.errors import InputError
from hoofwatch.health.estimate import STRONGEST
from hoofwatch.herd.calendar import day_start, farm_day
from hoofwatch.programme.figures import Figures, figures_of
from hoofwatch.programme.goals import FarmGoals, goals_of
from hoofwatch.programme.outcomes import Outcome, outcomes_of, trims_since
from hoofwatch.programme.roster import PARITIES, STAGES, UNKNOWN, Roster
from hoofwatch.store.listing import Period
from hoofwatch.store.tables.cows import Cow

USUAL_PERIOD = timedelta(days=364)  # from the first day to the last
LONGEST_YEARS = 10
SEEN_SOUND_DAYS = 5  # lowering it counts cows that arrived lame as new cases
_EVIDENCES = 2 * STRONGEST + 1

CASE_COLUMNS = (
    *("number", "tag", "group", "parity", "stage", "onset_on", "detected_at", "is_new", "state"),
    *("ended_at", "treated_at", "days_to_treatment", "found", "treated_in_48_hours", "cured"),
    *("recurred", "cost", "cow_id", "episode_id"),
)


class HoofHealth(FarmGoals):
    first_day: date
    last_day: date
    herd: Figures
    by_month: list[Figures]
    by_group: list[Figures]
    """By her pen or group at the time."""
    by_parity: list[Figures]
    by_stage: list[Figures]
    """By days in milk."""


def days_of(period: Period, now: datetime, zone: tzinfo) -> tuple[date, date]:
    """The first and last farm days that a period touches, up to today. By default, a year's."""
    last = farm_day(min(period.until - timedelta.resolution, now) if period.until else now, zone)
    first = farm_day(period.since, zone) if period.since else last - USUAL_PERIOD
    if first > last:
        raise InputError("since: it is after the end of the period, or in the future")
    if (last - first).days > 366 * LONGEST_YEARS:
        raise InputError(f"since: a period covers at most {LONGEST_YEARS} years")
    return first, last


class Programme:
    """What happened from one farm day to another, both included."""

    def __init__(
        self, session: Session, first_day: date, last_day: date, now: datetime, zone: tzinfo
    ) -> None:
        self._session, self._days = session, (first_day, last_day)
        self._goals = goals_of(session)
        self._roster = roster = Roster(session, first_day, last_day)
        days = range(first_day.toordinal(), last_day.toordinal() + 2)
        midnights = [day_start(date.fromordinal(day), zone).timestamp() for day in days]

        def day_of(at_s: float) -> int:
            return days[bisect_right(midnights, at_s) - 1]

        since, start_s, end_s = day_start(first_day, zone), midnights[0], midnights[-1]
        trims = trims_since(session, since, roster.place)
        later = outcomes_of(session, since, now.timestamp(), roster.place, trims)
        self._cases = [case for case in later if case.onset_s < end_s]
        onsets = [(case.cow, day_of(case.onset_s)) for case in self._cases]
        for case, (_, day) in zip(self._cases, onsets, strict=True):
            case.is_new = day >= case.first_scored_on.toordinal() + SEEN_SOUND_DAYS
        # A lesion counts once a visit, though it may be recorded for each claw.
        lesions = {
            (cow, day_of(at_s), finding, foot or UNKNOWN)
            for cow, hers in trims.items()
            for at_s, foot, finding in hers
            if finding != "nothing_found" and start_s <= at_s < end_s
        }
        self._lesions = [lesion[2:] for lesion in lesions]
        self._onsets, self._finds = _columns(onsets), _columns([lesion[:2] for lesion in lesions])
        self._weeks, self._cows = np.nonzero(roster.scored)
        self._evidence = roster.evidence[self._weeks, self._cows] + STRONGEST

    def whole_herd(self) -> Figures:
        return self._spanning(None, *self._days)

    def summary(self) -> HoofHealth:
        roster, (first_day, last_day) = self._roster, self._days
        midweeks = np.clip(roster.mondays + 3, first_day.toordinal(), last_day.toordinal())
        by_group, by_parity, by_stage = (
            self._parted(names, *classes)
            for names, *classes in zip(
                (roster.groups, PARITIES, STAGES),
                roster.classes(self._cows, midweeks[self._weeks]),
                roster.classes(*self._onsets),
                roster.classes(*self._finds),
                strict=True,
            )
        )
        months = (self._spanning(f"{first:%Y-%m}", first, last) for first, last in self._months())
        return HoofHealth(
            **dict(self._goals),
            first_day=first_day,
            last_day=last_day,
            herd=self.whole_herd(),
            by_month=list(filter(_has_anything, months)),
            by_group=by_group,
            by_parity=by_parity,
            by_stage=by_stage,
        )

    def case_rows(self) -> list[dict[str, Any]]:
        """Each has `CASE_COLUMNS`."""
        roster, cost = self._roster, self._goals.case_cost
        labels = {
            id: its for id, *its in self._session.execute(select(Cow.id, Cow.number, Cow.tag))
        }
        return [
            dict(zip(("number", "tag"), labels[roster.cow_ids[case.cow]], strict=True))
            | {"group": roster.groups[group], "parity": PARITIES[parity], "stage": STAGES[stage]}
            | {"onset_on": date.fromordinal(day), "cost": cost, "cow_id": roster.cow_ids[case.cow]}
            | _described(case)
            for case, day, group, parity, stage in zip(
                self._cases, self._onsets[1], *roster.classes(*self._onsets), strict=True
            )
        ]

    def _months(self) -> Iterator[tuple[date, date]]:
        first, last_day = self._days
        while first <= last_day:
            following = (first.replace(day=1) + timedelta(days=31)).replace(day=1)
            yield first, min(following - timedelta(days=1), last_day)
            first = following

    def _days_a_week(self, first: date, last: date) -> Ints:
        """How many of each week's days lie between these two."""
        mondays = self._roster.mondays
        ends = np.minimum(mondays + 6, last.toordinal())
        days: Ints = np.maximum(ends - np.maximum(mondays, first.toordinal()) + 1, 0)
        return days

    def _spanning(self, name: str | None, first: date, last: date) -> Figures:
        days = self._days_a_week(first, last)
        weeks = np.flatnonzero(days)
        scored = np.arange(*np.searchsorted(self._weeks, [weeks[0], weeks[-1] + 1]))
        cases, lesions = (
            (first.toordinal() <= on) & (on <= last.toordinal())
            for _, on in (self._onsets, self._finds)
        )
        return self._figures(name, days, scored, *map(np.flatnonzero, (cases, lesions)))

    def _parted(self, names: Sequence[str | None], *classes: Ints) -> list[Figures]:
        """The first name is for the cows that fit no other, and it comes last."""
        days = self._days_a_week(*self._days)
        parts = (
            self._figures(names[place], days, *(np.flatnonzero(each == place) for each in classes))
            for place in [*range(1, len(names)), 0]
        )
        return list(filter(_has_anything, parts))

    def _figures(
        self, name: str | None, days_a_week: Ints, scored: Ints, cases: Ints, lesions: Ints
    ) -> Figures:
        """Of the cow-weeks, cases and lesions at these places."""
        cow_days = np.bincount(self._evidence[scored], days_a_week[self._weeks[scored]], _EVIDENCES)
        return figures_of(
            name,
            int(np.count_nonzero(np.bincount(self._cows[scored]))),
            cow_days.astype(int).tolist(),
            [self._cases[place] for place in cases.tolist()],
            [self._lesions[place] for place in lesions.tolist()],
            self._goals.case_cost,
        )


def _columns(cows_and_days: Sequence[tuple[int, int]]) -> tuple[Ints, Ints]:
    cows, days = np.array(cows_and_days, int).reshape(-1, 2).T
    return cows, days


def _has_anything(figures: Figures) -> bool:
    return bool(figures.cows or figures.cases or figures.lesions)


def _described(case: Outcome) -> dict[str, Any]:
    own = ("episode_id", "state", "is_new", "days_to_treatment", "cured", "recurred")
    times = {"detected_at": case.detected_s, "ended_at": case.ended_s}
    times["treated_at"] = case.trims[0][0] if case.trims else None
    found = (f"{finding} {foot or ''}".strip() for _, foot, finding in case.trims)
    return {
        **{name: getattr(case, name) for name in own},
        **{name: at_s and datetime.fromtimestamp(at_s, UTC) for name, at_s in times.items()},
        "treated_in_48_hours": case.prompt,
        "found": list(dict.fromkeys(found)),
    }
