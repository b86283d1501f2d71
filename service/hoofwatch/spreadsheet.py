"""The one reader of CSV and xlsx tables, as people save them.

Every cell comes back as text, so that leading zeros and long numbers survive. Columns are found by
their usual names, under any title rows.
"""

import csv
import io
import math
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hoofwatch.errors import InputError

MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_ROWS = 200_000
MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"

Columns = Mapping[str, Sequence[str]]  # a field's name, and its usual headings, best first
_Line = tuple[int, list[str]]

_XLSX_START = b"PK\x03\x04"
_XLS_START = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Row:
    line: int  # as an editor or a spreadsheet numbers it
    cells: dict[str, str]  # stripped text, for every field that the table has a column for

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")


@dataclass(frozen=True)
class Table:
    headings: dict[str, str]  # each field that was found, and its heading in the file
    rows: list[Row]  # without empty rows and repeats of the header


def read_table(data: bytes, name: str, columns: Columns, required: Collection[str]) -> Table:
    """Read the first table whose header has every `required` field.

    Headings match whatever their case, spacing and punctuation. `name` is the file's, for errors.
    """
    if len(data) > MAX_BYTES:
        raise InputError(f"{name}: larger than {MAX_BYTES // 1_000_000} MB")
    if data.startswith(_XLS_START):
        raise InputError(f"{name}: an old or password-protected workbook; save it as xlsx or CSV")
    is_workbook = data.startswith(_XLSX_START)
    nearest: dict[str, int] = {}
    for sheet in _sheets(data, name) if is_workbook else [_text_lines(data, name, columns)]:
        lines = ((line, cells) for line, cells in sheet if any(cells))
        header = _find_header(lines, columns, required, nearest)
        if header:
            return _read_rows(name, header, lines, columns, may_overflow=is_workbook)
    missing = [columns[field][0] for field in required if field not in nearest]
    more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
    raise InputError(f"{name}: no column headed {', '.join(map(repr, missing[:3]))}{more}")


def plain(text: str) -> str:
    """Text without case, spacing or punctuation, for comparing headings and keywords."""
    return "".join(filter(str.isalnum, text.casefold()))


def parse_number(text: str) -> float:
    """A finite number with a decimal point or a decimal comma. Raises ValueError otherwise."""
    number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not a finite number")
    return number


def _places(header: Sequence[str], columns: Columns) -> dict[str, int]:
    headings = [plain(cell) for cell in header]
    places = {}
    for field, usual in columns.items():
        found = next((heading for heading in map(plain, usual) if heading in headings), None)
        if found:
            places[field] = headings.index(found)
    return places


def _find_header(
    lines: Iterator[_Line], columns: Columns, required: Collection[str], nearest: dict[str, int]
) -> list[str] | None:
    """Consume lines up to the header. `nearest` keeps the best row that fell short."""
    for _, cells in islice(lines, MAX_TITLE_ROWS + 1):
        places = _places(cells, columns)
        if places and all(field in places for field in required):
            return cells
        if len(places) > len(nearest):
            nearest.clear()
            nearest.update(places)
    return None


def _read_rows(
    name: str, header: list[str], lines: Iterable[_Line], columns: Columns, may_overflow: bool
) -> Table:
    places = _places(header, columns)
    for place in places.values():
        if [plain(cell) for cell in header].count(plain(header[place])) > 1:
            raise InputError(f"{name}: two columns are headed {header[place]!r}")
    headings = {field: header[place] for field, place in places.items()}
    rows: list[Row] = []
    for line, cells in lines:
        if len(rows) == MAX_ROWS:
            raise InputError(f"{name}: more than {MAX_ROWS:,} rows")
        if not may_overflow and any(cells[len(header) :]):
            raise InputError(
                f"{name}: line {line} has more cells than the header; "
                "put quotes around any cell that holds the separator"
            )
        found = {field: cells[at] if at < len(cells) else "" for field, at in places.items()}
        if found != headings:
            rows.append(Row(line, found))
    return Table(headings, rows)


def _text_lines(data: bytes, name: str, columns: Columns) -> Iterator[_Line]:
    """Split the text at whichever separator shows the most headings."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from None
    if "\0" in text:
        raise InputError(f"{name}: not a text file; save it as 'CSV UTF-8' or xlsx")
    if not text.strip():
        raise InputError(f"{name}: the file is empty")
    top = list(islice(filter(str.strip, io.StringIO(text, newline="")), MAX_TITLE_ROWS + 1))
    separator = max(
        SEPARATORS, key=lambda mark: max(len(_places(line.split(mark), columns)) for line in top)
    )
    return _csv_lines(text, name, separator)


def _csv_lines(text: str, name: str, separator: str) -> Iterator[_Line]:
    # Strict, since a quote that is never closed would otherwise swallow the rest of the file.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, [_unwrapped(cell.strip()) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}: line {line} has a stray or unclosed quote ({error})") from None


def _unwrapped(cell: str) -> str:
    """Exports write ="007" or '007 to stop a spreadsheet from dropping the zeros."""
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and cell[1:].isdecimal() else cell


def _sheets(data: bytes, name: str) -> Iterator[Iterator[_Line]]:
    import openpyxl  # a tenth of a second, which CSV users need not wait for

    # openpyxl lets through whatever its zip and XML parsers raise on a damaged file.
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Exception:
        raise InputError(f"{name}: not a readable xlsx workbook") from None
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(f"{name}: unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB")
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield _sheet_lines(sheet, name)


def _sheet_lines(sheet: Any, name: str) -> Iterator[_Line]:
    sheet.reset_dimensions()  # some programs state the sheet's size wrongly
    try:
        for line, cells in enumerate(sheet.iter_rows(), start=1):
            yield line, [_cell_text(cell) for cell in cells]
    except Exception:
        raise InputError(f"{name}: sheet {sheet.title!r} is damaged") from None


def _cell_text(cell: Any) -> str:
    """What the cell holds, with the leading zeros that a format such as 0000 shows."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value).strip()
