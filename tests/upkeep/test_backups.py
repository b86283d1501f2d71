import sqlite3
import stat
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from fastapi.testclient import TestClient
from sqlalchemy import func, select, table, text

from hoofwatch.api.app import create_app
from hoofwatch.errors import InputError
from hoofwatch.jobs.backups import back_up_if_due
from hoofwatch.runtime.service import Service, system_clock
from hoofwatch.store.clock import check_clock
from hoofwatch.store.database import SQLITE_FILE
from hoofwatch.store.schema import migrate, revision_of
from hoofwatch.store.tables.base import Base
from hoofwatch.upkeep import copying
from hoofwatch.upkeep.backups import make_backup, restore_backup
from hoofwatch.upkeep.doctor import examine_installation
from hoofwatch.upkeep.scratch import scratch_in
from hoofwatch.upkeep.startup import prepare
from tests.delivery.hooks import event_types, send_due, subscribe
from tests.support.boxes import BoxTracker
from tests.support.needs import wait_for
from tests.support.passes import cow_id_of, events, health_of
from tests.support.served import hoofwatch
from tests.support.service import ADMIN_KEY, bearer, sqlite_only
from tests.upkeep.sample_farm import NOON, STORED, fill, walk_with_coat

each_stored = pytest.mark.parametrize("stored", sorted(STORED.glob("*.zip")), ids=lambda p: p.stem)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(copying, "BATCH_ROWS", 7)


@contextmanager
def host(settings, clock, **changes):
    service = Service(settings.model_copy(update=changes), clock)
    with closing(service.database):
        yield service, TestClient(create_app(service), headers=bearer(ADMIN_KEY))


def rows_of(service):
    tables = [t for t in Base.metadata.sorted_tables if t.name != "clock_marks"]
    with service.database.read() as session:
        kept = {t.name: [c for c in t.c if c.name not in ("picture", "clip")] for t in tables}
        return {name: sorted(map(repr, session.execute(select(*c)))) for name, c in kept.items()}


def assert_is_the_sample_farm(service, client):
    """Its calibration, evidence, waiting upload and gallery all work, and its cases go on."""
    assert not health_of(client, "13")["provisional"]
    assert health_of(client, "13")["state"] == "new_case"
    assert health_of(client, "12")["treatments"][0]["note"] == "é"
    told = events(client)
    evidence = client.get(f"/v1/passes/{told[0]['data']['pass_id']}").json()
    assert client.get(evidence["picture_url"]).content == b"jpeg"
    (upload,) = (service.settings.data_dir / "uploads").iterdir()
    assert upload.read_bytes() == b"not yet looked at"
    seen = client.get(f"/v1/passes/{walk_with_coat(service, evidence['camera_id'])}").json()
    assert (seen["cow_id"], seen["calibration_version"]) == (cow_id_of(client, "Bluebell"), 1)
    assert events(client) == told


def test_a_clean_host_gets_the_whole_farm_and_no_new_event(
    service, client, clock, receiver, tmp_path
):
    webhook = subscribe(client, receiver.url, events=["lameness.detected"])
    fill(service, client, receiver.url)
    make_backup(service, tmp_path / "farm.zip")
    assert stat.S_IMODE((tmp_path / "farm.zip").stat().st_mode) == 0o600
    clock.advance(hours=1)
    with host(service.settings, clock, data_dir=tmp_path / "new", database_url=None) as (new, api):
        restore_backup(new, tmp_path / "farm.zip")
        assert rows_of(new) == rows_of(service)
        assert_is_the_sample_farm(new, api)
        clock.set(system_clock())
        send_due(new, webhook)
    sent = [got.verified(webhook["secret"])["data"] for got in receiver.received]
    assert sent == [event["data"] for event in events(client, "lameness.detected")] != []


@each_stored
def test_a_stored_backup_restores_whole(settings, clock, stored, tmp_path):
    clock.set(NOON + timedelta(hours=1))
    with host(settings, clock) as (service, client):
        restore_backup(service, stored)
        with ZipFile(stored) as archive:
            old = archive.extract(SQLITE_FILE, tmp_path)
        with closing(sqlite3.connect(old)) as before, service.database.read() as after:
            for name in ("cows", "passes", "episodes", "events", "deliveries", "flanks", "keys"):
                count = select(func.count()).select_from(table(name))
                assert after.scalar(count) == before.execute(str(count)).fetchone()[0] > 0
        assert_is_the_sample_farm(service, client)


@sqlite_only
@each_stored
def test_a_stored_database_is_migrated_in_place(settings, clock, stored):
    clock.set(NOON + timedelta(hours=1))
    with ZipFile(stored) as archive:
        archive.extractall(settings.data_dir)
    with host(settings, clock) as (service, client):
        prepare(service)
        assert_is_the_sample_farm(service, client)


def test_the_migrations_make_the_tables_that_the_code_expects(settings, clock):
    with host(settings, clock) as (service, _):
        prepare(service)
        with service.database.read() as session:
            assert not compare_metadata(
                MigrationContext.configure(session.connection()), Base.metadata
            )


@sqlite_only
def test_an_old_backup_does_not_make_the_clock_look_wrong(
    service, client, clock, receiver, tmp_path
):
    subscribe(client, receiver.url)
    with service.database.write() as session:
        check_clock(session, clock(), 0)
    make_backup(service, tmp_path / "farm.zip")
    clock.advance(days=100)
    with host(service.settings, clock, data_dir=tmp_path / "new") as (new, api):
        restore_backup(new, tmp_path / "farm.zip")
        with new.database.write() as session:
            check_clock(session, clock(), 0)
        assert event_types(api) == []


@sqlite_only
def test_a_damaged_backup_is_refused_and_changes_nothing(service, tmp_path):
    whole, before = min(STORED.glob("*.zip")).read_bytes(), rows_of(service)
    for content in (b"", whole[: len(whole) // 2], whole[:2000] + bytes(100) + whole[2100:]):
        (tmp_path / "bad.zip").write_bytes(content)
        with pytest.raises(InputError, match=r"bad\.zip: not a whole Hoofwatch backup"):
            restore_backup(service, tmp_path / "bad.zip")
    assert rows_of(service) == before


@sqlite_only
def test_the_commands_never_overwrite(service, client, receiver, tmp_path):
    subscribe(client, receiver.url)
    old, file = service.settings.data_dir, tmp_path / "farm.zip"
    assert hoofwatch(old, "backup", file, min_free_gb=0).returncode == 0
    assert "already exists" in hoofwatch(old, "backup", file).stderr
    assert hoofwatch(tmp_path / "new", "restore", file).returncode == 0
    assert "already holds a farm" in hoofwatch(tmp_path / "new", "restore", file).stderr


@sqlite_only
def test_the_schedule_keeps_the_last_three_whatever_the_clock(service, client, clock, receiver):
    folder = service.settings.data_dir / "backups"
    back_up_if_due(service)
    assert not folder.exists()
    subscribe(client, receiver.url)
    for hours in (0, 23, 2, 8760, -2 * 8760, 8760):
        clock.advance(hours=hours)
        back_up_if_due(service)
    assert sorted(int(path.name.split("-")[1]) for path in folder.glob("*.zip")) == [3, 4, 5]

    clock.advance(days=1)
    service.settings.min_free_gb = 10**9
    back_up_if_due(service)
    assert len(list(folder.glob("*.zip"))) == 3
    service.settings.min_free_gb = 0
    back_up_if_due(service)
    assert event_types(client) == ["system.problem", "system.resolved"]


def zero_a_page(path, table):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (size,) = database.execute("PRAGMA page_size").fetchone()
        roots = dict(database.execute("SELECT name, rootpage FROM sqlite_master"))
    with path.open("r+b") as file:
        file.seek((roots[table] - 1) * size)
        file.write(bytes(size))


@sqlite_only
@pytest.mark.parametrize("table", ["passes", "cows", "ix_tag_reads_due_at"])
def test_a_damaged_database_never_replaces_a_good_backup(service, client, clock, receiver, table):
    subscribe(client, receiver.url)
    back_up_if_due(service)
    (good,) = (folder := service.settings.data_dir / "backups").glob("*.zip")
    service.database.close()
    zero_a_page(service.settings.data_dir / SQLITE_FILE, table)
    for _ in range(4):
        clock.advance(days=1)
        back_up_if_due(service)
    assert {path.name for path in folder.iterdir()} == {good.name, ".lock"}
    (problem,) = events(client, "system.problem")
    assert "database is damaged" in problem["data"]["message"]
    checks = {check.name: check for _, check in examine_installation(service.settings, BoxTracker)}
    assert (checks["database"].verdict, checks["database"].found[:7]) == ("poor", "damaged")


@sqlite_only
def test_a_backup_of_a_damaged_database_is_not_restored(service, tmp_path):
    with ZipFile(min(STORED.glob("*.zip"))) as good, ZipFile(tmp_path / "bad.zip", "w") as bad:
        zero_a_page(path := Path(good.extract(SQLITE_FILE, tmp_path)), "ix_tag_reads_due_at")
        bad.write(path, SQLITE_FILE)
        bad.writestr("backup.json", good.read("backup.json"))
    with pytest.raises(InputError, match=r"bad\.zip: the database is damaged"):
        restore_backup(service, tmp_path / "bad.zip")


def test_an_older_schema_is_backed_up_as_it_is(settings, clock, tmp_path):
    clock.set(NOON + timedelta(hours=1))
    with ZipFile(STORED / "0001.zip") as archive, host(settings, clock) as (service, _):
        archive.extractall(settings.data_dir)
        if settings.database_url:
            with (
                copying.sqlite_file(settings.data_dir / SQLITE_FILE, "0001") as source,
                service.database.write() as session,
            ):
                migrate(session.connection(), "0001")
                session.execute(text("SET LOCAL session_replication_role = replica"))
                copying._copy_rows(source, session.connection())
        make_backup(service, tmp_path / "farm.zip")
        with service.database.read() as session:
            assert revision_of(session.connection()) == "0001"
    with ZipFile(tmp_path / "farm.zip") as archive:
        saved = archive.extract(SQLITE_FILE, tmp_path)
    with closing(sqlite3.connect(saved)) as database:
        assert database.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
    with host(settings, clock, data_dir=tmp_path / "new", database_url=None) as (new, api):
        restore_backup(new, tmp_path / "farm.zip")
        assert_is_the_sample_farm(new, api)


@sqlite_only
def test_restored_passes_link_only_to_what_is_there(settings, clock):
    with host(settings, clock) as (service, client):
        restore_backup(service, min(STORED.glob("*.zip")))
        passes = client.get("/v1/passes", params={"limit": 1000}).json()["items"]
        links = [link for one in passes for link in (one["picture_url"], one["clip_url"]) if link]
        assert {client.get(link).status_code for link in links} == {200}


def test_a_killed_backup_leaves_no_copy(tmp_path):
    (left_by_a_power_cut := tmp_path / ".hoofwatch-x.partial").mkdir()
    script = f"""if True:
        import os, pathlib
        from hoofwatch.upkeep.scratch import scratch_in
        with scratch_in(pathlib.Path({str(tmp_path)!r})) as scratch:
            (scratch / "copy").touch()
            os.kill(os.getpid(), 9)
    """
    with scratch_in(tmp_path) as in_use:
        assert not left_by_a_power_cut.exists()
        assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
        wait_for(lambda: list(tmp_path.iterdir()) == [in_use])
    assert list(tmp_path.iterdir()) == []
