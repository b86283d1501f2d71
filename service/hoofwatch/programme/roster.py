"""Who was scored in each week of a period, and each cow's group, parity and stage on any day."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
from sqlalchemy import String, cast, func, select
from sqlalchemy.orm import Session

from hoofwatch.arrays import Ints
from hoofwatch.herd.calendar import monday_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowWeek

UNKNOWN = "unknown"
PARITIES = (UNKNOWN, "1", "2", "3+")
STAGES = (UNKNOWN, "0-60", "61-150", "151-250", "251+")
_STAGES_FROM = (0, 61, 151, 251, 700)  # days in milk; past the last, a calving went unrecorded
_DAYS = 10**7  # more than any date's ordinal, so that a cow and a day make one sortable number


class Roster:
    """Cows are numbered by their place in `cow_ids`, and days are ordinals."""

    def __init__(self, session: Session, first_day: date, last_day: date) -> None:
        cows = session.execute(
            select(Cow.id, Cow.merged_into, Cow.group).add_columns(
                Cow.lactation, Cow.calved_on, Cow.former_calvings
            )
        ).all()
        self.cow_ids = [cow[0] for cow in cows]
        self.place = {cow_id: place for place, cow_id in enumerate(self.cow_ids)}
        merged = {cow[0]: cow[1] for cow in cows if cow[1]}
        for record, into in merged.items():
            while into in merged:
                into = merged[into]
            self.place[record] = self.place[into]
        self._first_monday = monday_of(first_day)
        self._read_calvings([cow[3:] for cow in cows])
        self._read_weeks(session, last_day, [cow[2] for cow in cows])

    def _read_calvings(self, cows: Sequence[Sequence[Any]]) -> None:
        """Each cow starts with a calving at the dawn of time, for the days before any known one."""
        keys, parities = [], []
        for place, (lactation, calved_on, former) in enumerate(cows):
            days = [*map(date.fromisoformat, former or ()), calved_on] if calved_on else []
            for back, day in zip(range(len(days), -1, -1), [date.min, *days], strict=True):
                keys.append(place * _DAYS + day.toordinal())
                parities.append((lactation or 0) - back)
        self._calvings, self._parities = np.array(keys, int), np.clip(np.array(parities, int), 0, 3)

    def _read_weeks(self, session: Session, last_day: date, groups_now: list[str | None]) -> None:
        """The database joins each week's values into text, which is far quicker than rows."""
        rows = session.execute(
            select(CowWeek.week, CowWeek.group, func.aggregate_strings(CowWeek.cow_id, " "))
            .add_columns(func.aggregate_strings(cast(CowWeek.evidence, String), " "))
            .where(CowWeek.week.between(self._first_monday, last_day))
            .where(CowWeek.evidence.is_not(None))
            .group_by(CowWeek.week, CowWeek.group)
        ).all()
        self.groups = [None, *sorted({*groups_now, *(row[1] for row in rows)} - {None}, key=str)]
        number = {group: place for place, group in enumerate(self.groups)}
        weeks = (last_day - self._first_monday).days // 7 + 1
        self.mondays = self._first_monday.toordinal() + 7 * np.arange(weeks)
        self.scored = np.zeros((weeks, len(self.cow_ids)), bool)
        self.evidence = np.zeros(self.scored.shape, np.int8)
        self._groups = np.tile(np.array([number[group] for group in groups_now], int), (weeks, 1))
        for monday, group, cow_ids, evidence in rows:
            cows = np.fromiter(map(self.place.__getitem__, cow_ids.split()), int)
            cells = (monday - self._first_monday) // timedelta(weeks=1), cows
            self.scored[cells], self._groups[cells] = True, number[group]
            self.evidence[cells] = np.fromstring(evidence, np.int8, sep=" ")

    def classes(self, cows: Ints, days: Ints) -> tuple[Ints, Ints, Ints]:
        """Places in `groups`, `PARITIES` and `STAGES`. The days must be within the period."""
        keys = cows * _DAYS + days
        calving = np.searchsorted(self._calvings, keys, "right") - 1
        stages = np.searchsorted(_STAGES_FROM, keys - self._calvings[calving], "right")
        weeks = (days - self.mondays[0]) // 7
        return self._groups[weeks, cows], self._parities[calving], stages % len(STAGES)
