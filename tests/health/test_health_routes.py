from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import select

from hoofwatch.health.queries import cow_state, state_at
from hoofwatch.store.problems import raise_problem
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth
from tests.support.passes import LAME, SOUND, Lane, cow_id_of, event_names, health_of
from tests.support.service import headers_for, sqlite_only


@pytest.fixture
def lane(service):
    return Lane(service)


def ids(client, path, **filters):
    """Follows the cursor, two at a time."""
    page = client.get(path, params={**filters, "limit": 2}).json()
    rest = ids(client, path, **filters | {"cursor": page["next"]}) if page["next"] else []
    return [item["id"] for item in page["items"]] + rest


def test_passes_are_listed_newest_first_and_filtered(lane, service, client):
    old, new = lane.walks("7", "02", ending_days_ago=1)
    other = lane.walk("8", None, days_ago=0.5, camera_id=Lane(service, "Return lane").camera_id)
    nameless = lane.walk(None, SOUND)
    assert ids(client, "/v1/passes") == [nameless, other, new, old]
    assert ids(client, "/v1/passes", number="7") == [new, old]
    assert ids(client, "/v1/passes", number="9") == []
    assert ids(client, "/v1/passes", scored=False) == [other]
    assert ids(client, "/v1/passes", identified=False) == [nameless]
    assert ids(client, "/v1/passes", camera_id=lane.camera_id) == [nameless, new, old]
    assert ids(client, "/v1/passes", until=(lane.now - timedelta(days=1)).isoformat()) == [old]

    lame, unscored = (client.get(f"/v1/passes/{id}").json() for id in (new, other))
    assert (lame["score_probabilities"], lame["mobility_score"]) == (list(LAME), 2)
    assert lame["lameness_probability"] == pytest.approx(0.92)
    assert client.get(lame["picture_url"]).content == b"jpeg"
    assert [unscored[key] for key in ("scored", "reason", "mobility_score")] == [
        False,
        "occluded",
        None,
    ]


def test_lameness_and_system_alerts_share_one_list(lane, service, client):
    lane.walks("7", "222")
    with service.database.write() as session:
        raise_problem(session, "low_disk", "", "The disk is nearly full.", service.clock())
    lane.walks("8", "333")
    severe, system, lame = ids(client, "/v1/alerts")
    assert client.get(f"/v1/alerts/{system}").json()["message"] == "The disk is nearly full."
    assert ids(client, "/v1/alerts", type="system") == [system]
    assert ids(client, "/v1/alerts", type="lameness") == [severe, lame]
    assert ids(client, "/v1/alerts", number="7") == [lame]

    assert client.post(f"/v1/alerts/{severe}/acknowledge").json()["acknowledged_at"]
    for _ in range(2):
        assert client.post(f"/v1/alerts/{lame}/dismiss").json()["state"] == "dismissed"
    assert ids(client, "/v1/alerts", state="open") == [severe, system]
    assert event_names(client) == ["detected", "detected", "retracted"]
    assert health_of(client, "7")["state"] == "watch"


def test_a_trim_takes_her_off_the_list_and_a_mistaken_one_can_be_removed(lane, service, client):
    lane.walks("7", "222")
    url = f"/v1/cows/{cow_id_of(client, '7')}/treatments"
    body = {"foot": "LH", "finding": "sole_ulcer"}
    assert client.post(url, json=body, headers=headers_for(service, "read")).status_code == 403
    assert client.post(url, json=body | {"treated_at": "2199-01-01T00:00:00Z"}).status_code == 422

    treatment = client.post(url, json=body).json()
    health = health_of(client, "7")
    assert (health["state"], health["treatments"]) == ("recovering", [treatment])
    assert ids(client, "/v1/treatments", number="7") == [treatment["id"]]
    client.delete(f"/v1/treatments/{treatment['id']}").raise_for_status()
    assert (health_of(client, "7")["state"], event_names(client)) == ("new_case", ["detected"])


def test_days_and_weeks_are_the_farms(lane, service, client, clock):
    service.settings.timezone = ZoneInfo("Pacific/Auckland")
    sunday_morning = datetime(2025, 3, 8, 17, tzinfo=UTC)
    clock.set(sunday_morning + timedelta(days=2))
    for hours in (0, 12, 24):
        lane.walk("7", LAME, observed_at=sunday_morning + timedelta(hours=hours))
    lane.walk("8", SOUND, observed_at=sunday_morning)

    daily = health_of(client, "7")["daily"]
    assert [(day["day"], day["passes"]) for day in daily] == [("2025-03-09", 2), ("2025-03-10", 1)]
    herd = client.get("/v1/prevalence").json()
    assert (herd["by_score"], herd["share"]) == ([1, 0, 1, 0], pytest.approx(0.5, abs=0.03))
    weeks = [(week["week"], week["scored"], week["lame"]) for week in herd["weeks"]]
    assert weeks == [("2025-03-03", 2, 1), ("2025-03-10", 1, 1)]


@sqlite_only
def test_a_change_of_time_zone_loses_no_pass(lane, service, client):
    lane.walks("7", "0" * 20, ending_days_ago=8)
    for zone, days_ago in (("America/Los_Angeles", 4), ("Pacific/Auckland", 0)):
        service.settings.timezone = ZoneInfo(zone)
        lane.walks("7", "2" * 8, ending_days_ago=days_ago)
    assert health_of(client, "7")["state"] == "new_case"


def test_the_state_is_the_same_in_sql_and_in_python(lane, service):
    lane.walk("unknown", None)
    lane.walk("stale", SOUND, days_ago=6)
    lane.walk("sound", SOUND, days_ago=4)
    query = select(Cow.number, state_at(lane.now), CowHealth).outerjoin_from(Cow, CowHealth)
    with service.database.read() as session:
        rows = session.execute(query).all()
        assert len(rows) == 3
        assert all(number == state == cow_state(health, lane.now) for number, state, health in rows)
