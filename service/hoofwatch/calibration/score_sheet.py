"""A vet's score sheet: a cow's number, a date and a score on each row."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from hoofwatch.dates import DateOrder, date_order, parse_date
from hoofwatch.errors import InputError
from hoofwatch.herd.animals import NUMBER_HEADINGS, parse_cow_number
from hoofwatch.spreadsheet import Row, Table, parse_number, plain, read_table

Scale = Literal["mobility", "sprecher"]

TO_MOBILITY: dict[Scale, dict[float, int]] = {
    "mobility": {0: 0, 1: 1, 2: 2, 3: 3},
    "sprecher": {1: 0, 2: 1, 3: 2, 4: 3, 5: 3},
}
SCALE_HEADINGS: dict[Scale, tuple[str, ...]] = {
    "mobility": ("mobility score", "mobility", "AHDB score", "AHDB", "score 0-3", "mobility 0-3"),
    "sprecher": ("Sprecher score", "Sprecher", "score 1-5", "locomotion 1-5"),
}
COLUMNS = {
    "number": NUMBER_HEADINGS,
    "score": (
        "mobility score",
        *(heading for headings in SCALE_HEADINGS.values() for heading in headings),
        *("score", "locomotion score", "locomotion", "lameness score"),
    ),
    "date": ("date", "scored on", "scored at", "date scored", "score date", "day"),
    "scorer": ("scorer", "scored by", "vet", "assessor"),
}
MOST_FAULTS_SHOWN = 10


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
    table = read_table(data, name, COLUMNS, required=["number", "score"])
    rows = [row for row in table.rows if row["score"]]
    if not rows:
        raise InputError(f"{name}: no row has a score")
    scale = scale or _scale_of(table, name)
    order = order or date_order(row["date"] for row in rows)
    scores, faults = [], []
    for row in rows:
        try:
            scores.append(_read_row(row, scored_on, scale, order))
        except ValueError as error:
            faults.append(f"line {row.line}: {error}")
    refuse(name, faults)
    return scores


def refuse(name: str, faults: list[str]) -> None:
    """Raises one error for all of a sheet's faults, if it has any."""
    if faults:
        hidden = len(faults) - MOST_FAULTS_SHOWN
        more = f"; and {hidden} more" if hidden > 0 else ""
        raise InputError(f"{name}: {'; '.join(faults[:MOST_FAULTS_SHOWN])}{more}")


def _scale_of(table: Table, name: str) -> Scale:
    """A 2 is lame on one scale and not on the other, so the heading or a 0, 4 or 5 must say."""
    heading = table.headings["score"]
    for scale, headings in SCALE_HEADINGS.items():
        if plain(heading) in map(plain, headings):
            return scale
    digits = {row["score"][:1] for row in table.rows}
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
    try:
        score = scores[parse_number(row["score"])]
    except (KeyError, ValueError):
        allowed = f"{scale} score of {min(scores)} to {max(scores)}"
        raise ValueError(f"{row['score'][:20]!r} is not a whole {allowed}") from None
    day = parse_date(row["date"], order) or scored_on
    if day is None:
        raise ValueError("no date; add a date column, or give the day of scoring")
    return SheetScore(row.line, parse_cow_number(row["number"]), day, score, row["scorer"] or None)
