"""Live passes through a missing database, a full disk, a crash and a change of worker."""

import errno
from dataclasses import fields
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import select

from hoofwatch.intake.pass_writer import PassWriter
from hoofwatch.intake.spool import LivePass, Spool
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.runtime.leases import ABANDONED_AFTER_S, Leases
from hoofwatch.runtime.owner import owner_name
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from tests.support.boxes import a_pass, items
from tests.support.service import sqlite_only


@pytest.fixture
def live(service):
    with service.database.write() as session:
        session.add(Camera(id="exit", name="Exit", source="/dev/video0"))
    began = service.clock() - timedelta(hours=1)

    def make(second, run="aaaaaaaa", **changes):
        at = began + timedelta(seconds=second)
        return LivePass(f"{round(10 * second):04}{run}", "exit", at, None, a_pass(**changes))

    return make


def stored(service):
    with service.database.read() as session:
        return sorted(session.scalars(select(Pass.id)))


@sqlite_only
def test_the_spool_keeps_every_field_of_a_pass(tmp_path, live):
    flanks = tuple(np.full((64, 136, 3), shade, np.uint8) for shade in range(12))
    spool, put = Spool(tmp_path / "spool"), live(0, flanks=flanks)
    spool.put(put)
    got = spool.read(*spool.waiting())
    assert vars(got) | {"finished": None} == vars(put) | {"finished": None}
    for field in fields(FinishedPass):
        np.testing.assert_equal(
            getattr(got.finished, field.name), getattr(put.finished, field.name)
        )


def test_passes_outlive_a_crash_and_are_stored_once(service, live):
    crashed = PassWriter(service)
    for second in (0, 1, 20):
        crashed.add(live(second))
    spooled = {
        path: path.read_bytes() for path in Spool(service.settings.data_dir / "spool").waiting()
    }
    PassWriter(service).drain()
    assert len(stored(service)) == 3 and not any(path.exists() for path in spooled)
    for path, data in spooled.items():  # as if it had died between the commit and the removal
        path.write_bytes(data)
    PassWriter(service).drain()
    assert len(stored(service)) == 3


@sqlite_only
def test_passes_wait_in_memory_while_the_disk_is_full(service, live, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    writer = PassWriter(service)
    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", no_space)
        full.setattr(service.database, "write", no_space)
        writer.add(live(0))
        writer.drain()
    assert stored(service) == []
    writer.drain()
    writer.drain()
    assert stored(service) == ["0000aaaaaaaa"]


@sqlite_only
def test_an_unreadable_pass_is_kept_and_blocks_no_other(service, client, live):
    writer = PassWriter(service)
    writer.add(live(0))
    damaged = service.settings.data_dir / "spool" / "0-damaged.npz"
    damaged.write_bytes(b"PK\3\4")
    writer.drain()
    assert len(stored(service)) == 1 and damaged.exists()
    assert "could not be stored" in str(items(client, "alerts"))


def test_a_walk_that_two_workers_saw_is_stored_once(service, live):
    writer = PassWriter(service)
    for one in (live(0), live(1), live(0.3, "bbbbbbbb"), live(9, "bbbbbbbb")):
        writer.add(one)
    writer.drain()
    assert stored(service) == ["0000aaaaaaaa", "0010aaaaaaaa", "0090bbbbbbbb"]


class Workers:
    def __init__(self, service):
        self.service, self.now_s = service, 0.0
        self.leases = {name: Leases("cameras", name, lambda: self.now_s) for name in "ab"}

    def run(self, names, seconds):
        """Who holds the camera after these workers have each tried for it once a second."""
        for _ in range(round(seconds)):
            self.now_s += 1
            holders = ""
            for name in names:
                with self.service.database.write() as session:
                    leases = self.leases[name]
                    holders += name * (
                        "exit" in leases.look(session) or leases.claim(session, "exit")
                    )
        return holders


def test_a_lease_passes_on_only_when_its_holder_has_stopped(service):
    workers = Workers(service)
    assert workers.run("ab", 30) == "a"
    workers.now_s += 120  # the database was away for both
    assert workers.run("ba", 5) == "a"
    assert workers.run("b", ABANDONED_AFTER_S - 4) == ""
    assert workers.run("b", 5) == "b"
    assert workers.run("ab", 1) == "b"
    with service.database.write() as session:
        workers.leases["b"].release(session, "exit")
    assert workers.run("ab", 1) == "a"


def test_a_restarted_worker_gets_its_name_back_and_a_second_one_does_not(tmp_path):
    with owner_name(tmp_path, "cameras") as first, owner_name(tmp_path, "cameras") as second:
        assert first != second
    with owner_name(tmp_path, "cameras") as again:
        assert again == first
