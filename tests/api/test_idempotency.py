import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import Request
from sqlalchemy import select

from hoofwatch.api.idempotency import _Fingerprint
from hoofwatch.store import keys, replies
from hoofwatch.store.tables.keys import KeptReply
from tests.support.service import headers_for, sqlite_only

ONCE = {"Idempotency-Key": "once"}


def make_key(client, name="Trimmer", **headers):
    return client.post("/v1/keys", json={"name": name}, headers=ONCE | headers)


def key_names(client):
    return [key["name"] for key in client.get("/v1/keys").json()["items"]][1:]


def test_repeats_at_the_same_moment_get_one_reply_which_is_not_stored_in_clear(service, client):
    with ThreadPoolExecutor(4) as pool:
        sent = list(pool.map(lambda _: make_key(client), range(4)))
    assert {(reply.status_code, reply.text) for reply in sent} == {(201, sent[0].text)}
    assert sum("idempotent-replayed" in reply.headers for reply in sent) == 3
    assert key_names(client) == ["Trimmer"]
    with service.database.read() as session:
        assert b"hw_" not in session.scalars(select(KeptReply.body)).one()


@sqlite_only
def test_a_key_belongs_to_one_caller_and_one_request_for_a_week(service, client, clock):
    assert make_key(client, name="").status_code == 422  # a refusal does not use it up
    first = make_key(client).json()
    assert "different request" in make_key(client, name="Vet").json()["detail"]
    assert make_key(client, **headers_for(service, "read")).status_code == 403
    assert make_key(client, **headers_for(service, "admin")).json()["id"] != first["id"]
    assert make_key(client).json() == first
    clock.advance(days=replies.KEPT_FOR.days + 1)
    assert make_key(client).json()["id"] != first["id"]
    assert make_key(client, **{"Idempotency-Key": "k" * 256}).status_code == 400


@sqlite_only
def test_a_post_with_no_body_is_done_once(client, receiver):
    hook = client.post("/v1/webhooks", json={"url": receiver.url}).json()["id"]
    path = f"/v1/webhooks/{hook}/rotate-secret"
    assert client.post(path, headers=ONCE).text == client.post(path, headers=ONCE).text


@sqlite_only
@pytest.mark.parametrize("padding", [0, 3_000_000])
def test_an_upload_is_known_again_whatever_its_boundary(client, padding):
    def upload(rows):
        files = {"file": ("herd.csv", rows + b"\n" + (b" " * 999 + b"\n") * (padding // 1000))}
        return client.post("/v1/cows/import", files=files, headers=ONCE)

    first = upload(b"Number\n1\n2")
    assert first.json()["added"] == 2
    assert upload(b"Number\n1\n2").text == first.text
    assert upload(b"Number\n1\n3").status_code == 422


@sqlite_only
def test_a_request_that_never_finished_is_not_done_again(client, clock, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(keys, "create_key", lambda *_: 1 / 0)
        make_key(client)
    clock.advance(minutes=2)
    assert make_key(client).status_code == 409
    assert key_names(client) == []


def test_the_fingerprint_does_not_depend_on_how_the_body_was_cut():
    def fingerprint(boundary, rng):
        header = (b"content-type", b"multipart/form-data; boundary=" + boundary)
        scope = {"type": "http", "path": "/", "query_string": b"", "headers": [header]}
        digest, body = _Fingerprint(Request(scope)), b"--%b\r\ncow--%b--" % (boundary, boundary)
        while body:
            size = rng.randint(1, 12)
            digest.update(body[:size])
            body = body[size:]
        return digest.finish()

    rng = random.Random(1)
    boundaries = (rng.randbytes(rng.randint(4, 20)).hex().encode() for _ in range(100))
    assert len({fingerprint(boundary, rng) for boundary in boundaries}) == 1


@sqlite_only
def test_every_post_is_documented_with_the_header(client):
    paths = client.get("/openapi.json").json()["paths"].values()
    posts = [path["post"]["parameters"][-1]["name"] for path in paths if "post" in path]
    assert len(posts) > 20 and set(posts) == {"Idempotency-Key"}
