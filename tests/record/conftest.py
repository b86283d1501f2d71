from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from hoofwatch.health.updates import catch_up
from hoofwatch.web.app import build_app
from tests.support.passes import BY_SCORE, Lane, cow_id_of, events, health_of
from tests.support.service import ADMIN_KEY, bearer


class Farm(Lane):
    """A lane, and what a farmer does and sees through the API."""

    def __init__(self, service, client):
        super().__init__(service)
        self.client = client

    def post(self, path, status=200, /, **body):
        reply = self.client.post(f"/v1{path}", json=body or None)
        assert reply.status_code == status, reply.text
        return reply.json() if reply.content else None

    def items(self, path, **filters):
        return self.client.get(f"/v1{path}", params=filters).json()["items"]

    def cow(self, number, scores, ending_days_ago=0.0):
        self.walks(number, scores, ending_days_ago)
        return cow_id_of(self.client, number)

    def live(self, number, scores):
        """A pass every half day from now on."""
        for score in scores:
            self.wait(hours=12)
            self.walk(number, BY_SCORE[int(score)])

    def wait(self, **time):
        self.service.clock.advance(**time)
        self.now = self.service.clock()
        catch_up(self.service)

    def trim(self, cow_id, days_ago=0.0):
        at = (self.service.clock() - timedelta(days=days_ago)).isoformat()
        return self.post(f"/cows/{cow_id}/treatments", 201, finding="sole_ulcer", treated_at=at)

    def undo(self, correction, status=200, **body):
        return self.post(f"/corrections/{correction['id']}/undo", status, **body)

    def listed(self):
        return [line["number"] for line in self.items("/trim-list")]

    def alert(self, number):
        return self.items("/alerts", number=number)[0]

    def health(self, number):
        return health_of(self.client, number)

    def told(self):
        """Each lameness event's name, and the number of its cow."""
        return [
            (event["type"].removeprefix("lameness."), (event["data"]["cow"] or {}).get("number"))
            for event in events(self.client)
        ]


@pytest.fixture
def client(service):
    """With the pages as well as the API."""
    with TestClient(build_app(service), headers=bearer(ADMIN_KEY)) as client:
        yield client


@pytest.fixture
def farm(service, client):
    return Farm(service, client)
