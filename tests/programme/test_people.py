"""A vet's scores and a stockman's flags count."""

from datetime import timedelta

import pytest

from hoofwatch.cows.moving import move_passes
from hoofwatch.store.tables.passes import Pass
from tests.support.passes import LAME, SOUND, Lane, cow_id_of, event_names, events, health_of
from tests.support.service import sqlite_only


@pytest.fixture
def lane(service):
    return Lane(service)


def post(client, path, **body):
    return client.post(f"/v1{path}", json=body).raise_for_status().json()


def listed(client):
    lines = client.get("/v1/trim-list").json()["items"]
    return [(line["number"], line["mobility_score"], line["reasons"][0]) for line in lines]


def undo_last(client):
    post(client, f"/corrections/{client.get('/v1/corrections').json()['items'][0]['id']}/undo")


def test_a_vets_3_opens_a_case_in_a_cow_that_no_camera_has_seen(client):
    cow = post(client, "/cows", number="7")["id"]
    post(client, "/vet-scores", number="7", mobility_score=3, scorer="Vet")
    health = client.get(f"/v1/cows/{cow}/health").json()
    assert (health["state"], health["mobility_score"], health["provisional"]) == (
        "new_case",
        3,
        False,
    )
    assert [(each["source"], each["mobility_score"]) for each in health["scores"]] == [("vet", 3)]
    assert listed(client) == [("7", 3, "scored lame by the vet")]
    ((alert,), (event,)) = client.get("/v1/alerts").json()["items"], events(client)
    assert (alert["pass_id"], alert["clip_url"]) == (None, None)
    assert event["data"]["evidence_url"].endswith(f"/cows/{cow}")

    undo_last(client)
    assert client.get(f"/v1/cows/{cow}/health").json()["state"] == "unknown"
    assert (listed(client), event_names(client)) == ([], ["detected", "retracted"])


@sqlite_only
def test_a_flag_stands_for_two_weeks_against_a_camera_that_reads_her_sound(client, lane, clock):
    lane.walks("7", "0000")
    flag = client.post(f"/v1/cows/{cow_id_of(client, '7')}/flag")
    assert (flag.status_code, listed(client)) == (201, [("7", 2, "seen lame by a person")])
    states = []
    for _ in range(5):
        clock.advance(days=4.9)
        lane.now = clock()
        lane.walk("7", SOUND)
        states.append(health_of(client, "7")["state"])
    assert states == ["new_case", "new_case", "recovering", "recovering", "sound"]
    assert event_names(client) == ["detected", "recovered"]


@sqlite_only
def test_a_flag_brings_back_a_treated_cow_and_can_be_removed(client, lane):
    lane.walks("7", "000000222")
    cow = cow_id_of(client, "7")
    post(client, f"/cows/{cow}/treatments", foot="LH", finding="sole_ulcer")
    flag = post(client, f"/cows/{cow}/flag", note="Worse today")
    assert (len(listed(client)), event_names(client)) == (1, ["detected", "worsened"])
    client.delete(f"/v1/flags/{flag['id']}").raise_for_status()
    assert listed(client) == []


@sqlite_only
def test_a_blind_score_goes_with_its_walk_even_if_the_camera_could_not_score_it(client, lane):
    walk, other = lane.walk("7", None), post(client, "/cows", number="8")["id"]
    score = post(client, "/vet-scores", pass_id=walk, mobility_score=2)
    assert listed(client) == [("7", 2, "scored lame by the vet")]
    post(client, f"/passes/{walk}/reassign", cow_id=other)
    assert listed(client) == [("8", 2, "scored lame by the vet")]
    client.patch(f"/v1/vet-scores/{score['id']}", json={"mobility_score": 0}).raise_for_status()
    assert (listed(client), health_of(client, "8")["state"]) == ([], "sound")


@sqlite_only
def test_an_old_sheet_raises_no_alert(client, lane):
    post(client, "/cows", number="8")
    lane.walks("7", "0" * 14)
    day = (lane.now - timedelta(days=60)).date()
    sheet = f"Cow,Date,Mobility\n7,{day},3\n8,{day},3\n"
    client.post("/v1/vet-scores/import", files={"file": ("old.csv", sheet)}).raise_for_status()
    assert (listed(client), event_names(client)) == ([], [])
    assert health_of(client, "7")["state"] == "sound"


@sqlite_only
def test_a_vets_sound_score_does_not_overrule_a_camera_that_sees_her_lame(client, lane):
    lane.walks("7", "000000222222")
    post(client, "/vet-scores", number="7", mobility_score=0)
    assert health_of(client, "7")["state"] == "new_case"


@sqlite_only
def test_also_check_has_cows_on_watch_but_none_that_a_person_has_cleared(client, lane):
    lane.walk("1", LAME, days_ago=8)
    lane.walks("2", "12")
    lane.walks("3", "0000")
    lane.walks("4", "000000222")
    post(client, f"/alerts/{health_of(client, '4')['episodes'][0]['id']}/dismiss")
    checks = client.get("/v1/trim-list").json()["also_check"]
    assert [(each["number"], each["why"]) for each in checks] == [
        ("1", ["lame_once"]),
        ("2", ["watch"]),
    ]


def test_agreement_counts_each_score_and_a_spot_check_can_be_undone(client, lane, service):
    walks = [lane.walks(str(cow), ours)[0] for cow, ours in enumerate("00022")]
    for walk, theirs in zip(walks, (0, 0, 2, 2, 3), strict=True):
        post(client, "/vet-scores", pass_id=walk, mobility_score=theirs)
    with service.database.write() as session:
        for walk in (session.get(Pass, each) for each in walks[:3]):
            move_passes(service, session, [walk], walk.cow_id, "coat")
    checks = [
        client.post(f"/v1/passes/{walk}/spot-check", json={"right": right}).status_code
        for walk, right in ((walks[0], True), (walks[1], False), (walks[0], True))
    ]
    assert checks == [204, 204, 409]

    trust = client.get(f"/v1/cameras/{lane.camera_id}/agreement").json()
    assert trust["table"] == [[2, 0, 0, 0], [0, 0, 0, 0], [1, 0, 1, 0], [0, 0, 1, 0]]
    assert (trust["agreement"]["sensitivity"], trust["agreement"]["specificity"]) == (2 / 3, 1)
    assert [each["pass_id"] for each in trust["disagreements"]] == [walks[2]]
    assert (trust["identities_right"], trust["identities_checked"]) == (1, 2)
    assert client.get(f"/v1/passes/{walks[1]}").json()["cow_id"] is None
    undo_last(client)
    assert client.get(f"/v1/cameras/{lane.camera_id}/agreement").json()["identities_checked"] == 1


@sqlite_only
def test_ten_cows_can_calibrate_but_leave_scores_provisional(client, lane):
    for cow, score in enumerate("0000022222"):
        post(
            client, "/vet-scores", pass_id=lane.walks(str(cow), score)[0], mobility_score=int(score)
        )
    calibrations = f"/cameras/{lane.camera_id}/calibrations"
    assert "takes 15 cows" in post(client, calibrations)["preview"]["doubt"]
    assert not post(client, f"{calibrations}/1/activate")["verified"]
    assert health_of(client, "0")["provisional"]
