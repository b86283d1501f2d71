"""Whose a pass is, and what receivers hear when that changes."""

from dataclasses import replace
from datetime import timedelta

import pytest

from hoofwatch.cows.moving import move_passes
from hoofwatch.cows.subject import name_subject
from hoofwatch.gait.walk import GaitScore
from hoofwatch.intake.ingest import Origin, ingest_named
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.store.cows import new_cow
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Recording
from hoofwatch.tags.verdicts import TagJudge
from tests.support.coats import flanks_of
from tests.support.passes import LAME, SEVERE, SOUND, VIEW
from tests.support.service import sqlite_only

pytestmark = sqlite_only

TAGS = "982000000000001", "982000000000002"


def recognise(service, pass_id, cow_id, method="coat"):
    with service.database.write() as session:
        move_passes(service, session, [session.get(Pass, pass_id)], cow_id, method)


def unnamed_cow(farm, *scores):
    with farm.service.database.write() as session:
        cow = new_cow(session, farm.now).id
    for milking, score in enumerate(scores):
        recognise(farm.service, farm.walk(None, score, (len(scores) - milking) / 2), cow)
    return cow


def test_a_cow_with_a_case_stays_announced_when_a_nameless_pass_is_hers(farm):
    cow = farm.cow("7", "2222", ending_days_ago=0.5)
    farm.post(f"/passes/{farm.walk(None, SEVERE)}/reassign", cow_id=cow)
    assert farm.told() == [("detected", "7"), ("detected", None), ("retracted", None)]
    withdrawn, hers = farm.items("/alerts")
    assert (withdrawn["replaced_by"], hers["state"]) == (hers["id"], "open")


@pytest.mark.parametrize("is_on_the_herd_list", [False, True])
def test_a_lameness_subscriber_learns_the_number_of_a_cow_that_is_named(farm, is_on_the_herd_list):
    cow = unnamed_cow(farm, LAME, LAME, LAME)
    if is_on_the_herd_list:
        farm.post("/cows", 201, number="7")
    farm.post(f"/cows/{cow}/name", number="7")
    assert (farm.told(), len(farm.items("/alerts"))) == ([("detected", None), ("detected", "7")], 1)


def test_a_severe_pass_that_is_named_by_its_coat_can_be_overruled_by_a_tag(farm, service, client):
    guess, wearer = (farm.cow(number, "0000", ending_days_ago=1) for number in "78")
    for cow, tag in zip((guess, wearer), TAGS, strict=True):
        client.patch(f"/v1/cows/{cow}", json={"tag": tag})
    walk = farm.walk(None, SEVERE)
    recognise(service, walk, guess, "roll_call")
    assert farm.listed() == ["7"]
    with service.database.write() as session:
        pass_, sighting = session.get(Pass, walk), session.get(Sighting, walk)
        TagJudge(service, session, TAGS).accept(pass_, sighting, TAGS[1])
    assert (farm.listed(), farm.health("7")["episodes"]) == (["8"], [])
    assert farm.told()[-1] == ("detected", "8")


def test_parting_two_look_alikes_spares_a_persons_word_and_can_be_undone(farm, service):
    record = unnamed_cow(farm, *[SOUND] * 8)
    walks = [each["id"] for each in farm.items("/passes")]
    farm.post(f"/passes/{walks[-1]}/reassign", cow_id=record)

    def owners():
        return [each["cow_id"] for each in farm.items("/passes")]

    with service.database.write() as session:
        for place, walk in enumerate(walks):
            session.get(Sighting, walk).tag = TAGS[place % 2]
        judge = TagJudge(service, session, TAGS)
        judge.accept(session.get(Pass, walks[0]), session.get(Sighting, walks[0]), TAGS[0])
    assert (owners().count(record), owners()[-1], len(set(owners()))) == (1, record, 3)
    farm.undo(farm.items("/corrections")[0])
    assert set(owners()) == {record}


def upload(barn, number, *cows):
    """Each cow is a coat and her length in the picture, in the order in which they finish."""
    with barn.service.database.write() as session:
        session.add(recording := Recording(created_at=barn.now))
    found = []
    for place, (coat, length) in enumerate(cows):
        view, flanks = replace(VIEW, back_length=length), flanks_of(coat, 50 + place)
        finished = FinishedPass(0.0, 4.0, "right", GaitScore(None, SOUND), flanks, b"", view, "one")
        at = barn.now + timedelta(seconds=5 * place)
        found.append(
            (finished, Origin(new_id(), "", at, True, barn.camera_id, recording.id, number))
        )
    is_named = ingest_named(barn.service, found)
    return is_named, [origin.pass_id for _, origin in found], recording.id


@pytest.mark.parametrize("subject_is_known", [False, True])
def test_only_the_subject_of_an_upload_gets_its_number(barn, subject_is_known):
    for _ in range(2):
        bystander = barn.cow_of(barn.show("b", timedelta(days=1)))
    if subject_is_known:
        barn.show("a", cow_number="12")
    is_named, walks, _ = upload(barn, "12", ("b", 0.2), ("a", 0.2), ("a", 0.2))
    (cow,) = barn.herd(number="12")
    assert (is_named, [barn.cow_of(walk) for walk in walks]) == (
        True,
        [bystander] + [cow["id"]] * 2,
    )
    assert len(barn.herd()) == 2


def test_of_two_new_cows_only_a_clearly_nearer_one_gets_the_number(barn, service):
    assert not upload(barn, "12", ("a", 0.2), ("b", 0.22))[0]
    assert barn.client.get("/v1/passes?number=12").json()["items"] == []

    _, (_, near), recording_id = upload(barn, "12", ("c", 0.1), ("d", 0.3))
    assert barn.cow_of(near) == barn.herd(number="12")[0]["id"]
    with service.database.write() as session:
        assert name_subject(service, session, recording_id, "21", "test")
    assert barn.cow_of(near) == barn.herd(number="21")[0]["id"]


def test_a_listed_number_typed_under_an_unnamed_cow_erases_nothing(farm, client):
    details = {"name": "Daisy", "tag": TAGS[0], "group": "Pen 1", "status": "dry"}
    listed = farm.post("/cows", 201, number="7", **details)
    form = {"number": "7", "name": None, "tag": None, "group": "Pen 2", "status": "milking"}
    became = client.patch(f"/v1/cows/{unnamed_cow(farm, SOUND)}", json=form).json()
    assert (became["id"], {key: became[key] for key in details}) == (
        listed["id"],
        details | {"group": "Pen 2"},
    )
    (change,) = farm.items("/corrections")
    farm.undo(change)
    assert client.get(f"/v1/cows/{listed['id']}").json()["group"] == "Pen 1"
    assert len(farm.items("/cows")) == 2


def test_a_dry_cow_that_keeps_leaving_the_parlour_is_milking(farm, client):
    cows = {number: farm.cow(number, "000000") for number in ("calved", "dry")}
    for cow in cows.values():
        client.patch(f"/v1/cows/{cow}", json={"status": "dry"})
    farm.live("dry", "0")  # one pass may be another cow's
    farm.live("calved", "0" * 12)
    statuses = [client.get(f"/v1/cows/{cow}").json()["status"] for cow in cows.values()]
    assert (statuses, client.get("/v1/prevalence").json()["scored"]) == (["milking", "dry"], 1)
    assert (farm.health("dry")["state"], farm.items("/cows", state="stale")) == ("not_in_milk", [])


def test_an_old_pass_goes_to_the_cow_that_had_its_number_then(farm, service):
    def owner(days_ago):
        walk = farm.walk("7", SOUND, days_ago)
        return farm.client.get(f"/v1/passes/{walk}").json()["cow_id"]

    then = farm.post("/cows", 201, number="7", born_on="2015-01-01")["id"]
    with service.database.write() as session:
        cow = session.get(Cow, then)
        cow.status, cow.left_on = "sold", (farm.now - timedelta(days=300)).date()
    now = farm.post("/cows", 201, number="7", born_on="2020-01-01")["id"]
    assert [owner(400), owner(200), owner(0), owner(20 * 365)] == [then, now, now, None]


def test_undoing_a_calving_date_leaves_no_calving_behind(farm, service, client):
    cow = farm.post("/cows", 201, number="7", calved_on="2026-05-29")["id"]
    client.patch(f"/v1/cows/{cow}", json={"calved_on": "2025-06-01"}).raise_for_status()
    farm.undo(farm.items("/corrections")[0])
    with service.database.read() as session:
        assert session.get(Cow, cow).former_calvings is None
