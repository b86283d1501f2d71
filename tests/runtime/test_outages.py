"""HOOFWATCH_OUTAGE_S=120 runs the long form of the database's outage."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.evaluation.testbed.served import environment
from tests.delivery.hooks import event_types, log_of, subscribe
from tests.support.needs import missing, wait_for
from tests.support.postgres import Postgres
from tests.support.served import Served

OUTAGE_S = float(os.environ.get("HOOFWATCH_OUTAGE_S", 3))
ON_A_SMALL_DISK = [
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    'mount -t tmpfs -o size=8m none "$HOOFWATCH_DATA_DIR" && exec "$@"',
    "sh",
]


def test_the_service_outlives_its_database(tmp_path, receiver):
    with (
        Postgres() as server,
        Served(tmp_path / "data", database_url=server.new_database(), min_free_gb=0) as served,
    ):
        client = served.client
        webhook = subscribe(client, receiver.url)
        receiver.answering.clear()
        sent = [client.post(f"/v1/webhooks/{webhook['id']}/test").json() for _ in range(3)]
        wait_for(lambda: receiver.received)
        server.stop()
        receiver.answering.set()  # this success cannot be recorded
        deadline = time.monotonic() + OUTAGE_S
        while time.monotonic() < deadline:
            refused = client.post("/v1/keys", json={"name": "Never acknowledged"})
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "10")
            assert [client.get(path).status_code for path in ("/healthz", "/livez")] == [503, 200]
            time.sleep(0.5)
        server.start()
        wait_for(lambda: client.get("/healthz").is_success)
        wait_for(lambda: {entry["state"] for entry in log_of(client, webhook)} == {"delivered"})
        assert event_types(client) == ["webhook.test"] * 3
        assert served.stop() == 0
    assert {got.headers["webhook-id"] for got in receiver.received} == {s["event_id"] for s in sent}
    assert "Traceback" not in served.log


def test_another_host_takes_over_a_killed_ones_deliveries(tmp_path, postgres):
    url = postgres.new_database()
    with Served(tmp_path / "a", database_url=url, min_free_gb=0) as first, Receiver() as receiver:
        receiver.answering.clear()
        webhook = subscribe(first.client, receiver.url)
        first.client.post(f"/v1/webhooks/{webhook['id']}/test")
        wait_for(lambda: receiver.received)
        with Served(tmp_path / "b", database_url=url, roles="upkeep", min_free_gb=0):
            first.kill()
            tried = len(receiver.received)
            receiver.answering.set()
            wait_for(lambda: len(receiver.received) > tried)
    assert len({got.headers["webhook-id"] for got in receiver.received}) == 1


def test_the_service_outlives_a_full_disk(tmp_path, receiver):
    data_dir = tmp_path / "data"
    data_dir.mkdir()
    try:
        subprocess.run([*ON_A_SMALL_DISK, "true"], env=environment(data_dir), check=True)
    except (OSError, subprocess.CalledProcessError):
        missing("a private tmpfs cannot be mounted")
    with Served(data_dir, ON_A_SMALL_DISK, roles="api,upkeep", min_free_gb=0) as served:
        client, receiver.status = served.client, 500
        webhook = subscribe(client, receiver.url)
        test_send = f"/v1/webhooks/{webhook['id']}/test"
        sent = [client.post(test_send).json()]
        filler = Path(f"/proc/{served.pid}/root{data_dir}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(9 * 2**20))
        while (reply := client.post(test_send)).is_success:
            sent.append(reply.json())
        assert reply.status_code == 503
        upload = {"file": ("lane.mp4", bytes(2**20))}
        assert client.post("/v1/recordings", files=upload).status_code == 507
        assert event_types(client) == ["webhook.test"] * len(sent)

        filler.unlink()
        receiver.status = 200
        wait_for(lambda: {entry["state"] for entry in log_of(client, webhook)} == {"delivered"})
        assert client.post("/v1/recordings", files=upload).is_success
        assert served.stop() == 0
    assert {got.headers["webhook-id"] for got in receiver.accepted()} == {
        s["event_id"] for s in sent
    }
