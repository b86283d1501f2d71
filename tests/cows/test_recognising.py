from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from hoofwatch.coat.descriptor import VERSION
from hoofwatch.coat.layout import to_jpeg
from hoofwatch.cows import gallery, matching, photos
from hoofwatch.cows.coat_index import coat_of
from hoofwatch.cows.flanks import flank_of
from hoofwatch.jobs.galleries import tidy
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.gallery import Flank
from tests.support.coats import flanks_of
from tests.support.passes import events
from tests.support.service import sqlite_only

AT_ONCE = timedelta(seconds=1)


def look_up(service, coat):
    return photos.look_up_flank(service, flanks_of(coat, seed=99)[0], "right").verdict.cow_id


def test_cows_enrol_by_walking_past_and_are_known_again(barn):
    first = [barn.show(coat) for coat in "abc"]
    again = [barn.show(coat) for coat in "cab"]
    a, b, c = (barn.cow_of(pass_id) for pass_id in first)
    assert [barn.cow_of(pass_id) for pass_id in again] == [c, a, b]
    assert [barn.identity(p)["method"] for p in (first[0], again[0])] == ["new", "coat"]
    assert {cow["id"] for cow in barn.herd(named=False)} == {a, b, c}


@sqlite_only
def test_solid_coats_and_poor_views_make_no_cows(barn):
    passes = [barn.show(f"black {cow}") for cow in (1, 2, 1)]
    passes += [barn.show("a", gait="occluded"), barn.show("a", frames=1), barn.show("a", frames=0)]
    doubts = [barn.identity(pass_id)["doubt"] for pass_id in passes]
    assert doubts == [*["plain_coat"] * 3, "poor_picture", "poor_picture", "no_picture"]
    assert barn.herd() == []


def test_a_stranger_that_is_seen_twice_becomes_a_cow_with_both_passes(barn, monkeypatch):
    known = barn.cow_of(barn.show("a"))
    monkeypatch.setattr(matching, "NEW", 1e99)  # as if she were a little like that cow
    first = barn.show("b")
    assert barn.identity(first)["doubt"] == "weak_match"
    second = barn.show("b", after=timedelta(hours=12))
    assert barn.cow_of(first) == barn.cow_of(second) not in (None, known)


@sqlite_only
def test_look_alikes_are_both_unsure(barn, service):
    one, other = barn.add("1"), barn.add("2")
    assert photos.enrol_flank(service, one, flanks_of("a")[0], "right").resembles is None
    assert photos.enrol_flank(service, other, flanks_of("a")[0], "right").resembles == one
    identity = barn.identity(barn.show("a"))
    assert (identity["cow_id"], identity["doubt"]) == (None, "look_alike")
    assert {candidate["number"] for candidate in identity["candidates"]} == {"1", "2"}


@sqlite_only
def test_a_cow_cannot_be_in_two_tracks_at_once(barn):
    cow = barn.cow_of(first := barn.show("a"))
    together = [barn.show("a"), barn.show("a", after=AT_ONCE)]
    assert [barn.identity(pass_id)["doubt"] for pass_id in together] == ["seen_twice"] * 2
    assert [barn.cow_of(pass_id) for pass_id in together] == [None, None]
    assert barn.gallery(cow) == [first]
    assert barn.cow_of(barn.show("b", after=AT_ONCE)) not in (None, cow)


@sqlite_only
def test_her_two_flanks_are_two_cows_until_they_are_given_one_number(barn, client):
    right, left = barn.cow_of(barn.show("a")), barn.cow_of(barn.show("a", side="left"))
    assert right != left
    for cow in (right, left):
        assert client.patch(f"/v1/cows/{cow}", json={"number": "12"}).json()["id"] == right
    assert barn.cow_of(barn.show("a", side="left")) == right
    assert client.get(f"/v1/cows/{left}").json()["id"] == right
    assert [(event["type"], event["data"]["replaces"]) for event in events(client, "cow.")] == [
        ("cow.identified", None),
        ("cow.merged", left),
        ("cow.identified", left),
    ]


@sqlite_only
def test_a_photo_names_the_unnamed_cow_that_has_its_coat(barn, service):
    walk, cow = barn.show("a"), barn.add("12")
    photos.enrol_flank(service, cow, flanks_of("a", seed=7)[0], "right")
    assert barn.cow_of(walk) == cow == look_up(service, "a")
    assert [cow["number"] for cow in barn.herd()] == ["12"]


@sqlite_only
def test_a_cow_that_has_left_is_not_matched_until_she_is_back(barn, client, service):
    cow = barn.cow_of(barn.show("a"))
    client.patch(f"/v1/cows/{cow}", json={"status": "sold"})
    assert look_up(service, "a") is None
    client.patch(f"/v1/cows/{cow}", json={"status": "milking"})
    assert look_up(service, "a") == cow


@sqlite_only
def test_the_gallery_stays_bounded_and_follows_the_seasons(barn, service, clock):
    barn.at -= timedelta(days=400)
    passes = [barn.show("a", after=timedelta(days=30)) for _ in range(12)]
    assert barn.gallery(barn.cow_of(passes[0])) == passes[-gallery.WALKS_KEPT :]
    clock.advance(days=31)
    tidy(service)
    with service.database.read() as session:
        assert session.scalar(select(func.count(Flank.id))) == gallery.WALKS_KEPT


def test_another_process_sees_what_was_committed_and_not_what_was_rolled_back(barn, service):
    other = Service(service.settings)
    assert look_up(other, "a") is None
    cow, unsure = barn.cow_of(barn.show("a")), barn.show("b", gait="occluded")
    with pytest.raises(ZeroDivisionError), other.database.write() as session:
        flank = flank_of(session, unsure)
        gallery.learn(session, flank, cow)
        gallery.search(other, session, coat_of(flank), "right")
        raise ZeroDivisionError
    second = barn.cow_of(barn.show("b"))
    assert [look_up(other, coat) for coat in "ab"] == [cow, second]
    other.database.close()


@sqlite_only
def test_a_released_gallery_is_rebuilt_from_its_pictures(barn, service):
    cow = barn.cow_of(barn.show("a"))
    with service.database.write() as session:
        picture = to_jpeg(flanks_of("a")[0][:64])  # layout 1 has no legs
        older = {"picture": picture, "layout": 1, "descriptor": b"older", "descriptor_version": 1}
        session.execute(update(Flank).values(older))
    assert look_up(service, "a") == cow
    tidy(service)
    with service.database.read() as session:
        assert session.scalars(select(Flank.descriptor_version)).all() == [VERSION]
    assert look_up(service, "a") == cow
