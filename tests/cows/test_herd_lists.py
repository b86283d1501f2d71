from collections import Counter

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
