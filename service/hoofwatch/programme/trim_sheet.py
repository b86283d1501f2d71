"""A list of past trims: a trimmer's sheet, or a herd program's events."""

import re
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from typing import get_args

from hoofwatch.calibration.score_sheet import refuse
from hoofwatch.dates import DateOrder, date_order, parse_date
from hoofwatch.errors import InputError
from hoofwatch.herd.animals import MAX_TEXT, parse_cow_number
from hoofwatch.herd.cow_table import read_cow_table
from hoofwatch.herd.treatments import Finding, Foot, FootFinding, Purpose
from hoofwatch.programme.hoof_words import CARE, CLAWS, FEET, LESIONS, SEVERITIES, named_in
from hoofwatch.spreadsheet import Row, is_blank, plain

COLUMNS = {
    "date": (
        *("treated at", "trim date", "date trimmed", "date of trim", "trimming date", "trimmed on"),
        *("treatment date", "date treated", "treated on", "event date", "visit date", "date"),
        *("trimmed", "day"),
    ),
    "event": ("event", "event type", "event name"),
    "foot": ("foot", "feet", "leg", "limb", "hoof", "affected foot"),
    "lesion": (
        *("lesion", "lesions", "lesion type", "finding", "findings", "diagnosis", "disorder"),
        *("disease", "condition", "problem", "cause"),
    ),
    **{foot: [name for name in FEET if FEET[name] == foot] for foot in get_args(Foot)},
    "claw": ("claw", "digit"),
    "severity": ("severity", "grade"),
    "care": ("treatment", "action", "protocols", "protocol"),
    "block": ("block", "blocked"),
    "bandage": ("bandage", "wrap"),
    "block_removed": ("block removed",),
    "pain_relief": ("pain relief", "NSAID"),
    "trimmer": ("trimmer", "trimmed by", "technician", "operator", "by", "who"),
    "purpose": ("purpose", "reason", "type"),
    "note": ("note", "notes", "remark", "remarks", "comment", "comments"),
    "born": ("BDAT", "birth date", "date of birth", "born"),
}
_SHOWS_TRIMS = ("event", "foot", "lesion", "trimmer", *get_args(Foot))
_HOOF_EVENT = re.compile("lame|trim|hoof|footrot")
_YES = {"y", "yes", "true", "1", "x"}
_PURPOSES: dict[str, Purpose] = {purpose: purpose for purpose in get_args(Purpose)}
LONGEST_NOTE = 4000


@dataclass(frozen=True)
class SheetTrim:
    line: int
    number: str
    born_on: date | None
    day: date
    feet: list[FootFinding]
    purpose: Purpose | None
    pain_relief: bool
    trimmer: str | None
    note: str | None


@dataclass
class TrimSheet:
    trims: list[SheetTrim] = field(default_factory=list)
    other_events: int = 0
    unknown_lesions: set[str] = field(default_factory=set)


def read_trim_sheet(data: bytes, name: str, order: DateOrder | None = None) -> TrimSheet:
    table = read_cow_table(data, name, COLUMNS, required=["date"])
    if not table.rows:
        raise InputError(f"{name}: no row has a cow's number")
    if not table.headings.keys() & _SHOWS_TRIMS and "trim" not in plain(
        table.headings.get("date", "")
    ):
        raise InputError(f"{name}: no column headed 'foot', 'lesion' or 'event'")
    order = order or date_order(row[column] for row in table.rows for column in ("date", "born"))
    sheet, faults = TrimSheet(), []
    for row in table.rows:
        if row["event"] and not _HOOF_EVENT.search(plain(row["event"])):
            sheet.other_events += 1
            continue
        try:
            sheet.trims.append(_read_row(row, order, sheet.unknown_lesions))
        except ValueError as error:
            faults.append(f"{row.sheet}, line {row.line}: {error}".removeprefix(", "))
    refuse(name, faults)
    return sheet


def _read_row(row: Row, order: DateOrder | None, unknown: set[str]) -> SheetTrim:
    number, day = parse_cow_number(row["number"]), parse_date(row["date"], order)
    if day is None:
        raise ValueError("no date")
    care = {*named_in(f"{row['care']} {row['note']} {row['lesion']}", CARE)}
    care |= {kind for kind in CARE.values() if plain(row[kind]) in _YES}
    claw = next(iter(named_in(row["claw"], CLAWS)), None)
    severity = SEVERITIES.get(row["severity"].casefold().removesuffix(".0"))
    found, strange = _findings(row)
    unknown.update(strange)
    done = "block" in care, "bandage" in care, "block_removed" in care
    return SheetTrim(
        line=row.line,
        number=number,
        born_on=parse_date(row["born"], order),
        day=day,
        feet=[FootFinding(finding, foot, claw, severity, *done) for finding, foot in found],
        purpose=next(iter(named_in(row["purpose"], _PURPOSES)), None),
        pain_relief="pain_relief" in care,
        trimmer=row["trimmer"][:MAX_TEXT] or None,
        note="; ".join(filter(None, [*strange, row["note"]]))[:LONGEST_NOTE] or None,
    )


def _findings(row: Row) -> tuple[list[tuple[Finding, Foot | None]], list[str]]:
    """Each with its foot; and the cells that name a lesion that is not known, taken as `other`."""
    strange = []

    def lesions_in(cell: str) -> list[Finding]:
        known = named_in(cell, LESIONS)
        if not known and not is_blank(cell):
            strange.append(cell[:MAX_TEXT])
            return ["other"]
        return known

    by_foot: list[tuple[Finding, Foot | None]] = [
        (lesion, foot) for foot in get_args(Foot) for lesion in lesions_in(row[foot])
    ]
    if by_foot:
        return by_foot, strange
    remarks = "" if "lesion" in row.header.places else f"{row['note']} {row['care']} {row['event']}"
    lesions = lesions_in(row["lesion"]) or list(dict.fromkeys(named_in(remarks, LESIONS)))
    feet: list[Foot | None] = [*named_in(row["foot"], FEET)]
    if not feet and not is_blank(row["foot"]) and not re.search("all|both", plain(row["foot"])):
        raise ValueError(f"{row['foot'][:20]!r} is not a foot; write LF, RF, LH or RH")
    feet = feet or [*named_in(f"{row['lesion']} {remarks}", FEET)]
    lesions = lesions or ["other" if "lame" in plain(row["event"]) else "nothing_found"]
    if len(lesions) == len(feet):
        return list(zip(lesions, feet, strict=True)), strange
    is_clear = feet and 1 in (len(lesions), len(feet))  # otherwise, which was where is not said
    return list(product(lesions, feet if is_clear else [None])), strange
