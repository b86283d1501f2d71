"""Answers and trims, and what corrections do to them."""

import re

import pytest

from tests.support.passes import SEVERE, events
from tests.support.service import headers_for, sqlite_only

pytestmark = sqlite_only


def history(farm, number):
    health = farm.health(number)
    for episode in health["episodes"]:
        del episode["revision"]
    return health


def test_a_dismissal_stays_with_its_cow_through_a_merge_and_its_undoing(farm):
    a, b = farm.cow("A", "2222"), farm.cow("B", "2222")
    farm.post(f"/alerts/{farm.alert('B')['id']}/dismiss")
    told = farm.told()
    merge = farm.post(f"/cows/{b}/merge", into=a)
    assert farm.listed() == ["A"]
    farm.undo(merge)
    assert (farm.listed(), farm.told()) == (["A"], told)


def test_a_merge_and_its_undoing_leave_both_histories_as_they_were(farm, client):
    a, b = farm.cow("A", "00", ending_days_ago=4), farm.cow("B", "2222")
    farm.post(f"/alerts/{farm.alert('B')['id']}/acknowledge")
    before = history(farm, "A"), history(farm, "B")
    farm.undo(farm.post(f"/cows/{b}/merge", into=a))
    assert (history(farm, "A"), history(farm, "B")) == before
    assert before[1]["episodes"][0]["acknowledged_at"]
    assert farm.told() == [("detected", "B")]
    assert [event["data"]["cow"]["number"] for event in events(client, "alert.")] == ["A", "B"]


def test_a_move_and_its_undoing_leave_both_histories_as_they_were(farm):
    a = farm.cow("A", "0000", ending_days_ago=1)
    (walk,) = farm.walks("B", "3")
    farm.post(f"/alerts/{farm.alert('B')['id']}/acknowledge")
    before = history(farm, "A"), history(farm, "B")
    move = farm.post(f"/passes/{walk}/reassign", cow_id=a)
    assert farm.listed() == ["A"]
    farm.undo(move)
    assert (history(farm, "A"), history(farm, "B")) == before


def test_a_trim_made_during_a_merge_goes_with_its_case(farm):
    a, b = farm.cow("A", "00", ending_days_ago=4), farm.cow("B", "2222")
    merge = farm.post(f"/cows/{b}/merge", into=a)
    trim = farm.trim(a)
    farm.undo(merge)
    assert farm.health("A")["treatments"] == []
    assert farm.health("B")["treatments"] == [trim | {"cow_id": b}]


@pytest.mark.parametrize(("trims", "listed"), [("stay", ["B"]), ("move", ["A"])])
def test_a_trim_that_could_be_either_cows_is_asked_about(farm, client, trims, listed):
    a, b = farm.cow("A", "2222"), farm.cow("B", "2222")
    merge = farm.post(f"/cows/{b}/merge", into=a)
    farm.trim(a)
    assert "may have been done to cow B" in farm.undo(merge, 409)["detail"]
    assert "Undo: cow B was trimmed" in client.get("/review/changes").text
    farm.undo(merge, trims=trims)
    assert farm.listed() == listed


def test_every_answer_is_under_changes_and_can_be_undone(farm, service, client):
    cow = farm.cow("7", "2222")
    alert, before = farm.alert("7")["id"], history(farm, "7")
    for path, kind in (
        (f"/alerts/{alert}/acknowledge", "acknowledge"),
        (f"/alerts/{alert}/dismiss", "dismiss"),
        (f"/cows/{cow}/treatments", "trim"),
    ):
        body = {"finding": "other"} if kind == "trim" else None
        client.post(f"/v1{path}", json=body, headers=headers_for(service, "treat"))
        change = farm.items("/corrections")[0]
        assert (change["kind"], change["made_by"], change["to_cow_id"]) == (kind, "treat", cow)
        assert history(farm, "7") != before
        farm.undo(change)
        assert history(farm, "7") == before
    assert client.get("/review/changes").text.count("by treat") == 3


def test_reopening_takes_back_a_dismissal_and_then_an_acknowledgement(farm):
    farm.cow("7", "2222")
    path = f"/alerts/{farm.alert('7')['id']}"
    for answer in ("acknowledge", "dismiss"):
        farm.post(f"{path}/{answer}")
    reopened = farm.post(f"{path}/reopen")
    assert (reopened["state"], bool(reopened["acknowledged_at"])) == ("open", True)
    assert [name for name, _ in farm.told()] == ["detected", "retracted", "detected"]
    for _ in range(2):
        assert farm.post(f"{path}/reopen")["acknowledged_at"] is None
    assert len(farm.items("/corrections")) == 4


def test_an_answer_from_an_outdated_page_is_refused_in_words(farm):
    farm.cow("7", "2222")
    seen, trimmed = farm.alert("7"), farm.cow("8", "2222")
    farm.live("7", "33")
    refusal = farm.post(f"/alerts/{seen['id']}/dismiss", 409, revision=seen["revision"])
    assert refusal["detail"].startswith("Nothing was saved: since this page was loaded")

    seen = farm.alert("8")
    farm.trim(trimmed)
    refusal = farm.post(f"/alerts/{seen['id']}/dismiss", 409, revision=seen["revision"])
    assert "she has been trimmed" in refusal["detail"]
    refusal = farm.post(f"/cows/{trimmed}/name", 409, number="9", was_number=None)
    assert "she has become cow 8" in refusal["detail"]
    farm.post(f"/passes/{seen['pass_id']}/reassign", 409, cow_id=None, was_cow_id=None)
    assert farm.listed() == ["7"]


def test_a_trimmed_cow_that_is_never_scored_again_returns_after_14_days(farm):
    farm.trim(farm.cow("7", "2222"))
    farm.wait(days=13.9)
    assert farm.listed() == []
    farm.wait(days=0.2)
    assert farm.listed() == ["7"]


@pytest.mark.parametrize(("scores", "days_ago"), [("2222", 1.25), ("333", 0.75), ("33", 1)])
def test_a_trim_dated_before_the_alert_treats_her_case(farm, scores, days_ago):
    trim = farm.trim(farm.cow("7", "0" * 10 + scores), days_ago)
    health = farm.health("7")
    (episode,) = health["episodes"]
    assert (health["state"], episode["state"]) == ("recovering", "open")
    assert (trim["episode_id"], farm.told()) == (episode["id"], [("detected", "7")])


def test_a_dismissed_cow_is_lame_neither_today_nor_in_a_report(farm, client):
    for number in "123":
        farm.cow(number, "2222", ending_days_ago=1)
    farm.post(f"/alerts/{farm.alert('1')['id']}/dismiss")
    now, report = client.get("/v1/prevalence").json(), farm.post("/reports", 201, first_day=None)
    assert len(farm.listed()) == now["lame"] == report["lame"] == 2
    assert (report["prevalence"], report["interval"]) == (now["share"], now["interval"])


def test_unknown_cows_are_on_the_trim_list_with_picture_and_time(farm, client):
    farm.cow("7", "2222")
    walks = {farm.walk(None, SEVERE, days_ago) for days_ago in (0.1, 0.2)}
    lines = farm.items("/trim-list")
    assert {line["pass_id"] for line in lines if line["cow_id"] is None} == walks
    assert all(client.get(line["picture_url"]).content and line["seen_at"] for line in lines)
    assert "3 cows to look at" in client.get("/").text
    sheet = client.get("/reports/trim-list").text
    assert ("3 cows" in sheet, len(re.findall("<img[^>]*Her picture", sheet))) == (True, 2)


def test_the_trim_list_has_a_trim_from_before_a_merge(farm):
    old, cow = farm.cow("old", "0", ending_days_ago=40), farm.cow("7", "2222")
    farm.trim(old, days_ago=30)
    farm.post(f"/cows/{old}/merge", into=cow)
    assert farm.items("/trim-list")[0]["last_trim_finding"] == "sole_ulcer"


def test_today_does_not_call_it_a_quiet_day_when_a_cow_has_just_walked_lame(farm, client):
    farm.cow("7", "2")
    farm.cow("8", "0")
    today = client.get("/").text
    assert "1 cow walked lame lately" in today
    assert "Nothing needs you" not in today
    assert "50%" not in today


def test_the_trend_is_drawn_in_the_band_of_its_interval(farm, client):
    farm.cow("7", "2222", ending_days_ago=8)
    farm.cow("8", "0")
    assert re.search(r'class="band" d="M[^"]+Z"', client.get("/herd/trend").text)
