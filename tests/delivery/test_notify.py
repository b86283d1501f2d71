"""Apprise, through its `json://` service to the tests' own receiver."""

import pytest

from hoofwatch.delivery.messages import HEADLINES
from hoofwatch.store.events import EVENT_TYPES
from tests.delivery.hooks import alert, log_of, send_due, subscribe
from tests.support.service import sqlite_only

pytestmark = sqlite_only


def test_an_alert_reaches_a_person_after_a_failure(service, client, clock, receiver):
    webhook = subscribe(client, receiver.url.replace("http://", "json://user:t0ken@"))
    assert "herd.digest" in webhook["events"]
    assert "t0ken" not in client.get("/v1/webhooks").text
    receiver.status = 500
    alert(service)
    send_due(service, webhook)
    receiver.status = 200
    clock.advance(minutes=1)
    send_due(service, webhook)
    (got,) = receiver.accepted()
    assert got.event["title"] == "Cow <b>117</b> is lame"
    assert got.event["message"] == "Mobility 2, arched back\nhttps://farm.example/passes/p1"


def test_apprise_is_held_to_the_allowed_networks(service, client, receiver):
    webhook = subscribe(client, receiver.url.replace("http", "json"))
    service.settings.webhook_allowed_networks = []
    alert(service)
    send_due(service, webhook)
    assert not receiver.received
    assert "ALLOWED_NETWORKS" in log_of(client, webhook)[0]["attempts"][0]["error"]


@pytest.mark.parametrize("url", ["nonsense", "file:///x", "json://localhost/?template=notes.json"])
def test_a_bad_url_is_refused(client, url):
    assert client.post("/v1/webhooks", json={"url": url}).status_code == 422


def test_every_type_of_event_has_words(database_url):
    assert {*HEADLINES, "herd.digest"} == set(EVENT_TYPES)
