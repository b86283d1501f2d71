"""The summary against a plain calculation from what the rest of the API says of each cow."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from statistics import median

import pytest
from sqlalchemy import select

from hoofwatch.health.estimate import estimate
from hoofwatch.simulation.history import fill_history
from hoofwatch.store.tables.health import CowWeek
from tests.support.passes import Lane, cow_id_of
from tests.support.service import sqlite_only
from tests.web.farm import rows_of

DAY = timedelta(days=1)
at = datetime.fromisoformat


def cases_of(health, now):
    episodes = [e for e in health["episodes"] if e["state"] in ("open", "recovered", "lapsed")]
    last_scored = at(health["last_scored_at"])
    for episode in episodes:
        onset, found = at(episode["onset_at"]), at(episode["detected_at"])
        end = at(episode["ended_at"]) if episode["ended_at"] else now
        times = (
            at(trim["treated_at"]) for trim in health["treatments"] if trim["purpose"] != "recheck"
        )
        treated = min((time for time in times if onset - DAY <= time <= end), default=None)
        recovered = episode["state"] == "recovered"
        case = {"day": onset.date(), "wait": None, "cured": None, "again": None, "prompt": None}
        case["new"] = (onset.date() - date.fromisoformat(health["daily"][0]["day"])).days >= 5
        if now - found >= 2 * DAY:
            case["prompt"] = bool(treated) and treated - found <= 2 * DAY
        if treated:
            case["wait"] = max((treated - found) / DAY, 0)
            if last_scored - treated >= 42 * DAY:
                case["cured"] = recovered and end - treated <= 42 * DAY
        if recovered and last_scored - end >= 60 * DAY:
            case["again"] = any(onset < at(e["onset_at"]) <= end + 60 * DAY for e in episodes)
        yield case


def parts_of(cow, day, class_day=None):
    """The simulated cows calve every 385 days."""
    back, days_in_milk = divmod(
        ((class_day or day) - date.fromisoformat(cow["calved_on"])).days, 385
    )
    parity = cow["lactation"] + back
    stages = {"0-60": 60, "61-150": 150, "151-250": 250, "251+": 999}
    return [
        ("herd", None),
        ("by_month", f"{day:%Y-%m}"),
        ("by_group", cow["group"]),
        ("by_parity", "3+" if parity >= 3 else str(parity)),
        ("by_stage", next(name for name, last in stages.items() if days_in_milk <= last)),
    ]


def share(cases, name):
    known = [case[name] for case in cases if case[name] is not None]
    rate = round(sum(known) / len(known), 3) if len(known) >= 10 else None
    return {"count": sum(known), "of": len(known), "share": rate}


def expected(name, cow_days, cases, lesions):
    cows, new = len({cow for cow, _ in cow_days}), sum(case["new"] for case in cases)
    waits = [case["wait"] for case in cases if case["wait"] is not None]
    by_foot = defaultdict(Counter)
    for _, _, foot, finding in lesions:
        by_foot[finding][foot] += 1
    return {
        "name": name,
        "cows": cows,
        "cow_days": len(cow_days),
        "prevalence": estimate(Counter(its for _, its in cow_days)).share if cows >= 10 else None,
        "cases": len(cases),
        "new_cases": new,
        "new_cases_per_100_cows": (
            round(100 * new * 365.25 / len(cow_days), 1)
            if cows >= 10 and len(cow_days) >= 700
            else None
        ),
        "treated": len(waits),
        "days_to_treatment": round(median(waits), 1) if len(waits) >= 10 else None,
        "treated_in_48_hours": share(cases, "prompt"),
        "cure_rate": share(cases, "cured"),
        "recurrence": share(cases, "again"),
        "cost": 200 * len(cases),
        "lesions": by_foot,
    }


@sqlite_only
def test_each_figure_of_a_simulated_year_equals_a_plain_calculation(service, client, clock):
    clock.set(datetime(2027, 3, 10, 9, tzinfo=UTC))
    fill_history(service, Lane(service).camera_id, cows=24, days=400, seed=3, missing=0.5)
    client.patch("/v1/hoof-health/goals", json={"case_cost": 200}).raise_for_status()
    summary, now = client.get("/v1/hoof-health").json(), clock()
    first, last = date(2026, 3, 11), date(2027, 3, 10)
    cows = {cow["id"]: cow for cow in client.get("/v1/cows").json()["items"]}
    cow_days, cases, lesions = defaultdict(list), defaultdict(list), defaultdict(set)
    with service.database.read() as session:
        for week in session.scalars(select(CowWeek)):
            midweek = min(max(week.week + 3 * DAY, first), last)
            for day in (week.week + each * DAY for each in range(7)):
                for part in (
                    parts_of(cows[week.cow_id], day, midweek) if first <= day <= last else ()
                ):
                    cow_days[part].append((week.cow_id, week.evidence))
    for id, cow in cows.items():
        health = client.get(f"/v1/cows/{id}/health?days=500").json()
        for case in cases_of(health, now):
            for part in parts_of(cow, case["day"]) if case["day"] >= first else ():
                cases[part].append(case)
        for trim in health["treatments"]:
            day = at(trim["treated_at"]).date()
            if day >= first and trim["finding"] != "nothing_found":
                for part in parts_of(cow, day):
                    lesions[part].add((id, day, trim["foot"], trim["finding"]))

    given = {("herd", None): summary["herd"]}
    given |= {(by, its["name"]): its for by in summary if by[:3] == "by_" for its in summary[by]}
    assert given.keys() == cow_days.keys()
    for part, figures in given.items():
        assert figures == expected(part[1], cow_days[part], cases[part], lesions[part])
    assert all(summary["herd"][rate]["share"] for rate in ("cure_rate", "recurrence"))
    rows = rows_of(client.get("/v1/hoof-health/cases.csv"))
    assert Counter(row["stage"] for row in rows) == {
        each["name"]: each["cases"] for each in summary["by_stage"]
    }
    assert sum(row["cured"] == "yes" for row in rows) == summary["herd"]["cure_rate"]["count"]


def test_a_cow_lame_on_arrival_is_no_new_case_and_a_handful_gives_no_rate(service, client):
    assert client.get("/v1/hoof-health").json()["herd"]["cows"] == 0
    lane = Lane(service)
    lane.walks("1", "2222")
    lane.walks("2", "0" * 14 + "222")
    lane.walks("3", "0" * 14 + "222")
    alert = client.get("/v1/alerts", params={"cow_id": cow_id_of(client, "3")}).json()["items"][0]
    client.post(f"/v1/alerts/{alert['id']}/dismiss").raise_for_status()
    herd = client.get("/v1/hoof-health").json()["herd"]
    assert (herd["cows"], herd["cases"], herd["new_cases"]) == (3, 2, 1)
    assert (herd["prevalence"], herd["new_cases_per_100_cows"]) == (None, None)
    earlier = {"until": f"{lane.now - 30 * DAY:%FT%TZ}"}
    assert client.get("/v1/hoof-health", params=earlier).json()["by_month"] == []
    assert client.get("/v1/hoof-health?since=2199-01-01T00:00:00Z").status_code == 422


@sqlite_only
def test_a_report_covers_its_period_and_can_be_marked_void(service, client):
    lane = Lane(service)
    for number in "12":
        lane.walks(number, "22", ending_days_ago=15)
        lane.walks(number, "22", ending_days_ago=8)
        lane.walks(number, "000000")
    client.patch("/v1/hoof-health/goals", json={"target_percent": 10}).raise_for_status()

    def issue(first, last=0):
        days = {
            "first_day": f"{lane.now - first * DAY:%F}",
            "last_day": f"{lane.now - last * DAY:%F}",
        }
        return client.post("/v1/reports", json=days)

    week, longer = issue(6).json(), issue(20).json()
    assert [week[name] for name in ("prevalence", "period_prevalence", "target_percent")] == [
        0,
        0,
        10,
    ]
    assert (week["previous"]["prevalence"], longer["previous"]) == (1, None)
    assert [each["prevalence"] for each in longer["trend"]] == [1, 1, 0]
    assert longer["period_prevalence"] == pytest.approx(2 / 3, abs=0.02)
    assert longer["treated_in_48_hours"] == {"count": 0, "of": 2, "share": None}
    assert "no cow was scored" in issue(60, 40).json()["detail"]

    client.post(f"/v1/reports/{week['id']}/void", json={"reason": "Wrong week"}).raise_for_status()
    voided = client.get(f"/v1/reports/{week['id']}").json()
    assert (voided["void_reason"], voided["trend"]) == ("Wrong week", week["trend"])
    assert rows_of(client.get(f"/v1/reports/{week['id']}.csv"))[0]["void"] == "yes"
    client.post(f"/v1/corrections/{client.get('/v1/corrections').json()['items'][0]['id']}/undo")
    assert client.get(f"/v1/reports/{week['id']}").json()["voided_at"] is None


@sqlite_only
def test_a_case_keeps_its_parity_and_stage_when_she_calves_again(service, client):
    lane = Lane(service)
    lane.walks("1", "2222", ending_days_ago=200)
    for lactation, days_ago in ((1, 300), (2, 10)):
        calving = {"lactation": lactation, "calved_on": f"{lane.now - days_ago * DAY:%F}"}
        client.patch(f"/v1/cows/{cow_id_of(client, '1')}", json=calving).raise_for_status()
    (case,) = rows_of(client.get("/v1/hoof-health/cases.csv"))
    assert (case["parity"], case["stage"]) == ("1", "61-150")
