"""The real process."""

import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
from prometheus_client import REGISTRY
from sqlalchemy.exc import OperationalError

from hoofwatch.runtime import background
from tests.delivery.hooks import subscribe
from tests.support.needs import free_port, wait_for
from tests.support.served import Served, hoofwatch
from tests.support.service import bearer, sqlite_only

HEAVY = {"apprise", "numba", "onnxruntime", "openpyxl", "scipy", "sklearn", "torch"}


def test_a_first_start_serves_delivers_and_stops_cleanly(tmp_path, database_url, receiver):
    served = Served(
        tmp_path / "data", database_url=database_url, api_key="", log_level="debug", min_free_gb=0
    )
    served.client.headers.pop("Authorization")
    with served:
        assert served.client.get("/healthz").json() == {"status": "ok"}
        assert served.client.get("/metrics").status_code == 401
        key = (tmp_path / "data" / "admin.key").read_text().strip()
        served.client.headers.update(bearer(key))
        webhook = subscribe(served.client, f"{receiver.url}?token=t0ken")
        served.client.post("/v1/webhooks", json={"url": "tgrm://t0ken"})
        served.client.post(f"/v1/webhooks/{webhook['id']}/test")
        assert wait_for(receiver.accepted)[0].verified(webhook["secret"])["type"] == "webhook.test"
        delivered = 'hoofwatch_deliveries{state="delivered"} 1.0'
        wait_for(lambda: delivered in served.client.get("/metrics").text)
        with pytest.raises(httpx.ConnectError):  # it listens on one loopback address only
            httpx.get(f"http://127.0.0.2:{served.port}/healthz", trust_env=False)
        assert served.stop() == 0
    assert {json.loads(line)["level"] for line in served.log.splitlines()} <= {"debug", "info"}
    assert not any(secret in served.log for secret in (key, webhook["secret"], "t0ken"))


def test_start_up_imports_nothing_heavy(tmp_path):
    script = """if True:
        import sys
        from hoofwatch.settings import Settings
        from hoofwatch.web.app import build_app
        from hoofwatch.jobs.running import jobs_of
        from hoofwatch.runtime.service import Service
        service = Service(Settings(data_dir=sys.argv[1]))
        build_app(service), jobs_of(service)
        print(*sys.modules)
    """
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert sorted(HEAVY & set(loaded)) == []


def assert_one_line(result, *words):
    assert result.returncode == 1
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("{"))
    assert all(word in line for word in words), line


def test_a_newer_schema_is_refused_by_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "hoofwatch.db")) as database, database:
        database.execute("CREATE TABLE alembic_version AS SELECT '0999' AS version_num")
    assert_one_line(hoofwatch(tmp_path, "serve"), "schema 0999", "newer")


def test_a_damaged_or_absent_database_is_named(tmp_path):
    (tmp_path / "hoofwatch.db").write_text("a herd list, saved in the wrong place")
    assert_one_line(hoofwatch(tmp_path, "keys", "list"), "hoofwatch.db", "not a database")
    url = f"postgresql://farm:s3cret@127.0.0.1:{free_port()}/herd"
    result = hoofwatch(tmp_path, "keys", "list", database_url=url)
    assert_one_line(result, "herd", "refused")
    assert "s3cret" not in result.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert_one_line(hoofwatch(tmp_path, "serve", "--port", port), port, "in use")


@sqlite_only
def test_a_job_that_fails_is_started_again(service, monkeypatch):
    monkeypatch.setattr(background, "RESTART_AFTER_S", 0)
    faults = [OSError(), OperationalError("", None, Exception("away"))]

    def job(_):
        if faults:
            raise faults.pop()

    background.keep_running(service, "flaky", job)
    assert REGISTRY.get_sample_value("hoofwatch_job_failures_total", {"job": "flaky"}) == 2


def test_the_network_runtime_starts_no_telemetry(tmp_path):
    """When it does, it leaves a device id in the home folder."""
    script = """if True:
        from hoofwatch.resources import SHIPPED_MODELS
        import onnxruntime
        onnxruntime.InferenceSession(next(SHIPPED_MODELS.glob("*.onnx")))
    """
    subprocess.run([sys.executable, "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
