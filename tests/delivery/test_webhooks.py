import base64
import shutil
import socket
import ssl
import subprocess
from datetime import datetime, timedelta
from email.utils import format_datetime

import pytest
from standardwebhooks import WebhookVerificationError

from hoofwatch.delivery import outbox, post
from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.store.events import emit, forget_routine_events
from hoofwatch.store.problems import open_problems
from tests.delivery.hooks import ALERT, alert, event_types, log_of, send_due, subscribe
from tests.support.needs import free_port, missing
from tests.support.service import sqlite_only


def test_the_reference_library_verifies_an_event(service, client, receiver):
    webhook = subscribe(client, receiver.url)
    event_id = alert(service)
    assert send_due(service, webhook) == 1
    (got,) = receiver.received
    (polled,) = client.get("/v1/events").json()["items"]
    assert got.verified(webhook["secret"]) | {"id": event_id} == polled
    assert got.headers["webhook-id"] == event_id
    assert len(base64.b64decode(webhook["secret"].removeprefix("whsec_"))) == 32
    assert webhook["secret"] not in client.get("/v1/webhooks").text


def test_only_committed_events_that_were_asked_for_are_sent(service, client, receiver):
    webhook = subscribe(client, receiver.url)
    with pytest.raises(ZeroDivisionError), service.database.write() as session:
        emit(session, "lameness.detected", ALERT, service.clock())
        raise ZeroDivisionError
    with service.database.write() as session:
        emit(session, "pass.recorded", {}, service.clock())
    assert send_due(service, webhook) == 0
    assert event_types(client) == ["pass.recorded"]


def test_a_receiver_that_is_down_for_a_day_gets_everything(service, client, clock):
    port = free_port()
    webhook = subscribe(client, f"http://127.0.0.1:{port}/")
    sent = []
    for hour in range(24):
        sent += [alert(service)] if hour % 8 == 0 else []
        send_due(service, webhook)
        clock.advance(hours=1)
    with Receiver(port) as receiver:
        clock.advance(minutes=12)
        send_due(service, webhook)
    assert sorted(got.headers["webhook-id"] for got in receiver.received) == sorted(sent)
    assert {entry["state"] for entry in log_of(client, webhook)} == {"delivered"}


def test_a_retry_waits_and_keeps_its_id_but_not_its_timestamp(service, client, clock, receiver):
    webhook, receiver.status = subscribe(client, receiver.url), 500
    receiver.reply_headers = {"Retry-After": "600"}
    alert(service)
    send_due(service, webhook)
    alert(service)
    clock.advance(seconds=500)
    assert send_due(service, webhook) == 0
    clock.advance(seconds=101)
    receiver.status = 200
    assert send_due(service, webhook) == 2
    first, _, again = (got.headers for got in receiver.received)
    assert first["webhook-id"] == again["webhook-id"]
    assert int(again["webhook-timestamp"]) > int(first["webhook-timestamp"]) + 600
    assert [attempt["status"] for attempt in log_of(client, webhook)[1]["attempts"]] == [500, 200]


def test_retry_after_may_be_a_date_or_nonsense(clock):
    now = clock().replace(microsecond=0)
    assert post.retry_after_s(format_datetime(now + timedelta(minutes=5), usegmt=True), now) == 300
    assert post.retry_after_s("soon", now) is None


@sqlite_only
@pytest.mark.parametrize(("status", "tried"), [(429, 1), (502, 1), (504, 1), (500, 3)])
def test_an_overloaded_receiver_is_left_alone(service, client, receiver, status, tried):
    webhook, receiver.status = subscribe(client, receiver.url), status
    frozen = service.clock()
    service.clock = lambda: frozen
    for _ in range(3):
        alert(service)
    assert send_due(service, webhook) == tried


@sqlite_only
def test_a_redirect_fails_and_is_not_followed(service, client, receiver):
    with Receiver() as elsewhere:
        receiver.status, receiver.reply_headers = 307, {"Location": elsewhere.url}
        webhook = subscribe(client, receiver.url)
        alert(service)
        send_due(service, webhook)
    assert not elsewhere.received
    assert log_of(client, webhook)[0]["state"] == "pending"


def test_gone_disables_until_the_webhook_is_enabled(service, client, clock, receiver):
    webhook, receiver.status = subscribe(client, receiver.url, events=["lameness.detected"]), 410
    sent = [alert(service), alert(service)]
    send_due(service, webhook)
    clock.advance(hours=2)
    assert (send_due(service, webhook), len(receiver.received)) == (0, 1)
    assert event_types(client)[-1] == "system.problem"
    receiver.status = 200
    assert client.patch(f"/v1/webhooks/{webhook['id']}", json={"enabled": True}).json()["enabled"]
    send_due(service, webhook)
    assert [got.headers["webhook-id"] for got in receiver.accepted()] == sent
    assert event_types(client)[-1] == "system.resolved"


@sqlite_only
def test_three_days_of_failure_disable_a_webhook(service, client, clock, receiver):
    assert 70 < sum(outbox.RETRY_DELAYS_S) / 3600 < 76
    webhook, receiver.status = subscribe(client, receiver.url, events=["lameness.detected"]), 500
    alert(service)
    while send_due(service, webhook):
        clock.advance(hours=2)
    assert len(receiver.received) == outbox.MAX_ATTEMPTS
    assert "three days" in client.get(f"/v1/webhooks/{webhook['id']}").json()["disabled_reason"]
    assert log_of(client, webhook)[0]["state"] == "pending"


@sqlite_only
def test_one_refused_event_fails_alone(service, client, clock, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_ATTEMPTS", 2)
    webhook = subscribe(client, receiver.url)
    receiver.status, receiver.reply_headers = 400, {}
    frozen = service.clock()
    service.clock = lambda: frozen
    alert(service)
    send_due(service, webhook)
    receiver.status = 200
    alert(service)
    send_due(service, webhook)
    receiver.status, frozen = 400, frozen + timedelta(minutes=1)
    send_due(service, webhook)
    assert [entry["state"] for entry in log_of(client, webhook)] == ["delivered", "failed"]
    assert client.get(f"/v1/webhooks/{webhook['id']}").json()["enabled"]


@pytest.mark.parametrize("days", [365, -365])
def test_a_clock_jump_neither_drops_nor_strands_a_delivery(service, client, clock, receiver, days):
    webhook, receiver.status = subscribe(client, receiver.url), 429
    event_id = alert(service)
    send_due(service, webhook)
    clock.advance(days=days)
    assert send_due(service, webhook) >= 1
    clock.advance(days=-days)
    receiver.status = 200
    send_due(service, webhook)
    (got,) = receiver.accepted()
    assert (got.headers["webhook-id"], got.verified(webhook["secret"])["data"]) == (event_id, ALERT)


def test_both_secrets_verify_for_a_day_after_rotation(service, client, clock, receiver):
    webhook = subscribe(client, receiver.url)
    clock.advance(hours=-25)
    second = client.post(f"/v1/webhooks/{webhook['id']}/rotate-secret").json()["secret"]
    clock.advance(hours=25)
    alert(service)
    send_due(service, webhook)
    with pytest.raises(WebhookVerificationError):
        receiver.received[0].verified(webhook["secret"])
    third = client.post(f"/v1/webhooks/{webhook['id']}/rotate-secret").json()["secret"]
    alert(service)
    send_due(service, webhook)
    assert receiver.received[1].verified(second) == receiver.received[1].verified(third)


def test_test_send_and_replay(service, client, receiver):
    started, earlier = service.clock(), alert(service)
    webhook, other = subscribe(client, receiver.url), subscribe(client, receiver.url)
    tested = client.post(f"/v1/webhooks/{webhook['id']}/test").json()
    assert (send_due(service, webhook), send_due(service, other)) == (1, 0)
    client.post(f"/v1/deliveries/{tested['id']}/replay")
    replay = f"/v1/webhooks/{webhook['id']}/replay"
    queued = [client.post(replay, json={"since": started.isoformat()}).json() for _ in range(2)]
    assert queued == [{"queued": 1}, {"queued": 0}]
    send_due(service, webhook)
    ids = [got.headers["webhook-id"] for got in receiver.received]
    assert ids == [tested["event_id"], tested["event_id"], earlier]


def test_trimming_the_log_keeps_what_is_unsent(service, client, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "DELIVERED_KEPT", 1)
    webhook = subscribe(client, receiver.url)
    sent = [alert(service) for _ in range(3)]
    send_due(service, webhook)
    waiting = alert(service)
    with service.database.write() as session:
        outbox.trim_log(session)
    assert [entry["event_id"] for entry in log_of(client, webhook)] == [waiting, sent[-1]]


def test_only_old_routine_events_that_were_sent_are_forgotten(service, client, clock, receiver):
    def routine(name):
        with service.database.write() as session:
            emit(session, "pass.recorded", {"name": name}, clock())

    webhook = subscribe(client, receiver.url, events=["pass.recorded"])
    alert(service)
    routine("sent")
    send_due(service, webhook)
    routine("unsent")
    client.patch(f"/v1/webhooks/{webhook['id']}", json={"events": ["cow.merged"]})
    cutoff = clock()
    routine("recent")
    clock.advance(days=-1)
    routine("last")
    with service.database.write() as session:
        forget_routine_events(session, cutoff)
    kept = [event["data"].get("name") for event in client.get("/v1/events").json()["items"]]
    assert kept == [None, "unsent", "recent", "last"]


@sqlite_only
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_a_private_receiver_is_refused_with_the_settings_name(service, client, receiver, host):
    service.settings.webhook_allowed_networks = []
    reply = client.post("/v1/webhooks", json={"url": receiver.url.replace("127.0.0.1", host)})
    assert reply.status_code == 422
    assert "HOOFWATCH_WEBHOOK_ALLOWED_NETWORKS" in reply.json()["detail"]


@sqlite_only
def test_each_attempt_checks_the_address_again(service, client, receiver):
    webhook = subscribe(client, receiver.url)
    service.settings.webhook_allowed_networks = []
    alert(service)
    send_due(service, webhook)
    assert not receiver.received
    assert "private address" in log_of(client, webhook)[0]["attempts"][0]["error"]


@sqlite_only
def test_the_checked_address_is_the_one_connected_to(service, client, receiver, monkeypatch):
    webhook = subscribe(client, receiver.url.replace("127.0.0.1", "farmer:s3cret@localhost"))
    resolve, asked = socket.getaddrinfo, []
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *a, **k: asked.append(host) or resolve(host, *a, **k)
    )
    alert(service)
    send_due(service, webhook)
    assert asked == [b"localhost"]
    assert receiver.received[0].headers["host"] == f"localhost:{receiver.server_port}"
    assert receiver.received[0].headers["authorization"].startswith("Basic ")
    assert "s3cret" not in client.get("/v1/webhooks").text


@sqlite_only
def test_a_receiver_that_hangs_times_out(service, client, receiver, monkeypatch):
    monkeypatch.setattr(post, "TIMEOUT_S", 0.2)
    webhook = subscribe(client, receiver.url)
    receiver.answering.clear()
    alert(service)
    send_due(service, webhook)
    assert "no answer" in log_of(client, webhook)[0]["attempts"][0]["error"]


@sqlite_only
def test_tls_checks_the_certificate_against_the_name(service, client, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        missing("openssl is not installed")
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=x"
    named = [*make.split(), "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(named, cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setattr(
        post, "_tls", lambda: ssl.create_default_context(cafile=tmp_path / "cert.pem")
    )
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    receiver = Receiver()
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    with receiver:
        right = subscribe(client, f"https://localhost:{receiver.server_port}/")
        wrong = subscribe(client, f"https://127.0.0.1:{receiver.server_port}/")
        alert(service)
        send_due(service, right)
        send_due(service, wrong)
    assert log_of(client, right)[0]["state"] == "delivered"
    assert "its certificate is not trusted: " in log_of(client, wrong)[0]["attempts"][0]["error"]


@sqlite_only
def test_an_admin_allows_one_receiver_on_the_farms_network(service, client, receiver):
    service.settings.webhook_allowed_networks = []
    webhook = subscribe(client, receiver.url, on_farm_network=True)
    assert client.post("/v1/webhooks", json={"url": receiver.url}).status_code == 422
    for allowed in (False, True):
        client.patch(f"/v1/webhooks/{webhook['id']}", json={"on_farm_network": allowed})
        alert(service)
        send_due(service, webhook)
        assert len(receiver.received) == 2 * allowed


@sqlite_only
def test_a_token_in_the_address_is_hidden_and_survives_an_edit(service, client, receiver):
    webhook = subscribe(client, f"{receiver.url}?token=t0k@n.x", name="Office")
    assert webhook["url"] == f"{receiver.url}?token=***"
    path, edited = f"/v1/webhooks/{webhook['id']}", webhook["url"].replace("hook", "new")
    assert client.patch(path, json={"url": edited}).json()["name"] == "Office"
    assert client.patch(path, json={"url": edited.replace("127.0.0.1", "localhost")}).is_error
    alert(service)
    send_due(service, webhook)
    assert receiver.received[0].path == "/new?token=t0k@n.x"


def test_a_failing_receiver_is_a_problem_until_a_resend_arrives(service, client, clock, receiver):
    def problems():
        with service.database.read() as session:
            return [problem.message for problem in open_problems(session)]

    webhook, receiver.status = subscribe(client, receiver.url, name="Office"), 500
    alert(service)
    for _ in range(outbox.FAILING_AFTER):
        assert problems() == []
        clock.advance(minutes=1)
        send_due(service, webhook)
    assert problems() == ["Alerts are not reaching Office: the receiver answered 500."]
    (waiting,) = log_of(client, webhook)
    assert datetime.fromisoformat(waiting["next_attempt_at"]) > clock() + timedelta(seconds=5)

    receiver.status = 200
    client.post(f"/v1/deliveries/{waiting['id']}/replay").raise_for_status()
    send_due(service, webhook)
    assert [sent["state"] for sent in log_of(client, webhook)] == ["delivered"]
    assert problems() == [] and event_types(client) == ["lameness.detected"]


@sqlite_only
def test_a_failure_to_connect_is_put_in_words(service, client, receiver):
    with Receiver() as gone:
        pass
    causes = {gone.url: "nothing is listening", receiver.url.replace("p:", "ps:"): "http:// only"}
    webhooks = {cause: subscribe(client, url) for url, cause in causes.items()}
    alert(service)
    for cause, webhook in webhooks.items():
        send_due(service, webhook)
        assert cause in log_of(client, webhook)[0]["attempts"][0]["error"]
