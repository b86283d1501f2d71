"""HOOFWATCH_OUTAGE_S=120 runs the long form of the database's outage."""

import os
import time

from hoofwatch.evaluation.testbed.receiver import Receiver
from tests.delivery.hooks import event_types, log_of, subscribe
from tests.support.needs import wait_for
from tests.support.postgres import Postgres
from tests.support.served import Served

OUTAGE_S = float(os.environ.get("HOOFWATCH_OUTAGE_S", 3))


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
