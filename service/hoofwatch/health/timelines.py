"""Reads what the alert rules take, and writes what they make of it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta, tzinfo
from itertools import zip_longest
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import QueryableAttribute, Session

from hoofwatch.gait.mobility import (
    LAME_FROM,
    SCORES,
    at_least,
    from_log_odds,
    mobility_scores,
    verdict,
)
from hoofwatch.health.course import Case, Course
from hoofwatch.health.opinions import opinions_of
from hoofwatch.herd.calendar import farm_day, monday_of
from hoofwatch.herd.milkings import MILKING
from hoofwatch.herd.rules import CHRONIC_AFTER, RECHECK_AFTER_TRIM, RULES_VERSION, Rules
from hoofwatch.herd.timeline import (
    Dismissal,
    Entry,
    Fact,
    Opinion,
    Reading,
    ScoredPass,
    Trim,
    in_order,
    log_odds_of,
    probabilities_of,
)
from hoofwatch.store.passes import COUNTS
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Answer, CowDay, CowHealth, CowWeek, Episode, Treatment
from hoofwatch.store.tables.passes import Pass

SCORED_PASS: tuple[QueryableAttribute[Any], ...] = (
    Pass.observed_at,
    Pass.id,
    Pass.score_probabilities,
    Pass.camera_id,
    Pass.calibration_version,
    Pass.provisional,
    Pass.vouched,
    Pass.evidence_weight,
)

_COURSE = TypeAdapter(Course)


def scored_passes(rows: Sequence[Sequence[Any]]) -> list[ScoredPass]:
    """From rows of `SCORED_PASS`."""
    log_odds = log_odds_of([row[2] for row in rows]) if rows else []
    return [
        ScoredPass(row[0], row[1], its, *row[3:]) for row, its in zip(rows, log_odds, strict=True)
    ]


def entries_after(
    session: Session,
    cow_ids: list[str],
    episodes: Sequence[Episode],
    answers: Sequence[Answer],
    history: "HistoryWriter",
) -> list[Entry]:
    """A cow's timeline from where `history` resumes. `cow_ids` comes from `ids_of`."""
    after, last_reading = history.resumes_after, history.course.trend.last_at
    query = select(*SCORED_PASS).where(Pass.cow_id == cow_ids[0], COUNTS)
    if after and last_reading:
        query = query.where(Pass.observed_at > after, Pass.observed_at >= last_reading + MILKING)
    # A pass that was an alert while it had no cow stays one until her next passes contradict it.
    alerted = {episode.nameless_pass_id for episode in episodes}
    facts: list[Fact] = [
        replace(scored, vouched=True) if scored.pass_id in alerted else scored
        for scored in scored_passes(session.execute(query).all())
    ]
    trims = select(Treatment).where(Treatment.cow_id.in_(cow_ids), ~Treatment.is_history)
    facts += map(_trim, session.scalars(trims))
    facts += opinions_of(session, cow_ids, after)
    facts += [
        Dismissal(answer.at)
        for answer in answers
        if answer.kind == "dismiss" and not _leaves_an_alert_unanswered(answer, episodes)
    ]
    return in_order([fact for fact in facts if after is None or fact.at > after])


def _trim(row: Treatment) -> Trim:
    at, found = row.treated_at, row.finding != "nothing_found" or row.block or row.bandage
    wait = timedelta(days=row.recheck_days) if row.recheck_days else RECHECK_AFTER_TRIM
    return Trim(max(at, row.case_proven_at or at), at, found, row.purpose == "recheck", wait)


def _leaves_an_alert_unanswered(answer: Answer, episodes: Sequence[Episode]) -> bool:
    """Two records that each had an alert are now one cow. Dismissing one did not end the other."""
    (answered,) = (episode for episode in episodes if episode.id == answer.episode_id)
    record = answered.found_on, answered.nameless_pass_id
    return any(
        (other.found_on, other.nameless_pass_id) != record
        and other.id not in answer.covers
        and other.raised_at
        and other.raised_at <= answer.made_at
        and (other.ended_at is None or answer.at < other.ended_at)
        for other in episodes
    )


def clear_history(session: Session, cow_id: str) -> None:
    """For a merged record. Its weeks keep her groups, in case the merge is undone."""
    session.execute(delete(CowHealth).filter_by(cow_id=cow_id))
    session.execute(delete(CowDay).filter_by(cow_id=cow_id))
    weeks = update(CowWeek).filter_by(cow_id=cow_id)
    session.execute(weeks.values(mobility_score=None, evidence=None, rules_version=0))


class HistoryWriter:
    """One cow's days and weeks from a point on, gathered as her course is followed."""

    def __init__(
        self, session: Session, cow: Cow, zone: tzinfo, rules: Rules, since: datetime | None
    ) -> None:
        """Resumes from the last week that ended before `since`, or with None from her start."""
        self._session, self._cow, self._zone, self._rules = session, cow, zone, rules
        self._days: dict[date, dict[str, Any]] = {}
        self._weeks: dict[date, dict[str, Any]] = {}
        week = self._week_before(since) if since else None
        self.resumes_after = week.ends_at if week else None
        self._kept_week = week.week if week else date.min
        self.course = _COURSE.validate_python(week.course) if week else Course()

    def _week_before(self, since: datetime) -> CowWeek | None:
        return self._session.scalar(
            select(CowWeek)
            .filter_by(cow_id=self._cow.id, rules_version=RULES_VERSION)
            .where(
                CowWeek.week < monday_of(farm_day(since, self._zone)),
                CowWeek.ends_at < since - MILKING,
            )
            .order_by(CowWeek.week.desc())
            .limit(1)
            .execution_options(populate_existing=True)
        )

    def follow(self, entries: Sequence[Entry]) -> list[Case]:
        """Take in her entries. Returns each case that was already open or has begun.

        A trim or an answer counts towards the day of her last reading before it, so a cow that is
        found not to be lame is not lame in a report either.
        """
        course, cases, day = self.course, [self.course.case], None
        for entry, following in zip_longest(entries, entries[1:]):
            cases.append(course.follow(entry, self._rules))
            if isinstance(entry, Reading | Opinion):
                day = farm_day(entry.at, self._zone)
                passes = len(entry.passes) if isinstance(entry, Reading) else 0
                self._days.setdefault(day, {"day": day, "passes": 0})["passes"] += passes
            if day and (following is None or isinstance(following, Reading | Opinion)):
                self._days[day] |= {
                    "odds": course.log_odds(self._rules),
                    "evidence": course.evidence,
                }
                week = monday_of(day)
                if not following or monday_of(farm_day(following.at, self._zone)) != week:
                    self._note_week(week, day, entry.at)
        return [case for case in cases if case]

    def _note_week(self, week: date, last_day: date, ends_at: datetime) -> None:
        self._weeks[week] = {
            "week": week,
            "last_day": last_day,
            "ends_at": ends_at,
            "evidence": self.course.evidence,
            "rules_version": RULES_VERSION,
            "course": _COURSE.dump_python(self.course, mode="json", by_alias=True),
        }

    def save(self) -> None:
        if days := list(self._days.values()):
            for day, scores in zip(days, _scores([day.pop("odds") for day in days]), strict=True):
                day |= scores
        for week in self._weeks.values():
            week["mobility_score"] = self._days[week.pop("last_day")]["mobility_score"]
        self._save_days()
        self._save_weeks()
        self._save_health()

    # After a change of time zone, a new day or week can share its date with one that is kept.
    def _save_days(self) -> None:
        replaced = delete(CowDay).filter_by(cow_id=self._cow.id)
        if self.resumes_after:
            next_day = self._kept_week + timedelta(weeks=1)
            replaced = replaced.where(CowDay.day >= min([next_day, *self._days]))
        self._session.execute(replaced)
        self._insert(CowDay, self._days.values())

    def _save_weeks(self) -> None:
        replaced = delete(CowWeek).filter_by(cow_id=self._cow.id)
        if self.resumes_after:
            later = CowWeek.ends_at > self.resumes_after
            replaced = replaced.where(later | CowWeek.week.in_(self._weeks))
        groups = dict(self._session.execute(replaced.returning(CowWeek.week, CowWeek.group)).all())
        for week, row in self._weeks.items():
            row["group"] = groups.get(week, self._cow.group)
        self._insert(CowWeek, self._weeks.values())

    def _insert(self, table: type[CowDay | CowWeek], rows: Iterable[dict[str, Any]]) -> None:
        if values := [{"cow_id": self._cow.id, **row} for row in rows]:
            self._session.connection().execute(insert(table), values)

    def _save_health(self) -> None:
        course = self.course
        if course.scored_at is None:
            self._session.execute(delete(CowHealth).filter_by(cow_id=self._cow.id))
            return
        score, probability = verdict(probabilities_of(course.log_odds(self._rules)))
        health = CowHealth(
            cow_id=self._cow.id,
            last_state=course.state,
            since=course.since,
            last_scored_at=course.scored_at,
            provisional=course.is_provisional,
            mobility_score=score,
            lameness_probability=probability,
            evidence=course.evidence,
            recheck_at=course.recheck_at,
            chronic_at=course.case and course.case.onset_at + CHRONIC_AFTER,
            progress=course.progress(self._rules),
        )
        self._session.merge(health)


def _scores(log_odds: list[list[float]]) -> list[dict[str, Any]]:
    """The score columns of each day, worked out together since there may be years of them."""
    probabilities, scale = from_log_odds(np.array(log_odds)), np.arange(SCORES)
    mean = (probabilities * scale).sum(axis=1)
    columns = {
        "mobility_score": mobility_scores(probabilities),
        "lameness_probability": at_least(probabilities)[:, LAME_FROM - 1],
        "mobility": mean,
        "spread": np.sqrt((probabilities * (scale - mean[:, None]) ** 2).sum(axis=1)),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
