import random
from datetime import timedelta

import pytest
from sqlalchemy import select

from hoofwatch.cows.corrections import merge_cows, reassign_pass
from hoofwatch.cows.undoing import undo
from hoofwatch.health.course import Course
from hoofwatch.health.queries import cases, episodes_of, scores_between
from hoofwatch.health.refresh import refresh_cow
from hoofwatch.health.trims import Visit, record_visit
from hoofwatch.health.updates import catch_up, lapse_alerts
from hoofwatch.herd.treatments import FootFinding
from hoofwatch.jobs.running import running_jobs
from hoofwatch.pipeline.finished import Viewpoint
from hoofwatch.settings import Role
from hoofwatch.store.clock import accept_clock
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay, CowHealth, CowWeek
from hoofwatch.store.tables.passes import Pass
from tests.support.needs import wait_for
from tests.support.passes import (
    BY_SCORE,
    LAME,
    SEVERE,
    SOUND,
    Lane,
    cow_id_of,
    event_names,
    events,
    health_of,
)
from tests.support.service import sqlite_only


@pytest.fixture
def lane(service):
    return Lane(service)


def listed(service):
    with service.database.read() as session:
        return [
            (case.cow and case.cow.number, case.state) for case in cases(session, service.clock())
        ]


def reassign(service, pass_id, cow_id):
    with service.database.write() as session:
        pass_, cow = session.get(Pass, pass_id), session.get(Cow, cow_id)
        return reassign_pass(service, session, pass_, cow, "test")


def test_an_episode_sends_one_event_for_each_change(lane, client, clock):
    for score in "0000" + "222222" + "3333" + "0" * 16:
        clock.advance(hours=12)
        lane.now = clock()
        lane.walk("7", BY_SCORE[int(score)])

    detected, worsened, recovered = sent = [event["data"] for event in events(client)]
    assert event_names(client) == ["detected", "worsened", "recovered"]
    assert [(data["episode_id"], data["revision"]) for data in sent] == [
        (detected["episode_id"], revision) for revision in (1, 2, 3)
    ]
    assert detected["cow"] == {"id": cow_id_of(client, "7"), "number": "7", "tag": None}
    assert [data["mobility_score"] for data in sent] == [2, 3, 0]
    assert detected["lameness_probability"] > 0.5 > recovered["lameness_probability"]
    assert detected["provisional"] and worsened["reasons"] == ["severely lame"]
    assert detected["evidence_url"].endswith(f"/passes/{detected['pass_id']}")


def test_a_repeated_pass_changes_nothing(lane, client):
    for _ in range(3):
        lane.walk("7", LAME, pass_id="once")
    assert event_names(client, "pass.") == ["recorded"]
    assert health_of(client, "7")["daily"][0]["passes"] == 1


@pytest.mark.parametrize("origin", [{"moves_state": False}, {"days_ago": -30}])
def test_a_pass_with_no_true_time_is_kept_but_moves_no_state(lane, client, origin):
    lane.walk("7", SEVERE, **origin)
    assert (health_of(client, "7")["state"], events(client)) == ("unknown", [])


def test_a_live_pass_under_a_wrong_clock_is_kept_but_moves_no_state(lane, service, client, clock):
    with service.database.write() as session:
        accept_clock(session, clock())
    clock.advance(days=365)
    pass_id = lane.walk(None, SEVERE, days_ago=-365)
    assert (client.get(f"/v1/passes/{pass_id}").json()["moves_state"], events(client)) == (
        False,
        [],
    )


def test_an_old_recording_raises_no_alarm_until_she_is_seen_lame_again(lane, service, client):
    lane.walks("7", "3333", ending_days_ago=20)
    lane.walk(None, SEVERE, days_ago=20)
    assert (events(client), client.get("/v1/alerts").json()["items"], listed(service)) == (
        [],
        [],
        [],
    )
    assert health_of(client, "7")["state"] == "stale"

    lane.walk("7", LAME)
    assert (event_names(client), listed(service)) == (["detected"], [("7", "chronic")])


def test_an_old_lame_recording_of_a_cow_now_sound_is_only_history(lane, client):
    lane.walks("7", "0" * 14)
    lane.walks("7", "2222", ending_days_ago=8)
    (episode,) = health_of(client, "7")["episodes"]
    assert (episode["state"], episode["raised_at"], events(client)) == ("recovered", None, [])


def test_a_cow_that_is_not_seen_goes_stale_and_stays_on_the_list(lane, service, client, clock):
    lane.walks("sound", "000")
    lane.walks("lame", "222")
    clock.advance(days=6)
    assert [health_of(client, number)["state"] for number in ("sound", "lame")] == ["stale"] * 2
    assert (listed(service), event_names(client)) == ([("lame", "stale")], ["detected"])
    assert client.get("/v1/prevalence").json()["scored"] == 0


@sqlite_only
def test_the_list_has_new_cases_before_chronic_ones_and_the_worst_first(lane, service):
    lane.walks("chronic", "3" * 30)
    lane.walks("lame", "222")
    lane.walks("severe", "333")
    lane.walks("sound", "000")
    assert listed(service) == [("severe", "new_case"), ("lame", "new_case"), ("chronic", "chronic")]


def test_reassigned_passes_take_the_alert_with_them(lane, service, client):
    lane.walks("right", "0000", ending_days_ago=2)
    lane.walks("wrong", "0000", ending_days_ago=2)
    right = cow_id_of(client, "right")
    for pass_id in lane.walks("wrong", "2222"):
        reassign(service, pass_id, right)

    sent = [(event["type"], event["data"]["cow"]["number"]) for event in events(client)]
    assert sorted(sent) == [
        ("lameness.detected", "right"),
        ("lameness.detected", "wrong"),
        ("lameness.retracted", "wrong"),
    ]
    assert (listed(service), health_of(client, "wrong")["state"]) == (
        [("right", "new_case")],
        "sound",
    )


def test_a_merge_keeps_the_alert_and_the_trim_and_undoing_it_returns_them(lane, service, client):
    lane.walks("kept", "00", ending_days_ago=4)
    lane.walks("merged", "22222")
    kept, merged = cow_id_of(client, "kept"), cow_id_of(client, "merged")
    client.post(f"/v1/cows/{merged}/treatments", json={"finding": "white_line"})
    with service.database.write() as session:
        merge = merge_cows(
            service, session, session.get(Cow, merged), session.get(Cow, kept), "test"
        )

    redirect = client.get(f"/v1/cows/{merged}/health", follow_redirects=False)
    health = client.get(redirect.headers["location"]).json()
    assert (redirect.status_code, health["cow"]["id"], health["state"]) == (307, kept, "recovering")
    assert (len(health["treatments"]), event_names(client)) == (1, ["detected"])

    with service.database.write() as session:
        undo(service, session, session.merge(merge), "test")
    states = [health_of(client, number)["state"] for number in ("kept", "merged")]
    assert states == ["sound", "recovering"]


def test_a_severe_pass_with_no_cow_is_an_alert_that_follows_her_once_named(lane, service, client):
    lane.walks("7", "0" * 8, ending_days_ago=1)
    lane.walk(None, LAME)
    pass_id = lane.walk(None, SEVERE)
    assert listed(service) == [(None, "new_case")]

    reassign(service, pass_id, cow_id_of(client, "7"))
    nameless, named = (event["data"] for event in events(client))
    assert event_names(client) == ["detected", "detected"]
    assert (nameless["cow"], named["cow"]["number"], named["revision"]) == (None, "7", 2)
    assert (nameless["episode_id"], listed(service)) == (named["episode_id"], [("7", "new_case")])


def test_alerts_that_no_pass_can_end_lapse(lane, service, client, clock):
    lane.walk(None, SEVERE)
    for number in ("sold", "kept"):
        lane.walks(number, "222")
    with service.database.write() as session:
        session.get(Cow, cow_id_of(client, "sold")).status = "sold"

    def still_open():
        lapse_alerts(service)
        return len(client.get("/v1/alerts?state=open").json()["items"])

    assert still_open() == 2
    clock.advance(days=6)
    assert still_open() == 1


def test_a_full_media_disk_costs_only_the_picture(lane, service, client):
    service.media.folder.write_text("a file where the folder should be")
    pass_id = lane.walk("7", SOUND)
    assert client.get(f"/v1/passes/{pass_id}").json()["picture_url"] is None


@sqlite_only
def test_a_viewpoint_that_could_not_be_measured_costs_nothing(lane, client):
    lane.walks("7", "0" * 16)
    for lane.view in (Viewpoint(0, 0.8, 0), Viewpoint(0.2, 0.8, float("nan"))):
        assert client.get(f"/v1/passes/{lane.walk('7', SOUND)}").json()["scored"]


@sqlite_only
def test_a_cow_that_turns_lame_reaches_a_receiver_signed(lane, service, client, receiver):
    hook = {"url": receiver.url, "events": ["lameness.detected"]}
    secret = client.post("/v1/webhooks", json=hook).json()["secret"]
    lane.walks("7", "000000122")
    service.settings.roles = frozenset({Role.UPKEEP})
    with running_jobs(service):
        (delivery,) = wait_for(receiver.accepted)
    assert delivery.verified(secret)["data"]["cow"]["number"] == "7"


def stored(service, cow_id):
    """All that the rules make of a cow, without what depends on her id or on when it was told."""

    def rows(table, *left_out):
        columns = [c for c in table.__table__.c if c.name not in ("cow_id", *left_out)]
        return sorted(session.execute(select(*columns).where(table.cow_id == cow_id)).all())

    with service.database.read() as session:
        episodes = [
            (e.state, e.onset_at, e.detected_at, e.worsened_at, e.ended_at, e.lameness_probability)
            for e in episodes_of(session, cow_id)
            if e.state != "retracted"
        ]
        return rows(CowHealth), rows(CowDay), rows(CowWeek, "course"), episodes


@sqlite_only
@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_arrival_stores_the_same_and_leaves_receivers_right(
    lane, service, client, clock, seed
):
    draw = random.Random(seed)
    story = "".join(draw.choice("00223") * draw.randint(2, 8) for _ in range(7))
    entries = [(score, len(story) - i) for i, score in enumerate(story)] + [("T", 9.5), ("T", 20.5)]
    for number in ("in order", "shuffled"):
        lane.walk(number, SOUND, days_ago=100)
        cow_id = cow_id_of(client, number)
        entries.sort(key=lambda entry: -entry[1] if number == "in order" else draw.random())
        entries.sort(key=lambda entry: entry[0] != "T")  # a trim is about the case known by then
        for score, days_ago in entries:
            if score == "T":
                with service.database.write() as session:
                    at = lane.now - timedelta(days=days_ago)
                    record_visit(
                        service, session, cow_id, Visit(at, [FootFinding("other")]), "test"
                    )
            else:
                lane.walk(number, BY_SCORE[int(score)], days_ago)

    resumed = stored(service, cow_id)
    assert resumed == stored(service, cow_id_of(client, "in order"))
    with service.database.write() as session:
        refresh_cow(service, session, cow_id)
    assert stored(service, cow_id) == resumed

    clock.advance(minutes=11)
    catch_up(service)
    last_word = {event["data"]["episode_id"]: event["type"] for event in events(client)}
    believed = {id for id, type in last_word.items() if type.endswith(("detected", "worsened"))}
    assert believed == {
        alert["id"] for alert in client.get("/v1/alerts?state=open").json()["items"]
    }


@sqlite_only
def test_a_new_pass_reads_only_her_latest_weeks(lane, service, monkeypatch):
    for days_ago in range(70, 0, -2):
        lane.walk("7", SOUND, days_ago)
    followed = []
    follow = Course.follow
    monkeypatch.setattr(Course, "follow", lambda *given: followed.append(follow(*given)))
    lane.walk("7", SOUND)
    assert 1 <= len(followed) <= 4


def test_a_report_gets_each_cows_last_day_in_its_range(lane, service):
    for number, probabilities, days_ago in [("a", SOUND, 9), ("a", LAME, 5), ("a", SOUND, 0)]:
        lane.walk(number, probabilities, days_ago)
    lane.walk("b", SOUND, 20)
    today = lane.now.date()
    with service.database.read() as session:
        (day,) = scores_between(session, today - timedelta(days=10), today - timedelta(days=1))
        assert (day.day, day.mobility_score) == (today - timedelta(days=5), 2)
