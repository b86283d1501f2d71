"""Herd lists as herd programs print them."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.cows.herd_list import read_herd_list
from tests.cows.test_spreadsheet import saved, workbook

TODAY = date(2025, 3, 14)
TAG = "982000001088420"
CAPTIONS = [
    *("Group 1", "Pen: 3", "HIGH YIELDERS", "Page 1 of 2", "Subtotal,2", "Total: 25", "-----,---"),
    *("Average,,31.5", ",Average,31.5", "Group 1 total,2,60", "12 cows", "Count: 2", "Mean,,30"),
    *("Printed 14/03/2025, 06:02, by Farm, Ltd", "14/03/2025 06:02", "Grand Total,,9", "n=2"),
    *(",,Page 2", "Herd average,,3", "Max,,45", "Summe,,61", "Highs,2 cows", "Cow,Name,Yield"),
]


def read(text, *fields):
    listed = read_herd_list(text.encode() if isinstance(text, str) else text, "herd", TODAY)
    assert listed.errors == []
    values = [tuple(getattr(one, field) for field in fields) for one in listed.animals]
    return [one for (one,) in values] if len(fields) == 1 else values


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("milking", "Milking|In milk|Lactating cow|Fresh heifer|Calved|LACTATING - OPEN"),
        ("dry", "Dry cow|DRY|Dried off|Dry, in calf|Far-off|Close up|Non-lactating|Not in milk"),
        ("youngstock", "Heifer|Calf|In-calf heifer|Maiden|Bred heifers|Young stock|BULLCAF"),
        ("sold", "Sold|Culled|Sold heifer"),
        ("dead", "Died|Dead"),
        ("left", "SLD/DIE|Archived|Off farm|Not in herd"),
        (None, "Active|In calf|Served|Barren|DNB|PD+|OK/OPEN|Not in calf|Do not breed|NO BRED"),
        (None, "To cull|Cull|To be sold|For sale|Due to dry off|Empty|-|N/A"),
    ],
)
def test_status_words(status, words):
    rows = [f"{number};{word}" for number, word in enumerate(words.split("|"), start=5)]
    assert read("\n".join(["Cow;Reproduction Status", *rows]), "status") == [status] * len(rows)


@pytest.mark.parametrize(
    ("headings", "cells", "status"),
    [
        ("LACT", "0", "youngstock"),
        ("LACT,RPRO", "0,BRED", "youngstock"),
        ("LACT,Status", "0,Sold", "sold"),
        ("LACT,Status", "1,Heifer", "milking"),
        ("Status,Lactation status", "Active,Dry", "dry"),
        ("Status,Category", "Active,Heifer", "youngstock"),
        ("Status,Type", "Active,Holstein", None),
        ("Status,Group", "Active,Dry cows", "dry"),
        ("Status,Dry date", "Active,2025-02-20", "dry"),
        ("Dry date,Calving date", "2024-11-20,2025-01-15", "milking"),
        ("Dry date,Calving date", "2025-05-20,2024-07-15", None),
        ("In milk,Sold", "No,No", "dry"),
        ("Active", "FALSE", "left"),
        ("DOB", "2024-09-01", "youngstock"),
        ("Date of death", "2025-01-20", "dead"),
        ("RPRO,Date sold", "OPEN,2025-01-20", "sold"),
        ("Exit date", "2025-01-20", "left"),
        ("Status,Exit date", "Active,2024-01-20", None),
        *(("Date left", day, None) for day in ("1900-01-01", "30/12/1899", "9999-12-31")),
        ("Date left", "2025-04-01", None),
        ("Status,Date sold", "Sold,2025-04-01", None),
        ("Status,Date sold", "Sold,1900-01-01", "sold"),
        ("Event,Date", "SOLD,2025-04-01", None),
    ],
)
def test_her_columns_give_her_status_between_them(headings, cells, status):
    assert read(f"Cow,{headings}\n7,{cells}", "status") == [status]


@pytest.mark.parametrize(
    ("text", "lactation", "calved_on"),
    [
        ("ID,LACT,FDAT\n7,2,12/20/24", 2, date(2024, 12, 20)),
        ("ID,Lact. No.,DIM\n7,3.0,13", 3, date(2025, 3, 1)),
        ("ID,Parity,DIM,Test date\n7,L3,13,2025-02-14", 3, date(2025, 2, 1)),
        ("ID,LACT,DIM,RPRO\n7,3,305,DRY", 3, None),
        ("ID,LACT,FDAT,DIM\n7,0,2023-05-01,0", 0, None),
        ("ID,Event,DIM,Date\n7,LAME,10,2025-01-11", None, date(2025, 1, 1)),
        ("ID,LACT,Event,Date\n7,2,FRESH,2025-01-05\n7,1,DRY,2024-11-01", 2, date(2025, 1, 5)),
    ],
)
def test_lactation_and_calving(text, lactation, calved_on):
    assert read(text, "lactation", "calved_on") == [(lactation, calved_on)]


def test_an_event_in_her_next_lactation_ends_her_dry_period():
    text = "ID,FDAT,Event,Date\n7,2024-01-05,DRY,2024-11-01\n7,2025-01-05,LAME,2025-02-01"
    assert read(text, "status") == ["milking"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("No.,Ear tag\n1,412\n2,87", ["412", "87"]),
        ("No.,Ear tag\n1,UK123456700412\nTotal,1", ["UK123456700412"]),
        ("ID,Cow\n0,412\n1,87", ["412", "87"]),
        ("Number,Animal ID\nPen 1\n1,412\n2,87\nPen 2\n1,9", ["412", "87", "9"]),
        ("No.,Ear tag\n4,412\n9,87", ["4", "9"]),
        ("Number,Ear tag\n1,UK123456700412\n2,UK123456700087", ["1", "2"]),
        (f"No.,Tag\n1,{TAG}", ["1"]),
        (f"ID,Cow\n{TAG},412", ["412"]),
        ("Farm-ID-Animal\n412", ["412"]),
        ('Cow\n412.0\n"1,203"\n"1,204.00"\n0042', ["412", "1203", "1204", "0042"]),
        ("Cow;Name\n412,0;\n1.203;\n1 204;", ["412", "1203", "1204"]),
        ("Cow\n19.001\n19.002", ["19.001", "19.002"]),
        ("Cow\n1\n2\nBluebell\nA 12\nDry cows\n3", ["1", "2", "Bluebell", "A 12", "3"]),
        ("Cow,Pen\nMax,\nOld Tess,\nTotal,2", ["Max", "Old Tess"]),
        ("Name,Cow\nMax,4\nTotal,1", ["4"]),
        ("ID,4711\nHerd list\nCow,Name\n4,Tess\n5,Bess", ["4", "5"]),
    ],
)
def test_which_cells_are_cows_numbers(text, numbers):
    assert read(text, "number") == numbers


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 6), st.sampled_from(CAPTIONS)), max_size=4))
def test_headings_and_totals_anywhere_add_no_cow(captions):
    rows = [f"{number},Cow {number},30" for number in range(11, 17)]
    for place, caption in captions:
        rows.insert(place, caption)
    numbers = read("\n".join(["Cow,Name,Yield", *rows]), "number")
    assert numbers == [str(number) for number in range(11, 17)]


def test_a_group_heading_speaks_for_the_cows_below_it_across_pages():
    text = "Hill Farm\nPen 1\nCow,Name\n1,A\nDry cows (2)\n2,B\nPage 1\nHill Farm\nCow,Name\n3,C\n"
    text += "Dry cows: 2\nHeifers\nName,Cow No,Sire\nD,4,X"
    assert read(text, "number", "status", "group") == [
        *(("1", None, "1"), ("2", "dry", None), ("3", "dry", None), ("4", "youngstock", None))
    ]


def book(**sheets):
    made = workbook(*sheets.values())
    for sheet, title in zip(made.worksheets[1:], sheets, strict=True):
        sheet.title = title
    return saved(made)


def test_every_sheet_of_cows_is_read():
    data = book(
        Highs=[["Cow"], [1]],
        Notes=[["Vet on Monday"]],
        Dry=[["Name", "Cow"], ["Tess", 2]],
        Sheet9=[["Cow"], [3]],
        Sold=[["Cow"], [4]],
    )
    assert sorted(read(data, "number", "status", "group")) == [
        *(("1", None, "Highs"), ("2", "dry", None), ("3", None, None), ("4", "sold", None))
    ]


def test_sheets_about_the_same_cows_add_none():
    data = book(
        Herd=[["Cow"], [1], [2]],
        Dry=[["Cow"], [2]],
        Yields=[["Cow", "Litres"], [1, 30], [1, 31], [2, 9], [77, 20]],
    )
    assert sorted(read(data, "number", "status", "group")) == [
        ("1", None, None),
        ("2", "dry", None),
    ]


def test_a_transponder_is_a_tag_only_if_it_has_fifteen_digits():
    assert read(f"Cow,Transponder-ID\n7,{TAG}", "tag") == [TAG]
    assert read(f"Cow,Transponder,Ear tag\n7,4471203,{TAG}", "tag") == [TAG]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Cow,DOB\n7,2035-01-20", "birth date, 2035-01-20, is in the future"),
        ("Cow,DOB,FDAT\n7,2022-01-20,2021-01-20", "before her birth"),
        ("Cow,LACT\n7,305", "LACT '305' is not a whole number"),
        ('Cow,EID\n7,"98200000108842,1"', "15 digits"),
    ],
)
def test_an_impossible_value_is_named(text, cause):
    (error,) = read_herd_list(text.encode(), "herd", TODAY).errors
    assert (error.line, cause in error.message) == (2, True)
