from zoneinfo import ZoneInfo

from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from tests.support.service import headers_for, sqlite_only

AUCKLAND = "Pacific/Auckland"


def test_the_stored_name_and_zone_reach_every_process(service, client, database_url):
    usual = client.get("/v1/farm").json()
    client.patch("/v1/farm", json={"name": "Hill Top"}).raise_for_status()
    reply = client.patch("/v1/farm", json={"timezone": AUCKLAND}).json()
    assert reply == client.get("/v1/farm").json() == {"name": "Hill Top", "timezone": AUCKLAND}

    worker = Service(Settings(data_dir=service.settings.data_dir, database_url=database_url))
    next(worker.ticks(1))
    worker.database.close()
    assert (worker.settings.farm_name, worker.settings.timezone.key) == ("Hill Top", AUCKLAND)

    assert client.patch("/v1/farm", json={"name": None, "timezone": None}).json() == usual


@sqlite_only
def test_a_setting_wins_and_says_so(service, client):
    client.patch("/v1/farm", json={"timezone": AUCKLAND}).raise_for_status()
    service.settings.timezone = ZoneInfo("Europe/London")
    same = client.patch("/v1/farm", json={"name": "Hill Top", "timezone": "Europe/London"})
    assert same.json() == {"name": "Hill Top", "timezone": "Europe/London"}
    refusal = client.patch("/v1/farm", json={"timezone": AUCKLAND})
    assert refusal.status_code == 409 and "HOOFWATCH_TIMEZONE" in refusal.text


@sqlite_only
def test_only_an_admin_may_change_it_and_only_to_a_real_zone(service, client):
    for zone in ("Barn", "../../etc/passwd", "localtime", ""):
        assert client.patch("/v1/farm", json={"timezone": zone}).status_code == 422
    treater = headers_for(service, "treat")
    assert client.patch("/v1/farm", json={"name": "Mine"}, headers=treater).status_code == 403
