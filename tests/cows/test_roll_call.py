from datetime import timedelta

import pytest

from hoofwatch.coat.layout import to_jpeg
from hoofwatch.cows import gallery, matching, photos
from hoofwatch.cows.coat_index import coat_of
from hoofwatch.cows.flanks import flank_of, move_flank
from hoofwatch.cows.roll_call import call_rolls
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tags import reader_of
from tests.support.coats import flanks_of
from tests.support.service import sqlite_only

NEXT_MILKING = timedelta(hours=12)


@pytest.fixture
def call_roll(barn, service, clock):
    def call_roll(after=timedelta(hours=5)):
        clock.set(barn.at + after)
        call_rolls(service)

    return call_roll


def second_record(barn, service, coat, after):
    """An unnamed cow that has this coat although another has it too."""
    walk = barn.show("nobody", after=after)
    cow = barn.cow_of(walk)
    with service.database.write() as session:
        flank = flank_of(session, walk)
        flank.picture = to_jpeg(flanks_of(coat, seed=50)[0])
        flank.descriptor = None
        move_flank(session, flank, cow)
    return cow


def test_a_doubtful_pass_gets_its_cow_when_her_gallery_has_begun(
    barn, service, call_roll, monkeypatch
):
    barn.show("a")
    monkeypatch.setattr(matching, "NEW", 1e99)  # as if she were a little like that cow
    walk = barn.show("b")
    call_roll()
    assert barn.cow_of(walk) is None
    cow = barn.add("12")
    photos.enrol_flank(service, cow, flanks_of("b", seed=7)[0], "right")
    call_roll(after=timedelta(days=2))
    assert (barn.cow_of(walk), barn.identity(walk)["method"]) == (cow, "roll_call")


@sqlite_only
def test_a_pass_is_not_looked_at_for_ever(barn, service, call_roll):
    walk = barn.show("black 1")
    call_roll(after=timedelta(days=15))
    with service.database.read() as session:
        assert session.get(Sighting, walk).review_at is None


@sqlite_only
def test_two_records_of_one_coat_are_merged_and_stay_apart_once_that_is_undone(
    barn, client, service, call_roll
):
    cow = barn.cow_of(barn.show("a"))
    twin = second_record(barn, service, "a", after=NEXT_MILKING)
    walk = barn.show("a", after=NEXT_MILKING)
    call_roll()
    assert [each["id"] for each in barn.herd()] == [barn.cow_of(walk)]
    (merge,) = client.get("/v1/corrections").json()["items"]
    client.post(f"/v1/corrections/{merge['id']}/undo").raise_for_status()
    barn.show("a", after=NEXT_MILKING)
    call_roll()
    assert {each["id"] for each in barn.herd()} == {cow, twin}


@sqlite_only
def test_look_alikes_that_have_shared_a_milking_are_not_merged(barn, service, call_roll):
    barn.show("a")
    second_record(barn, service, "a", after=timedelta(minutes=10))
    barn.show("a", after=NEXT_MILKING)
    call_roll()
    assert len(barn.herd()) == 2


@sqlite_only
@pytest.mark.parametrize("named", [False, True])
def test_a_record_that_one_pass_started_joins_her_other_one_and_a_name_is_kept(
    barn, client, service, call_roll, named
):
    cow = barn.cow_of(barn.show("a"))
    twin = second_record(barn, service, "a", after=NEXT_MILKING)
    if named:
        client.post(f"/v1/cows/{twin}/name", json={"number": "12"}).raise_for_status()
    call_roll(after=timedelta(days=4))
    assert {each["id"] for each in barn.herd()} == {twin if named else cow}


@sqlite_only
@pytest.mark.parametrize("newcomers", [0, 8])
def test_without_tags_a_missing_cow_is_found_only_if_few_coats_are_unaccounted_for(
    barn, call_roll, monkeypatch, newcomers
):
    """Her coat is given odds of 200: too few among four unknown cows, and enough beside one."""
    herd = [barn.cow_of(barn.show(f"cow {each}", timedelta(seconds=10))) for each in range(30)]
    barn.at += NEXT_MILKING
    for each in range(1, 30):
        barn.show(f"cow {each}", timedelta(seconds=10))
    with monkeypatch.context() as unsure:
        unsure.setattr(matching, "SURE", 1e99)
        unsure.setattr(matching, "NEW", 1e99)
        walk = barn.show("cow 0", timedelta(seconds=10))
        for each in range(newcomers):
            barn.show(f"heifer {each}", timedelta(seconds=10))
    monkeypatch.setattr(
        matching.Likeness,
        "odds",
        lambda _, scores: {key: 200.0 * (key == herd[0]) for key in scores},
    )
    call_roll()
    assert barn.cow_of(walk) == (None if newcomers else herd[0])


@sqlite_only
def test_a_pass_is_not_compared_with_its_own_picture(barn, service):
    first, second = barn.show("a"), barn.show("a", after=NEXT_MILKING)
    cow = barn.cow_of(first)
    assert barn.gallery(cow) == [first, second]
    (then,) = barn.identity(second)["candidates"]
    with service.database.read() as session:
        found = gallery.search(
            service, session, coat_of(flank_of(session, second)), "right", second
        )
    assert found.cows[cow] == pytest.approx(then["likeness"], abs=0.001)


@sqlite_only
@pytest.mark.parametrize("reading", [True, False])
def test_only_a_reader_that_was_reading_lets_a_cow_be_found_by_elimination(
    barn, service, call_roll, monkeypatch, reading
):
    """Her coat is given odds of 50: too few beside unknown cows, and enough if there are none."""
    missing = barn.cow_of(barn.show("a"))
    others = [barn.show("b", after=NEXT_MILKING), barn.show("c", after=timedelta(seconds=10))]
    monkeypatch.setattr(
        matching.Likeness,
        "odds",
        lambda _, scores: {key: 50.0 * (key == missing) for key in scores},
    )
    walk = barn.show("a", after=timedelta(seconds=10))
    with service.database.write() as session:
        reader_of(session, barn.camera_id, barn.at)
        for tag, other in enumerate(others if reading else []):
            session.get(Sighting, other).tag = str(tag)
    call_roll()
    assert barn.cow_of(walk) == (missing if reading else None)
