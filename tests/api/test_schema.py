"""Schemathesis over every route, on a farm with real ids. No job runs, so no URL is connected to.

HOOFWATCH_FUZZ_EXAMPLES=100 runs the long form.
"""

import os
import socket

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance
from sqlalchemy import select

from hoofwatch.api.event_shapes import SHAPES
from hoofwatch.delivery.messages import message_for
from hoofwatch.health.bulletins import send_digest, send_heartbeat
from hoofwatch.store.events import EVENT_TYPES
from hoofwatch.store.tables.base import Base
from tests.delivery.hooks import subscribe
from tests.support.passes import events
from tests.support.service import ADMIN_KEY, bearer, sqlite_only
from tests.upkeep.sample_farm import fill

EXAMPLES = int(os.environ.get("HOOFWATCH_FUZZ_EXAMPLES", 5))
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
CONNECTS_AT_ONCE = "POST /v1/cameras/find-streams"  # to whatever host it is given, so not fuzzed
TABLE_OF = {
    "alert_id": "episodes",
    "camera": "cameras",
    "delivery_id": "deliveries",
    "into": "cows",
    "pass_id": "passes",
    "reader_id": "tag_readers",
    "score_id": "vet_scores",
}


@pytest.fixture
def no_look_ups(monkeypatch):
    resolve = socket.getaddrinfo

    def numeric_only(host, port, *arguments, **options):
        return resolve(host, port, *arguments, **options | {"flags": socket.AI_NUMERICHOST})

    monkeypatch.setattr(socket, "getaddrinfo", numeric_only)


def use_real_ids(values, ids, pick):
    for name in values if isinstance(values, dict) else ():
        if known := ids.get(TABLE_OF.get(name, name.replace("_id", "s"))):
            values[name] = known[pick % len(known)]


def test_no_request_breaks_the_service_or_its_schema(service, client, receiver, no_look_ups):
    fill(service, client, receiver.url)
    with service.database.read() as session:
        tables = (table for table in Base.metadata.sorted_tables if "id" in table.c)
        ids = {table.name: session.scalars(select(table.c.id)).all() for table in tables}
    schema = schemathesis.openapi.from_asgi("/openapi.json", client.app)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 80
    operations = [each for each in operations if each.label != CONNECTS_AT_ONCE]
    faults, reached = {}, set()
    for operation in sorted(operations, key=lambda op: op.method.upper() == "DELETE"):
        cases = st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
        @given(cases, st.integers(0, 99))
        def check(case, pick):
            if pick % 5 != 4:
                for values in (case.path_parameters, case.query, case.body):
                    use_real_ids(values, ids, pick)
            try:
                reply = case.call_and_validate(headers=bearer(ADMIN_KEY), checks=CHECKS)
                if reply.status_code < 300:
                    reached.add(case.operation.label)
            except (Exception, BaseExceptionGroup) as error:
                faults.setdefault(case.operation.label, (case.query, case.body, error))

        check()
    assert not faults, "\n".join(map(repr, faults.items()))
    assert len(reached) > len(operations) / 2  # or it would only be testing refusals


@sqlite_only
def test_events_match_their_documented_payloads(service, client, receiver):
    subscribe(client, receiver.url, events=list(EVENT_TYPES))
    fill(service, client, receiver.url)
    with service.database.write() as session:
        send_heartbeat(service, session)
        send_digest(service, session)
    assert set(client.get("/openapi.json").json()["webhooks"]) == set(EVENT_TYPES)
    last = {event["type"]: event["data"] for event in events(client, "")}
    assert len(last) >= 6
    for type, data in last.items():
        assert set(SHAPES[type][0].model_validate(data).model_dump()) == set(data)
        assert all(message_for(type, data))
    title, body = message_for("herd.digest", last["herd.digest"])
    assert title == "2 cows to look at today"
    assert "Cow 13 (new case): Mobility 2" in body
    assert "The disk is low." in body
