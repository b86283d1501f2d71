from dataclasses import replace

import pytest

from hoofwatch.pipeline.finished import Viewpoint
from tests.support.passes import (
    IMPERFECT,
    LAME,
    SEVERE,
    SOUND,
    VIEW,
    Lane,
    event_names,
    events,
    health_of,
)
from tests.support.service import sqlite_only

COWS = 15
KNOCKED = replace(VIEW, tilt_deg=8)


class Parlour(Lane):
    def __init__(self, service):
        super().__init__(service)
        service.clock.set(self.now.replace(hour=5))

    def milk(self, probabilities, times=1):
        for _ in range(times):
            self.service.clock.advance(hours=12)
            for cow in range(COWS):
                self.now = self.service.clock()
                self.walk(str(cow), probabilities)


@pytest.fixture
def parlour(service):
    parlour = Parlour(service)
    parlour.milk(SOUND, times=3)
    return parlour


def system_events(client):
    return [(event["type"], event["data"]["kind"]) for event in events(client, "system.")]


def holds(client, **filters):
    return client.get("/v1/holds", params=filters).json()["items"]


def test_a_footbath_day_is_one_system_alert(parlour, client):
    parlour.milk(LAME, times=3)
    (alert,) = client.get("/v1/alerts").json()["items"]
    assert (alert["type"], alert["kind"], alert["state"]) == ("system", "herd_shift", "open")

    parlour.milk(SOUND)
    assert system_events(client) == [
        ("system.problem", "herd_shift"),
        ("system.resolved", "herd_shift"),
    ]
    assert (events(client), health_of(client, "0")["state"]) == ([], "sound")
    passes = client.get("/v1/passes?number=0").json()["items"]
    assert [each["held"] for each in passes] == [False, True, True, True, False, False, False]
    assert passes[1]["mobility_score"] == 2


@sqlite_only
def test_a_shift_that_the_farmer_accepts_counts_and_is_not_held_again(parlour, client):
    parlour.milk(LAME, times=4)
    (hold,) = holds(client, state="open")
    effect = client.get(f"/v1/holds/{hold['id']}/preview").json()
    assert (effect["cases_before"], effect["added"]) == (0, COWS)

    client.post(f"/v1/holds/{hold['id']}/release").raise_for_status()
    assert (events(client), client.get("/v1/prevalence").json()["lame"]) == ([], COWS)
    parlour.milk(LAME)
    assert (event_names(client), holds(client, state="open")) == (["detected"] * COWS, [])


@sqlite_only
def test_a_shifted_milking_that_arrives_late_is_held_with_no_alert(parlour, service, client):
    service.clock.advance(hours=12)
    missed = service.clock()
    parlour.milk(SOUND)
    for cow in range(COWS):
        parlour.walk(str(cow), LAME, observed_at=missed)
    assert (len(holds(client, state="ended")), client.get("/v1/alerts").json()["items"]) == (1, [])
    assert client.get("/v1/prevalence").json()["by_score"] == [COWS, 0, 0, 0]


def test_a_moved_camera_holds_its_alerts_until_it_is_put_back(parlour, client):
    parlour.view = KNOCKED
    parlour.milk(LAME, times=3)
    assert (system_events(client), events(client)) == ([("system.problem", "camera_moved")], [])

    parlour.view = VIEW
    parlour.milk(SOUND)
    assert system_events(client)[1:] == [("system.resolved", "camera_moved")]
    assert health_of(client, "0")["last_scored_at"] > holds(client)[0]["since"]
    assert client.get("/v1/prevalence").json()["by_score"] == [COWS, 0, 0, 0]


@sqlite_only
def test_an_alert_raised_before_the_move_was_noticed_is_retracted(parlour, client):
    parlour.view = KNOCKED
    for number in [None] + [str(cow) for cow in range(8)]:
        parlour.now = parlour.service.clock()
        parlour.walk(number, SOUND if number else SEVERE)
    assert event_names(client) == ["detected", "retracted"]


@sqlite_only
def test_an_accepted_view_is_learned_afresh_and_is_no_rise(parlour, client):
    parlour.view = Viewpoint(0.35, 0.6, 0)
    parlour.milk(IMPERFECT)
    client.post(f"/v1/holds/{holds(client)[0]['id']}/release").raise_for_status()
    parlour.milk(IMPERFECT, times=3)
    assert (holds(client, state="open"), events(client)) == ([], [])
    assert health_of(client, "0")["mobility_score"] == 1

    parlour.view = VIEW
    parlour.milk(SOUND)
    assert [hold["cause"] for hold in holds(client, state="open")] == ["camera_moved"]


@sqlite_only
def test_a_new_model_that_agrees_with_the_old_one_comes_into_use_unnoticed(parlour, client):
    parlour.model_version = "two"
    parlour.milk(SOUND)
    (hold,) = holds(client)
    assert (hold["cause"], bool(hold["released_at"])) == ("new_model", True)
    assert (system_events(client), events(client)) == ([], [])


@sqlite_only
def test_a_new_model_that_disagrees_raises_no_lameness_event(parlour, client):
    parlour.model_version = "two"
    parlour.milk(SEVERE, times=4)
    assert (system_events(client), events(client)) == ([("system.problem", "herd_shift")], [])
