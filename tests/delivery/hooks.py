"""Steps that the delivery tests share."""

from hoofwatch.jobs.deliveries import send_next
from hoofwatch.store.events import emit

ALERT = {
    "cow": {"id": "c1", "number": "<b>117</b>", "tag": None},
    "mobility_score": 2,
    "provisional": False,
    "reasons": ["arched back"],
    "evidence_url": "https://farm.example/passes/p1",
}


def subscribe(client, url, **more):
    reply = client.post("/v1/webhooks", json={"url": url, **more})
    assert reply.status_code == 201, reply.text
    return reply.json()


def alert(service):
    with service.database.write() as session:
        return emit(session, "lameness.detected", ALERT, service.clock()).id


def send_due(service, webhook):
    """Makes every attempt that is due, and says how many there were."""
    return sum(iter(lambda: send_next(service, webhook["id"]), False))


def log_of(client, webhook):
    return client.get(f"/v1/webhooks/{webhook['id']}/deliveries").json()["items"]


def event_types(client):
    return [event["type"] for event in client.get("/v1/events").json()["items"]]
