"""What must be true of the record after any step."""

from collections import Counter
from datetime import timedelta

from sqlalchemy import select

from hoofwatch.health.prevalence import prevalence
from hoofwatch.health.queries import cases, cow_state, scores_between
from hoofwatch.health.refresh import refresh_cow, refresh_nameless
from hoofwatch.health.sort_list import cases_to_sort
from hoofwatch.programme.reports import draw_up_report
from hoofwatch.programme.trim_list import trim_list
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Event
from hoofwatch.store.tables.health import (
    Answer,
    CowDay,
    CowHealth,
    CowWeek,
    Episode,
    Flag,
    PendingUpdate,
    Treatment,
)
from hoofwatch.store.tables.passes import Pass

SAYS_LAME = ("lameness.detected", "lameness.worsened", "alert.moved")


class Receiver:
    """Knows only what the events have said."""

    def __init__(self):
        self.read_to, self.by_episode, self.by_cow = 0, {}, {}

    def listen(self, session):
        new = select(Event.sequence, Event.type, Event.data).where(Event.sequence > self.read_to)
        for self.read_to, type, data in session.execute(new.order_by(Event.sequence)):
            if "episode_id" in data:
                _, last = self.by_episode.get(data["episode_id"], (None, {"revision": 0}))
                assert data["revision"] == last["revision"] + 1
                self.by_episode[data["episode_id"]] = type, data
                self.by_cow[data["cow"] and data["cow"]["id"]] = type

    @property
    def lame(self):
        return {
            id: data["cow"] for id, (type, data) in self.by_episode.items() if type in SAYS_LAME
        }


def assert_agreement(service, receiver, *, nothing_held_back=False):
    """Today, the trim list, the sort list, each cow's health, a new report and the events."""
    now = service.clock()
    sorted_out = {cow.id for cow, _ in cases_to_sort(service, now)}
    with service.database.read() as session:
        cows = {cow.id: cow for cow in session.scalars(select(Cow))}
        health = {each.cow_id: each for each in session.scalars(select(CowHealth))}
        episodes = session.scalars(select(Episode)).all()
        today = cases(session, now)
        listed = {case.cow.id: case for case in today if case.cow}
        assert len(listed) == sum(bool(case.cow) for case in today)

        lines = trim_list(session, service.settings, now)
        assert [(line.cow_id, line.state, line.mobility_score) for line in lines] == [
            (case.episode.cow_id, case.state, case.episode.mobility_score) for case in today
        ]
        states = {id: cow_state(health.get(id), now) for id, cow in cows.items() if cow.present}
        lame = {id for id, state in states.items() if state in ("new_case", "chronic")}
        assert lame <= listed.keys()
        assert sorted_out == {id for id in lame if cows[id].tag}
        for id, case in listed.items():
            assert (case.state, case.episode.mobility_score) == (
                states[id],
                health[id].mobility_score,
            )

        counted = {
            id
            for id, state in states.items()
            if cows[id].status == "milking" and state not in ("unknown", "stale")
        }
        herd, days = prevalence(session, now), ((now - timedelta(days=6)).date(), now.date())
        assert herd.scored == len(counted)
        if counted or scores_between(session, *days):  # an empty period has no report
            report = draw_up_report(session, service.settings, *days, "test", now)
            reported = Counter((cow["number"], cow["mobility_score"]) for cow in report.cows)
            scores = Counter((cows[id].number, health[id].mobility_score) for id in counted)
            assert scores <= reported
            if report.summary["scored"] == herd.scored:
                figures = report.summary["lame"], report.summary["prevalence"]
                assert figures == (herd.lame, herd.share)

        receiver.listen(session)
        held_back = set(session.scalars(select(PendingUpdate.cow_id)))
        assert not (nothing_held_back and held_back)
        believed, on_today = receiver.lame, {case.episode.id for case in today}
        for episode in episodes:
            told_of = (receiver.by_episode.get(episode.id, (None, {}))[1].get("cow") or {}).get(
                "id"
            )
            if held_back & {episode.cow_id, told_of} or (held_back and episode.void):
                continue
            if episode.id in on_today:
                cow = cows.get(episode.cow_id)
                label = cow and {"id": cow.id, "number": cow.number, "tag": cow.tag}
                assert believed.get(episode.id, "not announced") == label
                assert not cow or receiver.by_cow[cow.id] in SAYS_LAME
            elif episode.id in believed:  # a trim and a lapse take her off the list with no event
                assert episode.state in ("open", "lapsed")
                assert (
                    episode.state == "lapsed" or health[episode.cow_id].last_state == "recovering"
                )


def _rows(session, table, *conditions, without=()):
    columns = [column for column in table.__table__.c if column.name not in without]
    rows = session.execute(
        select(*columns).where(*conditions).order_by(*table.__table__.primary_key)
    )
    return {tuple(row)[:2]: row._asdict() for row in rows}


def _derived(session):
    told = ("revision", "told", "told_at", "told_cause", "told_cow", "changed_at", "raised_at")
    return {
        "health": _rows(session, CowHealth),
        "days": _rows(session, CowDay),
        "weeks": _rows(session, CowWeek, CowWeek.evidence.is_not(None), without=["group"]),
        "episodes": _rows(session, Episode, ~Episode.void, without=told),
    }


def assert_derived(service):
    """What is stored equals a recomputation from the first fact on."""
    with service.database.write() as session:
        stored = _derived(session)
        for cow_id in session.scalars(select(Cow.id).filter_by(merged_into=None)).all():
            refresh_cow(service, session, cow_id)
        refresh_nameless(service, session, session.scalars(select(Pass.id).filter_by(cow_id=None)))
        assert_same(_derived(session), stored)
        session.rollback()


def assert_same(one, other):
    """Names the first row that differs, which a comparison of whole snapshots would bury."""
    for table, rows in one.items():
        for key in rows.keys() | other[table].keys():
            assert rows.get(key) == other[table].get(key), (
                table,
                rows.get(key),
                other[table].get(key),
            )


def snapshot(service):
    """The facts, all that is derived from them, and the list."""
    with service.database.read() as session:
        kept = ("changed_at", "gallery_revision")
        whose = session.execute(select(Pass.id, Pass.cow_id, Pass.vouched))
        return _derived(session) | {
            "cows": _rows(session, Cow, Cow.merged_into.is_(None), without=kept),
            "passes": {id: rest for id, *rest in whose},
            "trims": _rows(session, Treatment),
            "flags": _rows(session, Flag),
            "scores": _rows(session, VetScore),
            "answers": _rows(session, Answer),
            "today": {case.episode.id: case.state for case in cases(session, service.clock())},
        }
