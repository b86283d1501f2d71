from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import event, func, select, text
from sqlalchemy.exc import DBAPIError, OperationalError

from hoofwatch.store import database
from hoofwatch.store.events import emit
from hoofwatch.store.listing import Paging, cursor_after
from hoofwatch.store.tables.events import Event
from tests.support.service import sqlite_only

COUNT = select(func.count(Event.id))


def test_writes_run_one_at_a_time(service):
    def count_and_add(_):
        with service.database.write() as session:
            emit(session, "cow.merged", {"seen": session.scalar(COUNT)}, service.clock())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_and_add, range(40)))
    with service.database.read() as session:
        events = session.scalars(select(Event).order_by(Event.sequence))
        assert [event.data["seen"] for event in events] == list(range(40))


def test_a_read_sees_one_snapshot_and_cannot_write(service):
    with service.database.read() as reading:
        assert reading.scalar(COUNT) == 0
        with service.database.write() as session:
            emit(session, "cow.merged", {}, service.clock())
        assert reading.scalar(COUNT) == 0
        with pytest.raises(DBAPIError, match=r"read-?only"):
            emit(reading, "cow.merged", {}, service.clock())


def test_commits_wait_for_the_disk(service):
    with service.database.write() as session:
        if session.bind.dialect.name == "sqlite":
            assert session.scalar(text("PRAGMA journal_mode")) == "wal"
            assert session.scalar(text("PRAGMA synchronous")) == 2
        else:
            assert session.scalar(text("SHOW synchronous_commit")) == "on"


def test_pages_join_up_to_the_whole_list(service):
    start = service.clock()
    with service.database.write() as session:
        events = [emit(session, "cow.merged", {}, start + timedelta(n % 4)) for n in range(17)]

    @settings(max_examples=15, suppress_health_check=[HealthCheck.differing_executors])
    @given(st.integers(1, 20), st.booleans())
    def check(limit, descending):
        paging, listed, order = Paging(None, limit), [], (Event.timestamp, Event.sequence)
        with service.database.read() as session:
            while paging.cursor or not listed:
                ids, paging.cursor = paging.fetch(
                    session, select(Event.id), *order, descending=descending
                )
                listed += ids
        ordered = sorted(events, key=lambda e: (e.timestamp, e.sequence), reverse=descending)
        assert listed == [event.id for event in ordered]

    check()


def test_a_poller_resumes_from_the_last_cursor(service, client):
    cursor, seen = "", []
    for batch in ([1, 2, 3], [], [4]):
        with service.database.write() as session:
            for n in batch:
                emit(session, "cow.merged", {"n": n}, service.clock())
        while (page := client.get("/v1/events", params={"cursor": cursor, "limit": 2}).json())[
            "next"
        ]:
            cursor = page["next"]
            seen += [event["data"]["n"] for event in page["items"]]
    assert seen == [1, 2, 3, 4]


def test_a_cursor_from_elsewhere_is_refused(client):
    for cursor in ("x", "é", cursor_after(2**40), cursor_after("a"), cursor_after(1, 2), "NQ"):
        reply = client.get("/v1/events", params={"cursor": cursor})
        assert (reply.status_code, reply.headers["content-type"]) == (
            422,
            "application/problem+json",
        )


def test_events_filter_by_time_even_when_the_clock_went_back(service, client):
    start = service.clock()
    with service.database.write() as session:
        for day in (0, 2, 0, 3, 5):
            emit(session, "cow.merged", {"day": day}, start + timedelta(day))

    def days(since, until):
        period = {"since": start + timedelta(since), "until": start + timedelta(until)}
        return [e["data"]["day"] for e in client.get("/v1/events", params=period).json()["items"]]

    assert (days(1, 5), days(6, 7)) == ([2, 3], [])


@sqlite_only
def test_no_write_starts_while_another_may_still_be_checkpointing(service, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.05)
    other, outcomes = database.Database(service.settings), []

    def write_elsewhere(_):  # SQLite's own write lock is free by now
        with pytest.raises(OperationalError, match="locked"), other.write() as session:
            session.scalar(COUNT)
        outcomes.append("kept out")

    with service.database.write() as session:
        emit(session, "cow.merged", {}, service.clock())
        event.listen(session, "after_commit", write_elsewhere)
    with other.write() as session:
        assert (outcomes, session.scalar(COUNT)) == (["kept out"], 1)
    other.close()
