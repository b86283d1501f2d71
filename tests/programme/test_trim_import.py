from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest

from hoofwatch.errors import InputError
from hoofwatch.herd.treatments import Finding
from hoofwatch.programme.trim_sheet import read_trim_sheet
from tests.support.passes import Lane, cow_id_of, events, health_of
from tests.support.service import sqlite_only

DAIRYCOMP = """"ID","PEN","BDAT","LACT","Event","DIM","Date","Remark","Protocols","Technician",
   7 ,  1 ,08/16/15,  3 ,LAME    , 28 ,11/13/19,WLDRH    ,Block      ,Trimmer ,
   7 ,  1 ,08/16/15,  3 ,FOOTRIM , 28 ,11/13/19,         ,           ,        ,
   7 ,  1 ,08/16/15,  3 ,DRY     ,328 ,09/08/20,         ,Orbenin    ,        ,
   7 ,  2 ,03/01/20,  1 ,TRIM    , 80 ,06/01/22,         ,           ,        ,
   7 ,  2 ,03/01/20,  1 ,LAME    , 90 ,06/11/22,LR       ,Foot rot   ,        ,
   7 ,  2 ,03/01/20,  1 ,LAME    ,190 ,09/19/22,         ,           ,        ,
   9 ,  2 ,03/01/20,  1 ,LAME    , 90 ,06/11/22,DD LF    ,           ,        ,
"""


def found(foot, lesion):
    sheet = read_trim_sheet(f'Cow,Date,Foot,Lesion\n7,2024-03-01,"{foot}","{lesion}"'.encode(), "t")
    return [(each.finding, each.foot) for each in sheet.trims[0].feet]


def send(client, text):
    reply = client.post("/v1/treatments/import", files={"file": ("trims.csv", text)})
    return reply.raise_for_status().json()


@pytest.mark.parametrize(
    ("foot", "lesion", "expected"),
    [
        ("Left hind", "Sole Ulcers", [("sole_ulcer", "LH")]),
        ("rear right", "WLD", [("white_line", "RH")]),
        ("RL", "toe ulcer", [("toe_ulcer", "LH")]),
        ("L/R", "sole hemorrhage", [("sole_haemorrhage", "LH")]),
        ("LH+RH", "Mortellaro", [("digital_dermatitis", "LH"), ("digital_dermatitis", "RH")]),
        ("FL", "SU, DD", [("sole_ulcer", "LF"), ("digital_dermatitis", "LF")]),
        ("", "SU LH; DD RF", [("sole_ulcer", "LH"), ("digital_dermatitis", "RF")]),
        ("LH RH LF", "SU, DD", [("sole_ulcer", None), ("digital_dermatitis", None)]),
        ("both hind", "bruising, no ulcer", [("sole_haemorrhage", None)]),
        ("RF", "nail", [("other", "RF")]),
        ("", "", [("nothing_found", None)]),
        *(("LH", finding, [(finding, "LH")]) for finding in get_args(Finding)),
    ],
)
def test_feet_and_lesions_as_trimmers_write_them(foot, lesion, expected):
    assert found(foot, lesion) == expected


def test_a_sheet_may_have_a_column_for_each_foot():
    sheet = read_trim_sheet(b"Cow;Trim date;LF;RF;LH;RH\n7;01.03.2024;;-;SU;DD\n", "t")
    feet = [(each.finding, each.foot) for each in sheet.trims[0].feet]
    assert feet == [("sole_ulcer", "LH"), ("digital_dermatitis", "RH")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Cow,Date,Foot\n7,01/02/24,LH", "line 2: .* day first or month first"),
        (
            "Cow,Date,Foot\n7,2024-01-02,tail\n8,,LH",
            "line 2: 'tail' is not a foot.*line 3: no date",
        ),
        ("Cow,Date,Mobility\n7,2024-01-02,2", "no column headed 'foot'"),
    ],
)
def test_a_sheet_that_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_trim_sheet(text.encode(), "t")


def test_dairycomp_rows_go_to_the_cow_that_had_the_number_once_and_can_be_undone(client, clock):
    clock.set(datetime(2021, 1, 1, tzinfo=UTC))
    first = client.post("/v1/cows", json={"number": "7", "born_on": "2015-08-16"}).json()["id"]
    client.patch(f"/v1/cows/{first}", json={"status": "sold"}).raise_for_status()
    clock.advance(days=700)
    second = client.post("/v1/cows", json={"number": "7", "born_on": "2020-03-01"}).json()["id"]
    result = send(client, DAIRYCOMP)
    assert (result["added"], result["other_events"], result["unknown_numbers"]) == (4, 1, ["9"])
    items = client.get("/v1/treatments").json()["items"]
    assert [(i["cow_id"], i["finding"], i["foot"], i["purpose"], i["block"]) for i in items] == [
        (second, "other", None, "treatment", False),
        (second, "foot_rot", "LH", "treatment", False),
        (second, "nothing_found", None, "routine", False),
        (first, "white_line", "RH", "treatment", True),
    ]
    assert send(client, DAIRYCOMP)["added"] == 0
    assert send(client, client.get("/v1/exports/treatments.csv").content)["added"] == 0
    client.post(f"/v1/corrections/{result['correction_id']}/undo").raise_for_status()
    assert client.get("/v1/treatments").json()["items"] == []


@sqlite_only
def test_past_trims_raise_nothing_and_a_recent_one_takes_her_off_the_list(client, service):
    lane = Lane(service)
    lane.walks("7", "000000333", ending_days_ago=27)
    lane.walks("7", "33")
    sent, cow = events(client, ""), cow_id_of(client, "7")
    for days_ago, state in ((50, "chronic"), (29, "chronic"), (1, "recovering")):
        day = lane.now - timedelta(days=days_ago)
        send(client, f"Cow,Date,Foot,Lesion,Block\n7,{day:%F},LH,SU,{'yes' * (days_ago > 1)}\n")
        assert health_of(client, "7")["state"] == state
        assert client.get("/v1/trim-list").json()["follow_up"] == []
    assert events(client, "") == sent
    assert {item["cow_id"] for item in client.get("/v1/treatments").json()["items"]} == {cow}
