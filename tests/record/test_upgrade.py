import json
import sqlite3
from contextlib import closing
from datetime import timedelta
from zipfile import ZipFile

import pytest

from hoofwatch.calibration.activating import finish_rescoring
from hoofwatch.health import updates
from hoofwatch.store.database import SQLITE_FILE
from hoofwatch.upkeep.backups import restore_backup
from tests.record.conftest import Farm
from tests.upkeep.sample_farm import NOON, STORED
from tests.upkeep.test_backups import host


def test_a_released_farm_sends_nothing_and_keeps_its_reports_and_its_undo(
    settings, clock, tmp_path
):
    stored = STORED / "0002.zip"
    with closing(sqlite3.connect(ZipFile(stored).extract(SQLITE_FILE, tmp_path))) as old:
        ((events,),) = old.execute("SELECT count(*) FROM events")
        ((report_id, summary, cows),) = old.execute("SELECT id, summary, cows FROM reports")
    clock.set(NOON + timedelta(hours=1))
    with host(settings, clock) as (service, client):
        restore_backup(service, stored)
        for job in (updates.lapse_alerts, finish_rescoring, updates.catch_up):
            job(service)
        farm = Farm(service, client)
        assert len(farm.items("/events", limit=1000)) == events
        report = client.get(f"/v1/reports/{report_id}").json()
        assert (json.loads(summary) | {"cows": json.loads(cows)}).items() <= report.items()
        assert set(farm.listed()) == {"13", "14"}
        assert client.get("/v1/prevalence").json()["share"] == pytest.approx(3 / 15, abs=0.05)

        farm.undo(farm.items("/corrections")[0])
        assert farm.health("0")["cow"]["id"] != farm.health("1")["cow"]["id"]
        farm.wait(days=15)
        assert "12" in farm.listed()  # trimmed before the upgrade, and not seen since
