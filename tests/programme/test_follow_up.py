"""Trims, and what follows them."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.herd.lactations import earlier_calvings
from tests.support.passes import Lane, cow_id_of, event_names, health_of
from tests.support.service import sqlite_only
from tests.web.farm import rows_of

ULCER = {"foot": "LH", "finding": "sole_ulcer"}
NOTHING = {"foot": "RH", "finding": "nothing_found"}


class Cow:
    def __init__(self, service, client, clock):
        self.lane, self.client, self.clock = Lane(service), client, clock

    def walks(self, scores, days=0):
        self.clock.advance(days=days)
        self.lane.now = self.clock()
        self.lane.walks("7", scores)

    def trim(self, **body):
        path = f"/v1/cows/{cow_id_of(self.client, '7')}/treatments"
        return self.client.post(path, json=body).raise_for_status().json()

    def lines(self, part="items"):
        return self.client.get("/v1/trim-list").json()[part]

    def follow_up(self):
        return [why for check in self.lines("follow_up") for why in check["why"]]


@pytest.fixture
def cow(service, client, clock):
    return Cow(service, client, clock)


def test_a_visit_has_an_item_for_each_foot_and_is_undone_whole(cow, client):
    cow.walks("000000222")
    first = ULCER | {"claw": "outer", "severity": "severe", "block": True}
    visit = cow.trim(**first, other_feet=[NOTHING], pain_relief=True, trimmer="Trimmer")
    items = sorted(client.get("/v1/treatments").json()["items"], key=lambda item: item["foot"])
    assert items[0].items() >= first.items()
    recheck_on = f"{cow.clock() + timedelta(days=14):%F}"
    assert [
        (i["foot"], i["block"], i["trimmer"], i["purpose"], i["recheck_on"]) for i in items
    ] == [
        ("LH", True, "Trimmer", "treatment", recheck_on),
        ("RH", False, "Trimmer", "treatment", recheck_on),
    ]
    assert cow.lines() == []
    client.post(f"/v1/corrections/{visit['correction_id']}/undo").raise_for_status()
    assert (client.get("/v1/treatments").json()["items"], len(cow.lines())) == ([], 1)


@sqlite_only
def test_a_very_lame_cow_with_nothing_found_stays_listed_for_the_vet(cow):
    cow.walks("000000333")
    cow.trim(**NOTHING)
    (line,) = cow.lines()
    assert "needs a vet today" in line["reasons"][0]


@sqlite_only
@pytest.mark.parametrize("feet", [(ULCER, NOTHING), (NOTHING, ULCER)])
def test_a_lesion_on_any_foot_explains_her_and_the_list_shows_every_foot(cow, client, feet):
    cow.walks("000000333")
    for foot in feet:
        cow.trim(**foot)
    assert cow.lines() == []
    cow.walks("3333", days=15)
    (line,) = cow.lines()
    assert (line["last_trim_foot"], line["last_trim_finding"]) == ("LH", "sole_ulcer")
    assert (
        rows_of(client.get("/v1/trim-list.csv"))[0]["last_trim"]
        == "sole_ulcer LH, nothing_found RH"
    )
    assert cow.follow_up() == ["not_improving", "recheck"]


@sqlite_only
def test_a_bandaged_cow_is_back_in_three_days_and_is_not_yet_chronic(cow, client):
    cow.walks("000000222")
    cow.trim(foot="LH", finding="digital_dermatitis", bandage=True)
    cow.walks("22", days=3.1)
    assert ([line["state"] for line in cow.lines()], cow.follow_up()) == (["new_case"], ["recheck"])


@sqlite_only
def test_her_recheck_and_her_block_come_due_and_are_answered(cow, client):
    cow.walks("000000222")
    cow.trim(**ULCER, block=True)
    cow.walks("22", days=3)
    assert (health_of(client, "7")["progress"], cow.follow_up()) == (None, [])
    cow.walks("0000", days=11)
    assert (health_of(client, "7")["progress"], cow.follow_up()) == ("better", ["recheck"])
    cow.trim(finding="nothing_found", purpose="recheck")
    assert (cow.follow_up(), event_names(client)) == ([], ["detected", "recovered"])
    cow.walks("00", days=14)
    assert [(each["why"], each["blocks"]) for each in cow.lines("follow_up")] == [
        (["block"], ["LH"])
    ]
    cow.trim(finding="nothing_found", purpose="recheck", block_removed=True)
    assert cow.follow_up() == []


@sqlite_only
def test_a_recheck_date_is_after_the_trim(cow, client):
    cow.walks("0")
    body = ULCER | {"recheck_on": f"{cow.clock():%F}"}
    reply = client.post(f"/v1/cows/{cow_id_of(client, '7')}/treatments", json=body)
    assert (reply.status_code, reply.json()["detail"][:10]) == (422, "recheck_on")


def test_routine_checks_fall_due_by_days_in_milk_until_she_is_trimmed(client, clock):
    for days in (59, 60, 61, 121, 270):
        calved_on = f"{clock() - timedelta(days=days):%F}"
        cow = client.post("/v1/cows", json={"number": str(days), "calved_on": calved_on}).json()
        if days == 61:
            client.post(f"/v1/cows/{cow['id']}/treatments", json={"finding": "nothing_found"})
    due = client.get("/v1/routine-checks").json()["items"]
    assert [(each["days_in_milk"], each["why"]) for each in due] == [
        (60, ["early_lactation"]),
        (270, ["dry_off"]),
    ]


@given(st.lists(st.integers(0, 500), min_size=2, max_size=6))
def test_a_calving_is_remembered_but_a_corrected_date_is_not(gaps):
    known, was = None, date(2020, 1, 1)
    for gap in gaps:
        now = was + timedelta(days=gap)
        after = earlier_calvings(known, was, now)
        assert (str(was) in (after or [])) == (gap >= 200)
        known, was = after, now


@sqlite_only
def test_a_new_case_after_a_routine_trim_is_not_a_treatment_that_failed(cow):
    cow.walks("000000")
    cow.trim(**NOTHING)
    cow.walks("000222", days=20)
    assert (len(cow.lines()), cow.follow_up()) == (1, [])
