"""A vet's score sheet: a cow's number, a date and a score on each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from hoofwatch.dates import DateOrder, date_order, parse_date
from hoofwatch.errors import InputError
from hoofwatch.herd.animals import parse_cow_number
from hoofwatch.herd.cow_table import read_cow_table
from hoofwatch.spreadsheet import Row, is_blank, plain
from hoofwatch.spreadsheet.tables import Header

Scale = Literal["mobility", "sprecher"]

TO_MOBILITY: dict[Scale, dict[int, int]] = {
    "mobility": {0: 0, 1: 1, 2: 2, 3: 3},
    "sprecher": {1: 0, 2: 1, 3: 2, 4: 3, 5: 3},
}
COLUMNS = {
    "score": (
        *("mobility score", "mobility", "AHDB score", "AHDB", "AHDB mobility score", "RoMS score"),
        *("Sprecher score", "Sprecher", "score", "locomotion score", "locomotion"),
        *("lameness score", "lameness", "gait score", "vet score", "mob score", "MS", "LS"),
    ),
    "date": (
        *("date", "scored on", "scored at", "date scored", "score date", "scoring date"),
        *("date of scoring", "assessment date", "visit date", "day"),
    ),
    "scorer": ("scorer", "scored by", "vet", "assessor", "observer"),
}
MOST_FAULTS_SHOWN = 10

_RANGE = re.compile(r"(\d)\s*(?:[-\u2013]|to)\s*(\d+)")
_RANGES: dict[tuple[str, ...], Scale] = {("0", "3"): "mobility", ("1", "5"): "sprecher"}
# A score may be graded, as 2a or 2b, or be followed by the lame foot.
_SCORE = re.compile(
    r"(?:score\W*)?(\d)(?:[.,]0+)?(?:e\+?0+)?[ab+]?([ ,(/-]+([lr][fhrb]|[fhb][lr])\b|[lr][fh])*\)?"
)
_NOT_SCORED = {"x", "ns", "notseen", "notscored", "missed", "missing", "absent", "dry", "sold"}


@dataclass(frozen=True)
class SheetScore:
    line: int
    number: str
    day: date
    mobility_score: int
    scorer: str | None


def read_score_sheet(
    data: bytes,
    name: str,
    scored_on: date | None = None,
    scale: Scale | None = None,
    order: DateOrder | None = None,
) -> list[SheetScore]:
    """`scored_on` dates the rows that have no date. A row with no score is a cow not seen."""
    table = read_cow_table(data, name, COLUMNS, required=["score"])
    rows = [
        row
        for row in table.rows
        if not (is_blank(row["score"]) or plain(row["score"]) in _NOT_SCORED)
    ]
    if not rows:
        raise InputError(f"{name}: no row has a score")
    scales = {
        header: scale or _scale_of(header, rows, name)
        for header in dict.fromkeys(row.header for row in rows)
    }
    order = order or date_order(row["date"] for row in rows)
    scores, faults = [], []
    for row in rows:
        try:
            scores.append(_read_row(row, scored_on, scales[row.header], order))
        except ValueError as error:
            faults.append(f"{row.sheet}, line {row.line}: {error}".removeprefix(", "))
    refuse(name, faults)
    return scores


def refuse(name: str, faults: list[str]) -> None:
    """Raises one error for all of a sheet's faults, if it has any."""
    if faults:
        hidden = len(faults) - MOST_FAULTS_SHOWN
        more = f"; and {hidden} more" if hidden > 0 else ""
        raise InputError(f"{name}: {'; '.join(faults[:MOST_FAULTS_SHOWN])}{more}")


def _scale_of(header: Header, rows: Sequence[Row], name: str) -> Scale:
    """A 2 is lame on one scale and not on the other, so the heading or a 0, 4 or 5 must say."""
    heading = header.headings[header.places["score"][0]]
    if stated := _RANGE.search(heading):
        if stated.groups() not in _RANGES:
            raise InputError(f"{name}: column {heading!r} is neither mobility 0-3 nor Sprecher 1-5")
        return _RANGES[stated.groups()]
    if re.search("mob|ahdb|roms|sprecher", plain(heading)):
        return "sprecher" if "sprecher" in plain(heading) else "mobility"
    digits = {row["score"][:1] for row in rows if row.header is header}
    has_zero, has_four = "0" in digits, bool(digits & {"4", "5"})
    if has_zero == has_four:
        raise InputError(
            f"{name}: column {heading!r} could be mobility 0-3 or Sprecher 1-5; "
            "head it 'mobility' or 'Sprecher', or give the scale"
        )
    return "mobility" if has_zero else "sprecher"


def _read_row(
    row: Row, scored_on: date | None, scale: Scale, order: DateOrder | None
) -> SheetScore:
    scores = TO_MOBILITY[scale]
    written = _SCORE.fullmatch(row["score"][:40].casefold())
    if not written or int(written[1]) not in scores:
        allowed = f"{scale} score of {min(scores)} to {max(scores)}"
        raise ValueError(f"{row['score'][:20]!r} is not a whole {allowed}")
    score = scores[int(written[1])]
    day = parse_date(row["date"], order) or scored_on
    if day is None:
        raise ValueError("no date; add a date column, or give the day of scoring")
    return SheetScore(
        row.line,
        parse_cow_number(row["number"]),
        day,
        score,
        " ".join(row["scorer"].split()) or None,
    )
