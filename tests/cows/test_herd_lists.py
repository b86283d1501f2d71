import csv
import json
from collections import Counter
from datetime import datetime, timedelta

import pytest

from tests.support.coats import Barn
from tests.support.service import headers_for, sqlite_only

TAG, OTHER_TAG = "982000001088420", "040000001234567"


def upload(client, text, **form):
    data = text if isinstance(text, bytes) else text.encode()
    return client.post("/v1/cows/import", files={"file": ("herd.csv", data)}, data=form)


def counts(reply):
    assert reply.status_code == 200, reply.text
    return [reply.json()[name] for name in ("added", "updated", "unchanged")]


def listed(barn: Barn, *fields):
    return sorted(tuple(cow[field] or "" for field in fields) for cow in barn.herd(status="all"))


def test_a_real_dairycomp_export_imports_as_it_is_and_only_once(barn, client, datasets):
    export = (datasets / "herd" / "dairycomp-events.csv").read_bytes()
    assert counts(upload(client, export)) == [182, 0, 0]
    assert counts(upload(client, export)) == [0, 0, 182]
    cows = barn.herd(status="all")
    statuses = Counter(cow["status"] for cow in cows)
    assert (len(cows), len({cow["number"] for cow in cows})) == (182, 180)
    assert statuses["sold"] + statuses["dead"] == 113
    assert len(barn.herd()) == 69
    assert [cow["born_on"] for cow in barn.herd(number="244")] == ["2019-11-15"]


def test_zeros_and_tag_digits_survive_and_a_preview_stores_nothing(barn, client):
    text = f"Cow No;EID;Pen;Status\n0042;982 000001088420;2;Dry\n42;{OTHER_TAG};;\n"
    text += "-----\nTotal: 2;;;\nPrinted on 3 March\n"
    assert counts(upload(client, text, preview="true")) == [2, 0, 0]
    assert barn.herd() == []
    assert counts(upload(client, text)) == [2, 0, 0]
    assert listed(barn, "number", "tag", "group", "status") == [
        ("0042", TAG, "2", "dry"),
        ("42", OTHER_TAG, "", "milking"),
    ]


@sqlite_only
def test_every_faulty_row_is_named_and_nothing_is_stored(barn, client):
    rows = ["1,,,", "2,9.82E+14,,", "3,982000000000000,,", "4,123,,", ",,dry,", "5,,flying,"]
    rows += ["1,,dry,", f"6,{TAG},,", f"7,{TAG},,", "8,,,01/02/20"]
    reply = upload(client, "\n".join(["number,tag,status,born", *rows]))
    causes = {error["line"]: error["message"] for error in reply.json()["errors"]}
    expected = {
        3: "'9.82E+14' has been rounded",
        4: "rounded",
        5: "15 digits",
        6: "number is empty",
        7: "'flying'",
        8: "also on line 2",
        10: "also on line 9",
        11: "day first or month first",
    }
    assert (reply.status_code, barn.herd(), list(causes)) == (422, [], list(expected))
    assert all(expected[line] in causes[line] for line in expected)
    assert "9.82E+14" in reply.json()["detail"]


@sqlite_only
@pytest.mark.parametrize(
    ("first", "second", "same_cow", "herd"),
    [
        ("7,,,", "7,,dry,", True, [("7", "dry")]),
        ("7,,,", "7,,sold,", True, [("7", "sold")]),
        (f"7,{TAG},,", f"8,{TAG},,", True, [("8", "milking")]),
        (f"7,{TAG},,2019-01-01", f"7,{OTHER_TAG},,2019-01-01", True, [("7", "milking")]),
        (f"7,{TAG},sold,", f"7,{TAG},,", True, [("7", "sold")]),
        ("7,,dry,", "7,,Active,", True, [("7", "dry")]),
        ("7,,,2019-01-01", "7,,,2019-01-02", True, [("7", "milking")]),
        ("7,,,2019-01-02", "7,,,2019-01-01", True, [("7", "milking")]),
        ("7,,,2019-01-11", "7,,,2019-11-01", True, [("7", "milking")]),
        ("7,,,2019-01-11", "7,,,2020-01-11", True, [("7", "milking")]),
        ("007,,,2019-01-11", "7,,,2019-01-11", True, [("007", "milking")]),
        ("7,,sold,2019-01-11", "7,,Active,2019-01-11", True, [("7", "milking")]),
        ("7,,sold,", "7,,,", False, [("7", "milking"), ("7", "sold")]),
        ("7,,,", "7,,milking,\n7,,sold,", False, [("7", "milking"), ("7", "sold")]),
        ("7,,,2015-01-01", "7,,,2022-01-01", False, [("7", "left"), ("7", "milking")]),
        (f"7,{TAG},,2015-01-01", f"7,{TAG},,2022-01-01", False, [("7", "left"), ("7", "milking")]),
        (f"7,{TAG},dead,", f"9,{TAG},,", False, [("7", "dead"), ("9", "milking")]),
    ],
)
def test_a_second_list_updates_a_cow_but_never_hands_her_history_on(
    barn, client, first, second, same_cow, herd
):
    header = "number,eid,status,dob\n"
    upload(client, header + first)
    (before,) = barn.herd(status="all")
    assert counts(upload(client, header + second))[0] == (0 if same_cow else 1)
    assert counts(upload(client, header + second))[:2] == [0, 0]
    assert listed(barn, "number", "status") == herd
    if not same_cow:
        assert before["id"] not in [cow["id"] for cow in barn.herd()]


@sqlite_only
@pytest.mark.parametrize(
    ("second", "cause"),
    [(f"7,{OTHER_TAG}", f"has tag {TAG}"), (f"7,\n8,{TAG}", "belongs to cow 7")],
)
def test_a_row_that_could_be_either_cow_is_left_to_the_farmer(barn, client, second, cause):
    upload(client, f"number,eid\n7,{TAG}")
    assert cause in upload(client, f"number,eid\n{second}").json()["detail"]
    assert listed(barn, "number", "tag") == [("7", TAG)]


@sqlite_only
def test_an_old_sale_under_her_number_does_not_sell_a_cow_seen_since(barn, client):
    barn.walks("7", "0")
    assert counts(upload(client, "ID,Event,Date\n7,SOLD,2020-01-15")) == [1, 0, 0]
    assert listed(barn, "number", "status") == [("7", "milking"), ("7", "sold")]


@sqlite_only
def test_events_without_birth_dates_part_animals_at_a_sale(barn, client):
    events = (
        "cow,event,date\n7,FRESH,2023-05-01\n7,DRY,2020-01-15\n7,SOLD,2021-01-15\n7,LAME,2023-06-01"
    )
    assert counts(upload(client, events)) == [2, 0, 0]
    assert counts(upload(client, events)) == [0, 0, 2]
    assert listed(barn, "status", "left_on") == [("milking", ""), ("sold", "2021-01-15")]


@sqlite_only
def test_a_printed_ear_tag_is_a_number_and_not_an_electronic_tag(barn, client):
    upload(client, "Ear tag,Name\nUK123456700001,Tess")
    assert listed(barn, "number", "tag", "name") == [("UK123456700001", "", "Tess")]


def test_a_number_has_one_holder_at_a_time(barn, client, service):
    first = barn.add("7", tag="982 000001088420")
    assert client.post("/v1/cows", json={"number": "7"}).status_code == 409
    assert client.post("/v1/cows", json={"number": "8", "tag": TAG}).status_code == 409
    assert client.post("/v1/cows", json={"number": "8", "tag": "9.82E+14"}).status_code == 422
    assert client.patch(f"/v1/cows/{first}", json={"status": "sold"}).json()["left_on"]
    second = barn.add("7")
    assert [cow["id"] for cow in barn.herd(number="7")] == [second]
    assert client.patch(f"/v1/cows/{first}", json={"status": "milking"}).status_code == 409
    reader = headers_for(service, "read")
    assert client.post("/v1/cows", json={"number": "9"}, headers=reader).status_code == 403


def test_the_herd_is_paged_in_the_order_of_its_numbers_and_filtered_by_state(barn, client):
    upload(client, "number\n10\n9\n100")
    barn.walks("9", "0000")
    first = client.get("/v1/cows", params={"limit": 2}).json()
    rest = client.get("/v1/cows", params={"cursor": first["next"]}).json()
    assert [cow["number"] for cow in first["items"] + rest["items"]] == ["9", "10", "100"]
    assert [cow["number"] for cow in barn.herd(state="sound")] == ["9"]


@sqlite_only
def test_each_cow_of_the_dairycomp_export_has_her_last_lactation_and_calving(
    barn, client, datasets
):
    path, expected = datasets / "herd" / "dairycomp-events.csv", {}
    rows = [[cell.strip() for cell in row] for row in csv.reader(path.read_text().splitlines())][1:]

    def day(text):
        return datetime.strptime(f"{text} +0000", "%m/%d/%y %z").date()

    for row in sorted(rows, key=lambda row: day(row[9])):  # by the event's date less her DIM
        calved_on = day(row[9]) - timedelta(int(row[8]))
        expected[row[0], str(day(row[3]))] = (int(row[5]), str(calved_on))
    upload(client, path.read_bytes())
    cows = barn.herd(status="all")
    assert len(expected) == 182
    assert {(c["number"], c["born_on"]): (c["lactation"], c["calved_on"]) for c in cows} == expected


@sqlite_only
@pytest.mark.parametrize(
    "text", ["Cow\n7", "Cow,Status,DOB\n7,Milking,2019-01-20", f"Cow,EID\n7,{TAG}"]
)
def test_the_same_list_again_leaves_a_cow_that_was_sold_by_hand_sold(barn, client, text):
    upload(client, text)
    client.patch(f"/v1/cows/{barn.herd()[0]['id']}", json={"status": "sold"})
    reply = upload(client, text)
    assert (counts(reply), listed(barn, "number", "status")) == ([0, 0, 1], [("7", "sold")])
    assert "stays so" in reply.json()["notes"][0]["message"]


@sqlite_only
@pytest.mark.parametrize(("days", "row"), [(1, "7,Tess,3"), (1, "7,,1"), (100, "7,,")])
def test_a_number_that_was_freed_by_hand_goes_to_a_new_cow(barn, client, clock, days, row):
    upload(client, "Cow,Name,LACT\n7,Bess,3")
    client.patch(f"/v1/cows/{barn.herd()[0]['id']}", json={"status": "sold"})
    clock.advance(days=days)
    assert counts(upload(client, f"Cow,Name,LACT\n{row}")) == [1, 0, 0]


@sqlite_only
def test_a_sale_dated_just_before_her_last_walk_is_hers(barn, client):
    barn.walks("7", "0")
    reply = upload(client, f"Cow,Date sold\n7,{barn.at.date() - timedelta(days=3)}")
    assert (reply.json()["leaving"], listed(barn, "number", "status")) == (["7"], [("7", "sold")])


@sqlite_only
def test_numbers_that_a_spreadsheet_has_changed_make_no_second_cow(barn, client):
    barn.add("412.0"), barn.add("0244")
    assert counts(upload(client, "Cow\n412.0")) == [0, 1, 0]
    assert "the herd has a cow 0244" in upload(client, "Cow\n244").json()["detail"]
    assert listed(barn, "number") == [("0244",), ("412",)]


@sqlite_only
def test_later_lists_follow_her_from_heifer_to_second_lactation(barn, client, clock):
    def after(text):
        upload(client, text)
        return tuple(barn.herd()[0][field] for field in ("status", "lactation", "calved_on"))

    heifer, first = "Cow,LACT\n7,0", "Cow,Status,FDAT\n7,Active,2023-01-20"
    assert after(heifer) == ("youngstock", 0, None)
    assert after(first) == after(heifer) == ("milking", 1, "2023-01-20")
    assert after("Cow,Status\n7,Dry") == after(first) == ("dry", 1, "2023-01-20")
    second = after("Cow,LACT,DIM\n7,2,10")
    assert second == ("milking", 2, str(clock().date() - timedelta(days=10)))
    clock.advance(days=7)
    assert after("Cow,LACT,DIM\n7,2,10") == after(first) == second


@sqlite_only
def test_our_own_export_imports_unchanged(barn, client):
    barn.add("7", name="=Rose", tag=TAG, group="-A", lactation=2, calved_on="2024-01-20")
    barn.add("8", status="youngstock"), barn.add("9", status="sold"), barn.show("a")
    assert counts(upload(client, client.get("/v1/exports/herd.csv").content)) == [0, 0, 3]


def test_a_preview_names_each_column_and_an_import_remembers_choices(barn, client):
    barn.add("9")
    text = "Herd\nKoe;Toestand;Name\n7;Droog;x\n9;Verkocht;y"
    report = upload(client, text, preview="true").json()
    assert [(one["heading"], one["field"]) for one in report["headings"]] == [
        *(("Koe", None), ("Toestand", None), ("Name", None))
    ]
    assert upload(client, text).status_code == 422
    chosen = {"columns": json.dumps({"Koe": "number", "Toestand": "status", "Name": None})}
    report = upload(client, text, preview="true", **chosen).json()
    assert [one["field"] for one in report["headings"]] == ["number", "status", None]
    assert [one["meaning"] for one in report["status_words"]] == [None, None]
    chosen["statuses"] = json.dumps({"Droog": "dry", "verkocht": "sold"})
    report = upload(client, text, preview="true", **chosen).json()
    assert (report["joining"], report["leaving"]) == (["7"], ["9"])
    assert upload(client, text).status_code == 422
    assert counts(upload(client, text, **chosen)) == [1, 1, 0]
    assert counts(upload(client, f"{text}\n8;DROOG;z")) == [1, 0, 2]
    assert listed(barn, "number", "status", "name") == [
        ("7", "dry", ""),
        ("8", "dry", ""),
        ("9", "sold", ""),
    ]
    assert upload(client, text, columns='{"Koe": "nummer"}').status_code == 422


@sqlite_only
def test_the_changes_that_a_list_made_are_undone_together(barn, client):
    upload(client, "Cow,LACT,FDAT\n7,1,2023-01-20\n8,1,2023-01-21")
    before = barn.herd()
    upload(client, "Cow,Status,LACT,FDAT\n7,Sold,,\n8,,2,2024-02-21")
    (change,) = client.get("/v1/corrections").json()["items"]
    assert client.post(f"/v1/corrections/{change['id']}/undo").status_code == 200
    assert barn.herd() == before
