import os
from datetime import timedelta

import pytest

from hoofwatch.health.walks import clips_to_compare
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.store.clock import check_clock
from hoofwatch.store.cows import new_cow
from hoofwatch.store.media import clip_name
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass
from hoofwatch.upkeep import purge
from hoofwatch.upkeep.purge import purge_media, sweep_leftovers
from tests.support.boxes import a_pass
from tests.support.service import sqlite_only

AGES = {"new": 1, "week": 7, "old": 40, "evidence": 50, "ancient": 400}  # days
CLIP_BYTES = 100_000


def write_clip(service, name, days):
    path = service.media.path(service.media.write(clip_name(name), bytes(CLIP_BYTES)))
    os.utime(path, (0, (service.clock() - timedelta(days)).timestamp()))


@pytest.fixture
def clips(service):
    """Returns the clips that a purge leaves."""
    now = service.clock()
    for name, days in AGES.items():
        ingest(service, a_pass(), Origin(name, "lane", now, False, clip=clip_name(name)))
        write_clip(service, name, days)
    with service.database.write() as session:
        check_clock(session, now, 0)
        for name in ("evidence", "ancient"):
            times = {"onset_at": now, "detected_at": now}
            score = {"mobility_score": 3, "lameness_probability": 0.9, "provisional": True}
            session.add(Episode(pass_id=name, state="open", reasons=[], **times, **score))

    def after_purge():
        purge_media(service)
        return {path.stem for path in service.media.folder.rglob("*.mp4")}

    return after_purge


def test_old_clips_go_and_evidence_stays_longer(service, clips):
    assert clips() == {"new", "week", "evidence"}
    with service.database.read() as session:
        assert session.get(Pass, "old").clip is None and session.get(Pass, "old").picture
        assert session.get(Pass, "week").clip


@sqlite_only
@pytest.mark.parametrize(
    ("room", "left"), [(2.5, {"new", "evidence"}), (1.5, {"evidence"}), (0.5, set())]
)
def test_the_cap_takes_the_oldest_first_and_evidence_last(service, clips, room, left):
    service.settings.media_max_gb = room * CLIP_BYTES / 1e9
    assert clips() == left


@sqlite_only
def test_a_full_disk_takes_ordinary_clips_and_never_evidence(service, clips, monkeypatch):
    monkeypatch.setattr(purge, "space_wanted", lambda _: 2.5 * CLIP_BYTES)
    assert clips() == {"new", "evidence"}
    monkeypatch.undo()
    service.settings.min_free_gb = 1e6
    assert clips() == {"evidence"}


@sqlite_only
@pytest.mark.parametrize("days", [365, -365])
def test_a_clock_that_jumps_a_year_purges_nothing(service, clock, clips, days):
    for jump in (days, -days):
        clock.advance(days=jump)
        with service.database.write() as session:
            check_clock(session, clock(), 60)
        assert clips() == set(AGES)


@sqlite_only
def test_files_that_the_database_does_not_know_are_never_removed(service):
    write_clip(service, "stranger", 900)
    upload = service.settings.data_dir / "uploads" / "abc123"
    leftover = upload.with_name(".upload.partial")
    leftover.mkdir(parents=True)
    upload.touch()
    for path in (upload, leftover):
        os.utime(path, (0, 0))
    service.settings.media_max_gb, service.settings.min_free_gb = 1e-9, 1e6
    purge_media(service)
    sweep_leftovers(service)
    assert service.media.find(clip_name("stranger")) and upload.exists() and not leftover.exists()


@sqlite_only
def test_the_sound_walk_that_her_page_shows_is_the_one_that_is_kept(service):
    """Her last low score fell within an earlier case, so it is not a sound walk."""
    now = service.clock()
    walks = {"sound": (60, 0), "was-lame": (55, 2), "good-day": (50, 1), "lame": (35, 3)}
    for name, (days, _) in walks.items():
        at = now - timedelta(days)
        ingest(service, a_pass(), Origin(name, "lane", at, False, clip=clip_name(name)))
        write_clip(service, name, days)
    with service.database.write() as session:
        check_clock(session, now, 0)
        cow = new_cow(session, now)
        for name, (_, score) in walks.items():
            walk = session.get(Pass, name)
            walk.cow_id, walk.mobility_score = cow.id, score
        score = {"mobility_score": 3, "lameness_probability": 0.9, "provisional": True}
        for name, state, ended in (("was-lame", "recovered", 45), ("lame", "open", None)):
            onset = now - timedelta(walks[name][0])
            times = {"onset_at": onset, "detected_at": onset}
            times["ended_at"] = ended and now - timedelta(ended)
            case = Episode(cow_id=cow.id, pass_id=name, state=state, reasons=[], **times, **score)
            session.add(case)
    purge_media(service)
    with service.database.read() as session:
        assert [walk.id for walk in clips_to_compare(session, cow.id, now)] == ["sound", "lame"]
    assert not service.media.find(clip_name("good-day"))
