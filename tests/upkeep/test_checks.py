import shutil
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from hoofwatch.health.bulletins import send_digest, send_heartbeat
from hoofwatch.herd.milkings import finished_milkings
from hoofwatch.settings import GIGABYTE
from hoofwatch.store.clock import ACCEPT_AFTER_S, age_cutoff, check_clock, clock_is_wrong
from hoofwatch.store.problems import open_problems
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass
from hoofwatch.upkeep.checks import check_coverage, check_disk
from tests.delivery.hooks import event_types, log_of, send_due, subscribe
from tests.support.service import sqlite_only

MORNING = datetime(2027, 6, 7, 5, tzinfo=UTC)
MONTH = timedelta(days=30)


def problems_after(check, service):
    with service.database.write() as session:
        check(service, session)
        return [problem.message for problem in open_problems(session)]


def tick(service, elapsed_s=10):
    with service.database.write() as session:
        check_clock(session, service.clock(), elapsed_s)
        return clock_is_wrong(session, service.clock())


def may_purge(service):
    with service.database.read() as session:
        return age_cutoff(session, service.clock(), MONTH) is not None


@pytest.mark.parametrize("days", [365, -365])
def test_a_jump_is_reported_and_stops_purging(service, client, clock, days):
    assert not tick(service) and may_purge(service)
    clock.advance(days=days)
    assert not may_purge(service)  # even before the next check
    assert tick(service) and tick(service)
    clock.advance(days=-days)
    assert not tick(service) and not may_purge(service)
    assert event_types(client) == ["system.problem", "system.resolved"]
    for _ in range(4):
        clock.advance(days=8)
        assert not tick(service)
    assert may_purge(service)


@sqlite_only
def test_after_months_switched_off_the_clock_is_accepted(service, client, clock):
    tick(service)
    clock.advance(days=70)
    assert tick(service)
    assert not tick(service, ACCEPT_AFTER_S) and not may_purge(service)
    clock.advance(days=70)
    assert tick(service)
    client.post("/v1/clock/confirm")
    assert not tick(service)
    assert event_types(client) == ["system.problem", "system.resolved"] * 2


@sqlite_only
def test_a_low_disk_is_reported_once(service, client):
    service.settings.min_free_gb = (
        10 * shutil.disk_usage(service.settings.data_dir).total / GIGABYTE
    )
    assert problems_after(check_disk, service) and problems_after(check_disk, service)
    service.settings.min_free_gb = 0
    assert not problems_after(check_disk, service)
    assert event_types(client) == ["system.problem", "system.resolved"]


def milk(service, start, cows, scored, every=timedelta(minutes=1)):
    with service.database.write() as session:
        for n in range(40):
            session.merge(Cow(id=str(n), number=str(n), created_at=MORNING))
        session.flush()
        session.add_all(
            Pass(
                cow_id=str(n % 40),
                observed_at=start + n * every,
                moves_state=True,
                mobility_score=0 if n < scored else None,
                reason=None if n < scored else "too_dark",
                **{"source": "lane", "start_s": 0, "end_s": 4, "direction": "left"},
                **{"traits": {}, "model_version": "1"},
            )
            for n in range(cows)
        )


def test_coverage_is_judged_after_each_milking(service, clock):
    assert not problems_after(check_coverage, service)
    milk(service, MORNING, cows=40, scored=12)
    clock.set(MORNING + timedelta(hours=1))
    assert not problems_after(check_coverage, service)  # more cows may yet come
    clock.advance(hours=2)
    assert problems_after(check_coverage, service) == [
        "Only 12 of 40 cows were scored in the milking that began at Mon 05:00."
        " The commonest reason was too dark."
    ]
    milk(service, MORNING + timedelta(hours=11), cows=38, scored=30)
    clock.set(MORNING + timedelta(hours=14))
    assert not problems_after(check_coverage, service)
    milk(service, MORNING + timedelta(hours=24), cows=15, scored=15)
    clock.set(MORNING + timedelta(hours=27))
    assert problems_after(check_coverage, service)[0].startswith("Only 15 of 40")
    clock.advance(days=1)
    assert problems_after(check_coverage, service) == ["No cow has been seen for over a day."]


@sqlite_only
@pytest.mark.parametrize(("scored", "problems"), [(200, 0), (0, 1)])
def test_a_robot_herd_is_judged_by_the_day(service, clock, scored, problems):
    milk(service, MORNING, cows=200, scored=scored, every=timedelta(minutes=10))
    clock.set(MORNING + timedelta(hours=33))
    assert len(problems_after(check_coverage, service)) == problems


def test_stray_cows_are_not_a_milking():
    times = [MORNING + timedelta(minutes=n) for n in [*range(30), *range(300, 305)]]
    window = MORNING - timedelta(hours=5), MORNING + timedelta(hours=9)
    assert finished_milkings(times, *window, herd=30) == [(MORNING, times[29])]


def test_heartbeats_go_on_request_and_never_late(service, client, clock, receiver):
    problems_after(send_heartbeat, service)
    assert not event_types(client)
    webhook = subscribe(client, receiver.url, events=["system.heartbeat"])
    clock.set(MORNING)
    milk(service, MORNING + timedelta(minutes=6), cows=3, scored=2)
    for minutes in (0, 1, 4, 5):
        clock.advance(minutes=minutes)
        problems_after(send_heartbeat, service)
    assert (len(event_types(client)), len(log_of(client, webhook))) == (3, 1)
    send_due(service, webhook)
    coverage = receiver.received[0].event["data"]["coverage"]
    assert coverage == {"passes": 3, "scored": 2, "identified": 3, "reasons": {"too_dark": 1}}


@sqlite_only
def test_the_digest_goes_once_in_the_farms_morning(service, client, clock, receiver):
    service.settings.timezone = ZoneInfo("Pacific/Auckland")
    subscribe(client, receiver.url, events=["herd.digest"])
    clock.set(datetime(2027, 6, 7, 0, 30, tzinfo=service.settings.timezone))
    for _ in range(48):
        problems_after(send_digest, service)
        clock.advance(hours=1)
    sent = [event["timestamp"][:16] for event in client.get("/v1/events").json()["items"]]
    assert sent == ["2027-06-06T19:30", "2027-06-07T19:30"]
