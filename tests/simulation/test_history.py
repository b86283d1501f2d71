from datetime import timedelta

from hoofwatch.simulation.history import fill_history
from tests.support.passes import Lane


def test_a_simulated_past_reads_like_a_farms(service, client):
    cows = fill_history(service, Lane(service).camera_id, cows=30, days=28)
    latest = client.get("/v1/passes?limit=1").json()["items"][0]["observed_at"]
    assert (
        (service.clock() - timedelta(hours=14)).isoformat() < latest < service.clock().isoformat()
    )

    healths = [client.get(f"/v1/cows/{cow.id}/health").json() for cow in cows]
    long_lame = [h for cow, h in zip(cows, healths, strict=True) if min(cow.mobility[-5:]) >= 2]
    always_sound = [h for cow, h in zip(cows, healths, strict=True) if max(cow.mobility) == 0]
    assert long_lame and all(health["episodes"][0]["state"] == "open" for health in long_lame)
    assert {health["state"] for health in always_sound} == {"sound"}
    assert any(health["treatments"] for health in healths)
