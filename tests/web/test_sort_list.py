from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tests.support.service import headers_for
from tests.web.farm import TURNS_LAME


def tag(number):
    return f"999{number:012}"


def numbers(client, **query):
    return [entry["number"] for entry in client.get("/v1/sort-list", params=query).json()["items"]]


def test_only_current_cases_with_a_tag_are_listed(farm, client, clock, service):
    farm.cow("1", TURNS_LAME, tag=tag(1))
    farm.cow("no tag", TURNS_LAME)
    farm.cow("sound", "0000", tag=tag(2))
    trimmed = farm.cow("trimmed", TURNS_LAME, tag=tag(3))
    farm.post(f"/v1/cows/{trimmed}/treatments", finding="other")
    client.headers.update(headers_for(service, "read"))
    assert numbers(client) == numbers(client, tag="999 000000000001") == ["1"]
    assert numbers(client, tag=tag(2)) == []
    assert client.get("/v1/sort-list", params={"tag": "12"}).status_code == 422
    clock.advance(days=6)
    assert numbers(client) == []


def test_a_cow_whose_tag_and_coat_disagree_is_left_out_until_that_is_settled(farm, client):
    coat, _, _ = (farm.cow(str(n), TURNS_LAME, tag=tag(n)) for n in (1, 2, 3))
    walk = farm.unsure_walk([coat], method="conflict", disputed_cow_id=coat, tag=tag(2))
    assert numbers(client) == ["3"]
    farm.post(f"/v1/passes/{walk}/reassign", cow_id=coat)
    assert sorted(numbers(client)) == ["1", "2", "3"]


def test_the_cap_holds_for_the_whole_day(settings, clock, farm, client):
    settings.sort_list_daily_cap = 1
    first = farm.cow("1", TURNS_LAME, tag=tag(1))
    assert numbers(client) == ["1"]
    farm.cow("worse", "00003333", tag=tag(2))
    assert numbers(client) == ["1"]
    farm.post(f"/v1/cows/{first}/treatments", finding="other")
    assert numbers(client) == []
    clock.advance(days=1)
    assert numbers(client) == ["worse"]


def test_a_list_expires_within_the_hour_and_the_farms_day(settings, clock, client):
    def lasts():
        return datetime.fromisoformat(client.get("/v1/sort-list").json()["expires_at"]) - clock()

    settings.timezone = ZoneInfo("Europe/London")
    assert timedelta(minutes=50) < lasts() <= timedelta(hours=1)
    clock.set(datetime(2026, 6, 1, 22, 45, tzinfo=UTC))
    assert timedelta(minutes=5) < lasts() <= timedelta(minutes=15)
