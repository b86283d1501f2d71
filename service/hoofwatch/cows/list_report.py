"""What an import of a herd list did, or would do, and how it took the file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hoofwatch.cows.herd_plan import Change
from hoofwatch.cows.list_rows import Remark
from hoofwatch.herd.animals import MAX_TEXT
from hoofwatch.herd.status_words import Meaning
from hoofwatch.spreadsheet import Row
from hoofwatch.spreadsheet.tables import Header

MOST_LISTED = 200  # of columns, status words and rows that were passed over


@dataclass(frozen=True)
class Column:
    heading: str
    field: str | None  # None if it is ignored
    example: str


@dataclass(frozen=True)
class StatusWord:
    word: str
    meaning: Meaning | None  # None if it is not known
    rows: int


@dataclass
class ImportReport:
    applied: bool = False  # false for a preview, and whenever there are errors
    columns: dict[str, str] = field(default_factory=dict)  # each field read, and its heading
    headings: list[Column] = field(default_factory=list)  # every column, read or not
    status_words: list[StatusWord] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    joining: list[str] = field(default_factory=list)  # numbers of the cows added to the herd
    leaving: list[str] = field(default_factory=list)  # and of those in it that are marked as gone
    changes: list[Change] = field(default_factory=list)
    errors: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)  # titles, totals and the like


def columns_of(headers: Sequence[Header], rows: Sequence[Row]) -> list[Column]:
    columns: dict[str, Column] = {}
    for header in headers[:MOST_LISTED]:
        fields = {place: name for name, places in header.places.items() for place in places}
        below = [row for row in rows if row.header is header]
        for place, heading in enumerate(header.headings[:MOST_LISTED]):
            example = next(filter(None, (row.at(place) for row in below)), "")
            if example or heading != f"Column {place + 1}":
                columns.setdefault(
                    heading, Column(heading[:MAX_TEXT], fields.get(place), example[:40])
                )
    return list(columns.values())[:MOST_LISTED]


def as_remarks(rows: Sequence[Row]) -> list[Remark]:
    return [
        Remark(row.line, ", ".join(filter(None, row.texts))[:MAX_TEXT], row.sheet)
        for row in rows[:MOST_LISTED]
    ]
