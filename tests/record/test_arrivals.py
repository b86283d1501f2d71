"""Passes that come twice, late, out of order or under a wrong clock."""

import random
from datetime import timedelta

import pytest

from hoofwatch.calibration.holds import HERD_SHIFT, start_hold
from hoofwatch.health import updates
from hoofwatch.intake.amending import remove_passes, retime_passes
from hoofwatch.intake.clock_repair import watch_clock
from hoofwatch.store.tables.sources import Recording
from tests.support.passes import BY_SCORE, LAME, SEVERE, SOUND, Lane
from tests.support.service import sqlite_only


@sqlite_only
def test_copies_cameras_and_laps_of_one_milking_are_one_reading(farm, service):
    farm.walk("7", LAME, days_ago=0.5)
    farm.walk("7", LAME, days_ago=0.5)
    farm.walk("7", LAME, days_ago=0.5, camera_id=Lane(service, "Return lane").camera_id)
    farm.walk("7", LAME, days_ago=0.45)
    assert (farm.listed(), farm.health("7")["state"]) == ([], "watch")
    farm.walk("7", LAME)
    assert farm.listed() == ["7"]


@sqlite_only
@pytest.mark.parametrize("today", ["0", "1", "0000"])
def test_lame_walks_of_six_months_ago_are_no_news_of_a_sound_cow(farm, today):
    farm.walks("7", today)
    farm.walks("7", "000000222222", ending_days_ago=180)
    farm.wait(hours=1)
    assert (farm.told(), farm.listed()) == ([], [])


@sqlite_only
def test_a_cow_that_mended_unseen_and_goes_lame_again_is_a_new_case(farm):
    farm.cow("7", "2222")
    farm.wait(days=60)
    farm.live("7", "0000" + "2222")
    assert [name for name, _ in farm.told()] == ["detected", "recovered", "detected"]
    assert (farm.health("7")["state"], len(farm.items("/alerts"))) == ("new_case", 2)


@sqlite_only
@pytest.mark.parametrize("seed", range(4))
def test_shuffled_passes_give_each_lame_cow_one_alert(farm, seed):
    stories = {"A": "0000022222", "B": "0002202333", "C": "0020000000"}
    passes = [
        (number, BY_SCORE[int(score)], (9 - milking) / 2)
        for number, story in stories.items()
        for milking, score in enumerate(story)
    ]
    for each in random.Random(seed).sample(passes, 30):
        farm.walk(*each)
    farm.wait(hours=1)
    told = sorted(each for each in farm.told() if each[0] != "worsened")
    assert told == [("detected", "A"), ("detected", "B")]


@sqlite_only
def test_a_nameless_severe_pass_in_a_hold_is_announced_on_release(farm, service):
    with service.database.write() as session:
        start_hold(service, session, farm.camera_id, HERD_SHIFT, farm.now - timedelta(hours=1))
    farm.walk(None, SEVERE)
    assert farm.told() == []
    farm.post(f"/holds/{farm.items('/holds')[0]['id']}/release")
    assert (farm.told(), farm.listed()) == ([("detected", None)], [None])


def test_a_change_to_many_cows_is_taken_in_turns_and_told_within_a_day(farm, service, monkeypatch):
    monkeypatch.setattr(updates, "WORK_A_TURN", 4)
    for number in "123456":
        farm.walks(number, "22")
    with service.database.write() as session:
        start_hold(service, session, farm.camera_id, HERD_SHIFT, farm.now - timedelta(days=1))
    assert len(farm.listed()) == 2
    farm.wait(seconds=2)
    assert farm.listed() == []
    farm.post(f"/holds/{farm.items('/holds')[0]['id']}/release")
    assert (len(farm.listed()), len(farm.told())) == (6, 12)
    farm.wait(days=1)
    assert [name for name, _ in farm.told()[12:]] == ["detected"] * 6


@sqlite_only
def test_a_chronic_cow_is_described_as_she_is_now(farm):
    farm.walks("7", "000000333333", ending_days_ago=56)
    for days_ago in range(52, 0, -4):
        farm.walk("7", SEVERE if days_ago > 8 else LAME, days_ago)
    milder = (0.1, 0.7, 0.19, 0.01)
    recent = [farm.walk("7", milder, days_ago / 2) for days_ago in range(7, -1, -1)]
    (line,), alert = farm.items("/trim-list"), farm.alert("7")
    assert (
        farm.health("7")["mobility_score"] == line["mobility_score"] == alert["mobility_score"] == 1
    )
    assert (line["state"], line["reasons"]) == ("chronic", ["not yet walking soundly"])
    assert alert["pass_id"] == line["pass_id"] in recent[-5:]


def tick(service, elapsed_s=10):
    with service.database.write() as session:
        watch_clock(service, session, elapsed_s)


@pytest.mark.parametrize("confirmed", [True, False])
def test_passes_count_after_a_fast_clock_is_corrected(farm, service, clock, confirmed):
    tick(service)
    clock.advance(days=10)
    tick(service)
    farm.live("7", "2222" + "0" * 8)
    farm.trim(farm.health("7")["cow"]["id"])
    tick(service)
    assert farm.health("7")["state"] == "recovering"

    clock.advance(days=-10)
    tick(service)
    farm.live("7", "33")
    if confirmed:
        farm.post("/clock/confirm", 204)
    else:
        tick(service, elapsed_s=86_400)
    health = farm.health("7")
    assert (health["state"], health["mobility_score"], farm.listed()) == ("new_case", 3, ["7"])
    assert (
        max(health["last_scored_at"], health["treatments"][0]["treated_at"]) < clock().isoformat()
    )


@sqlite_only
def test_a_clock_that_falls_back_by_years_moves_no_dates_by_itself(farm, service, clock):
    tick(service)
    farm.walk("7", SOUND)
    walk = farm.items("/passes")
    clock.advance(days=-3000)
    tick(service, elapsed_s=86_400)
    assert farm.items("/passes") == walk


@sqlite_only
def test_confirming_the_clock_restores_the_passes_that_it_doubted(farm, service):
    tick(service)
    farm.wait(days=30)
    tick(service)
    farm.walk(None, SEVERE)
    assert farm.listed() == []
    farm.post("/clock/confirm", 204)
    assert (farm.listed(), farm.told()) == ([None], [("detected", None)])


def test_removing_passes_withdraws_what_rested_on_them(farm, service):
    farm.walks("7", "0000", ending_days_ago=2)
    walks = [*farm.walks("7", "2222"), farm.walk(None, SEVERE)]
    farm.post("/vet-scores", 201, pass_id=walks[0], mobility_score=2)
    remove_passes(service, walks)
    assert set(farm.told()[2:]) == {("retracted", "7"), ("retracted", None)}
    assert (farm.listed(), farm.health("7")["state"], len(farm.items("/passes"))) == (
        [],
        "sound",
        4,
    )
    assert len(list(service.media.folder.rglob("*.jpg"))) == 4


@sqlite_only
def test_a_recording_given_its_time_counts_and_given_an_old_one_stops(farm, service):
    with service.database.write() as session:
        session.add(Recording(id="clip", created_at=farm.now))
    farm.walk(None, SEVERE, recording_id="clip", camera_id=None, moves_state=False)
    for days_ago, listed in ((0, [None]), (30, [])):
        with service.database.write() as session:
            at = farm.now - timedelta(days=days_ago)
            retime_passes(service, session, "clip", farm.camera_id, at)
        assert farm.listed() == listed


@sqlite_only
def test_a_whole_walk_takes_over_the_alert_of_its_first_part(farm):
    stub = farm.walk(None, SEVERE)
    whole = farm.walk(None, SEVERE, replaces=(stub,))
    assert [each["id"] for each in farm.items("/passes")] == [whole]
    assert (farm.told(), farm.items("/alerts")[0]["pass_id"]) == ([("detected", None)], whole)
    farm.walk(None, SOUND, replaces=(whole,))
    assert farm.told()[1:] == [("retracted", None)]
