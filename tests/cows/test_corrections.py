from datetime import timedelta

import pytest

from tests.support.passes import LAME, event_names
from tests.support.service import sqlite_only

HALF_A_DAY = timedelta(hours=12)


@pytest.fixture
def barn(barn):
    barn.at = barn.now - timedelta(days=7)
    return barn


def post(client, path, **body):
    reply = client.post(f"/v1{path}", json=body or None)
    assert reply.status_code == 200, reply.text
    return reply.json()


def undo(client, correction):
    return post(client, f"/corrections/{correction['id']}/undo")


def test_a_merge_moves_passes_coat_and_health_and_can_be_undone(barn, client):
    named = barn.add("12")
    passes = [barn.show("a", HALF_A_DAY, LAME) for _ in range(8)]
    unnamed = barn.cow_of(passes[0])
    pictures = barn.gallery(unnamed)
    assert (barn.state(unnamed), barn.state(named)) == ("new_case", "unknown")

    merge = post(client, f"/cows/{unnamed}/merge", number="12")
    assert (merge["kind"], merge["pass_count"]) == ("merge", 8)
    assert {barn.cow_of(pass_id) for pass_id in passes} == {named}
    assert (barn.state(named), barn.gallery(named)) == ("new_case", pictures)
    assert [cow["id"] for cow in barn.herd(status="all")] == [named]

    assert undo(client, merge)["undone_at"]
    assert {barn.cow_of(pass_id) for pass_id in passes} == {unnamed}
    assert (barn.state(unnamed), barn.state(named)) == ("new_case", "unknown")
    assert (barn.gallery(unnamed), barn.gallery(named)) == (pictures, [])
    assert client.post(f"/v1/corrections/{merge['id']}/undo").status_code == 409


@sqlite_only
def test_undoing_a_wrong_merge_also_parts_the_passes_since(barn, client):
    a, b = (barn.cow_of(barn.show(coat)) for coat in "ab")
    merge = post(client, f"/cows/{a}/merge", into=b)
    since = [barn.show(coat) for coat in "ab"]
    assert [barn.cow_of(pass_id) for pass_id in since] == [b, b]
    undo(client, merge)
    assert [barn.cow_of(pass_id) for pass_id in since] == [a, b]
    assert [barn.cow_of(barn.show(coat)) for coat in "ab"] == [a, b]


def test_a_split_retracts_an_alert_that_was_another_cows(barn, client):
    for _ in range(5):
        barn.show("a", HALF_A_DAY, cow_number="12")
    strays = [barn.show("b", HALF_A_DAY, LAME, cow_number="12") for _ in range(7)]
    cow = barn.cow_of(strays[0])
    assert barn.state(cow) == "new_case"

    split = post(client, f"/cows/{cow}/split", pass_ids=strays, number="13")
    other = split["to_cow_id"]
    assert (barn.state(cow), barn.state(other)) == ("sound", "new_case")
    assert "retracted" in event_names(client)
    later = [barn.show(coat) for coat in "ab"]
    assert [barn.cow_of(pass_id) for pass_id in later] == [cow, other]

    undo(client, split)
    assert {barn.cow_of(pass_id) for pass_id in strays + later} == {cow}
    assert [cow["number"] for cow in barn.herd(status="all")] == ["12"]


@sqlite_only
def test_reassigning_a_pass_weeds_out_the_pictures_that_it_let_in(barn, client):
    own = barn.show("a", cow_number="12")
    wrong = barn.show("b", cow_number="12")
    for _ in range(3):  # some of which match surely enough to be learned
        barn.show("b")
    cow, other = barn.cow_of(own), barn.add("13")
    before = barn.gallery(cow)
    assert len(before) > 2

    correction = post(client, f"/passes/{wrong}/reassign", cow_id=other)
    assert (barn.gallery(cow), barn.gallery(other)) == ([own], [wrong])
    assert barn.identity(wrong)["method"] == "farmer"
    undo(client, correction)
    assert (barn.cow_of(wrong), barn.gallery(cow), barn.gallery(other)) == (cow, before, [])


@sqlite_only
def test_reassigning_her_only_pass_leaves_no_phantom(barn, client):
    walk, cow = barn.show("a"), barn.add("12")
    assert client.post(f"/v1/passes/{walk}/reassign", json={"number": "21"}).status_code == 404
    post(client, f"/passes/{walk}/reassign", number="12")
    assert [cow["number"] for cow in barn.herd()] == ["12"]
    assert barn.cow_of(barn.show("a")) == cow


@sqlite_only
def test_corrections_are_listed_and_undone_newest_first(barn, client):
    a, b = (barn.cow_of(barn.show(coat)) for coat in "ab")
    post(client, f"/cows/{a}/name", number="12")
    post(client, f"/cows/{a}/merge", into=b)
    merge, naming = client.get("/v1/corrections", params={"cow_id": a}).json()["items"]
    assert (merge["kind"], naming["kind"]) == ("merge", "name")
    assert [cow["number"] for cow in barn.herd()] == ["12"]
    refusal = client.post(f"/v1/corrections/{naming['id']}/undo")
    assert "Undo a later change first: cow 12 has been merged" in refusal.json()["detail"]
    undo(client, merge)
    undo(client, naming)
    assert [cow["number"] for cow in barn.herd()] == [None, None]


@sqlite_only
def test_impossible_corrections_change_nothing(barn, client):
    walk, others = barn.show("a"), barn.show("b")
    a, b = barn.cow_of(walk), barn.cow_of(others)
    assert client.post(f"/v1/cows/{a}/merge", json={"into": a}).status_code == 409
    assert client.post(f"/v1/cows/{a}/merge", json={"into": "nobody"}).status_code == 404
    assert client.post(f"/v1/cows/{a}/split", json={"pass_ids": [walk, others]}).status_code == 422
    assert client.get("/v1/corrections").json()["items"] == []
    post(client, f"/cows/{a}/merge", into=b)
    assert client.post(f"/v1/cows/{b}/merge", json={"into": a}).status_code == 409
