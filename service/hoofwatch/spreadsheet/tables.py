"""Finds the rows of a table: under any title rows, on every sheet, and past repeated headers."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

from hoofwatch.errors import InputError
from hoofwatch.spreadsheet.files import MAX_TITLE_ROWS, Line, read_sheets
from hoofwatch.spreadsheet.headings import Columns, Headings, plain

MAX_ROWS = 200_000

_BLANKS = {"", "na", "nan", "null", "none", "nil", "unknown"}
_TOTALS = {"total", "totals", "grandtotal", "subtotal", "sum", "average", "mean"}
_DIGIT = re.compile(r"\d")


@dataclass(eq=False)
class Header:
    """A row of headings. The rows of every sheet and section that repeats it share one."""

    headings: list[str]
    candidates: dict[str, list[int]]
    places: dict[str, list[int]] = field(default_factory=dict)  # the columns that are read


@dataclass(slots=True)
class Row:
    sheet: str  # empty in a text file
    line: int  # as an editor or a spreadsheet numbers it
    texts: list[str]  # every cell, stripped
    header: Header  # with no headings for a title row

    def __getitem__(self, field: str) -> str:
        places = self.header.places.get(field)
        return self.at(places[0]) if places else ""

    def at(self, place: int) -> str:
        return self.texts[place] if place < len(self.texts) else ""

    def each(self, field: str) -> list[tuple[str, str]]:
        """The heading and the cell of each column that is read as this field."""
        return [(self.header.headings[at], self.at(at)) for at in self.header.places.get(field, ())]


@dataclass(frozen=True)
class Table:
    rows: list[Row]  # without empty rows and repeats of the header
    headers: list[Header]

    @property
    def headings(self) -> dict[str, str]:
        """Each field that is read, and its heading in the file."""
        return {
            field: header.headings[places[0]]
            for header in reversed(self.headers)
            for field, places in header.places.items()
        }


class MissingColumnError(InputError):
    def __init__(self, message: str, top: Sequence[Row]) -> None:
        super().__init__(message)
        self.top = top  # the row that is most like a header, and those below it


def read_table(data: bytes, name: str, columns: Columns, required: Collection[str]) -> Table:
    """Read every row below a header that has each `required` field, but for totals.

    Headings match whatever their case, spacing and punctuation. `name` is the file's, for errors.
    """
    found = find_rows(data, name, Headings(columns), required)
    for header in found.headers:
        header.places = {field: places[:1] for field, places in header.candidates.items()}
    rows = [row for row in found.rows if row.header.headings and plain(row.at(0)) not in _TOTALS]
    return checked(Table(rows, found.headers), name)


def find_rows(data: bytes, name: str, headings: Headings, required: Collection[str]) -> Table:
    """The headers, whose `places` the caller chooses, and every other row, title rows included."""
    headers: dict[tuple[str, ...], Header] = {}
    rows: list[Row] = []
    for title, lines in read_sheets(data, name, lambda cells: len(headings.candidates(cells))):
        for row in _rows_of(title, lines, headings, required, headers):
            if len(rows) == MAX_ROWS:
                raise InputError(f"{name}: more than {MAX_ROWS:,} rows")
            rows.append(row)
    if headers:
        return Table(rows, list(headers.values()))
    known = [headings.candidates(row.texts) for row in rows]
    likeness = [
        (not _holds_values(row.texts), sum(map(bool, row.texts)), len(has))
        for has, row in zip(known, rows, strict=True)
    ]
    best = likeness.index(max(likeness)) if rows else 0
    missing = [headings.columns[one][0] for one in required if not rows or one not in known[best]]
    more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
    message = f"{name}: no column headed {', '.join(map(repr, missing[:3]))}{more}"
    raise MissingColumnError(message, rows[best:])


def _rows_of(
    sheet: str,
    lines: Iterator[Line],
    headings: Headings,
    required: Collection[str],
    headers: dict[tuple[str, ...], Header],
) -> Iterator[Row]:
    header, key_place = Header([], {}), 0
    for count, (line, cells) in enumerate(line for line in lines if any(line[1])):
        if not header.headings and count > MAX_TITLE_ROWS:
            return
        row = Row(sheet, line, cells, header)
        if header.headings and _DIGIT.search(row.at(key_place)):
            yield row  # most rows, which a digit shows to be no header
            continue
        named = [cell or f"Column {place}" for place, cell in enumerate(cells, start=1)]
        found = headings.candidates(named)
        has_all = (
            bool(found) and not _holds_values(cells) and all(field in found for field in required)
        )
        key = tuple(map(plain, cells))
        several = len({places[0] for places in found.values()}) > 1
        if has_all and (several or key in headers or not header.headings):
            header = headers.setdefault(key, Header(named, found))
            key_place = next(iter(found.values()))[0]
        else:
            yield row


def _holds_values(cells: Sequence[str]) -> bool:
    """Cells such as No, Cow and Sold are also headings, but a header starts with no number."""
    return any(cell[0].isdecimal() for cell in [cell for cell in cells if cell][:1])


def checked(table: Table, name: str) -> Table:
    """Refuses a table whose cells may not be under the headings that they seem to be."""
    for header in table.headers:
        plains = list(map(plain, header.headings))
        for first, *others in header.places.values():
            if not others and plains.count(plains[first]) > 1:
                raise InputError(f"{name}: two columns are headed {header.headings[first]!r}")
    for row in table.rows:
        if not row.sheet and any(row.texts[len(row.header.headings) :]):
            raise InputError(
                f"{name}: line {row.line} has more cells than the header; "
                "put quotes around any cell that holds the separator"
            )
    return table


def is_blank(text: str) -> bool:
    """Whether a cell is empty, or says that it is, as -, ? and N/A do."""
    return plain(text) in _BLANKS


def parse_number(text: str) -> float:
    """A finite number with a decimal point or a decimal comma. Raises ValueError otherwise."""
    number = float(normalize("NFKC", text).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not a finite number")
    return number
