"""The replies are checked against ICAR's own schemas, which lie beside the real data."""

import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from tests.support.needs import missing
from tests.web.farm import TURNS_LAME

FARM = "/v1/locations/uk.cph/12-345-6789"


@pytest.fixture(scope="module")
def validate(datasets):
    folder = datasets.resolve().parent / "icar"
    if not folder.is_dir():
        missing(f"no ICAR schemas at {folder}")

    def read(uri):
        text = Path(url2pathname(urlparse(uri).path)).read_text(encoding="utf-8-sig")
        return DRAFT202012.create_resource(json.loads(text))

    def validate(collection, name):
        Draft202012Validator(
            {"$ref": (folder / "collections" / f"icar{name}Collection.json").as_uri()},
            registry=Registry(retrieve=read),
            format_checker=Draft202012Validator.FORMAT_CHECKER,
        ).validate(collection)
        return collection["member"]

    return validate


def test_animals(farm, client, validate):
    farm.cow("1", tag="982000001088420", name="Daisy", born_on="2021-03-04")
    for status in ("dry", "sold", "dead", "left"):
        farm.cow(status, status=status)
    farm.unnamed_cow()
    animals, link = {}, f"{FARM}/animals?limit=4"
    while link:
        page = client.get(link).json()
        animals |= {one.get("managementTag"): one for one in validate(page, "AnimalCore")}
        link = page["view"].get("next")
    assert len(animals) == 6
    assert animals["1"]["identifier"] == {"scheme": "std.iso.11785", "id": "982000001088420"}
    assert animals["1"]["birthDate"] == "2021-03-04T00:00:00Z"
    assert (animals["sold"]["status"], animals["dry"]["lactationStatus"]) == ("OffFarm", "Dry")


def test_attention_events(farm, client, validate):
    def events(**query):
        reply = client.get(f"{FARM}/attention-events", params=query)
        return validate(reply.json(), "AttentionEvent")

    farm.cow("1", TURNS_LAME, tag="982000001088420")
    (event,) = events()
    assert (event["category"], event["causes"]) == ("Health", ["Lameness"])
    assert (event["animal"]["id"], event["meta"]["isDeleted"]) == ("982000001088420", False)
    assert events(**{"date-to": event["eventDateTime"]}) == []
    assert events(**{"date-from": event["eventDateTime"]}) == [event]

    farm.post(f"/v1/alerts/{event['id']}/dismiss")
    (withdrawn,) = events()
    assert withdrawn["meta"]["isDeleted"]
    assert withdrawn["meta"]["modified"] > event["meta"]["modified"]

    for fault in ({"causes": ["Limp"]}, {"eventDateTime": "yesterday"}):
        with pytest.raises(ValidationError):
            validate({"member": [event | fault]}, "AttentionEvent")


def test_a_farm_with_a_location_answers_for_no_other(settings, client, validate):
    settings.icar_location = "uk.cph/12-345-6789"
    (location,) = validate(client.get("/v1/locations").json(), "Location")
    assert location["identifier"] == {"scheme": "uk.cph", "id": "12-345-6789"}
    assert client.get(f"{FARM}/animals").status_code == 200
    assert client.get("/v1/locations/uk.cph/another/animals").status_code == 404


def test_a_poller_hears_of_each_change_and_of_nothing_else(farm, client, validate):
    def news_of(action):
        since = {"meta-modified-from": datetime.now(UTC).isoformat()}
        action()
        animals = validate(client.get(f"{FARM}/animals", params=since).json(), "AnimalCore")
        events = client.get(f"{FARM}/attention-events", params=since).json()["member"]
        return [[one["meta"]["isDeleted"] for one in found] for found in (animals, events)], events

    farm.cow("1", TURNS_LAME), farm.cow("2"), farm.cow("3")
    one, two, three = (cow["id"] for cow in client.get("/v1/cows").json()["items"])
    assert news_of(lambda: None)[0] == [[], []]
    tag = {"tag": "982000001088420"}
    changed, (event,) = news_of(lambda: client.patch(f"/v1/cows/{one}", json=tag))
    assert (changed, event["animal"]["id"]) == ([[False], [False]], tag["tag"])
    merged, _ = news_of(lambda: client.post(f"/v1/cows/{three}/merge", json={"into": two}))
    assert merged == [[True], []]

    def take_her_walks_away():
        for pass_ in client.get("/v1/passes", params={"cow_id": one}).json()["items"]:
            client.post(f"/v1/passes/{pass_['id']}/reassign", json={"cow_id": None})

    assert news_of(take_her_walks_away)[0][1] == [True]
