"""Turns a CSV or xlsx file into lines of text cells, so leading zeros and long numbers survive."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import median_low
from typing import Any

from hoofwatch.errors import InputError

MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"

Line = tuple[int, list[str]]  # its number, as an editor or a spreadsheet gives it, and its cells
Sheet = tuple[str, Iterator[Line]]  # its title, which is empty for a text file, and its lines

_XLSX_START = b"PK\x03\x04"
_XLS_START = b"\xd0\xcf\x11\xe0"
# Where the list separator is `;` or a tab, a spreadsheet starts a new cell inside our quotes.
# The last four signs are the full-width ones, which East Asian spreadsheets also obey.
_CELL_START, _FORMULA = r"(^|[;\t\r\n])", r"""(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])"""
_UNGUARDED, _GUARDED = (re.compile(_CELL_START + mark + _FORMULA) for mark in ("", "'"))


def as_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. Reading it back takes the guard off."""
    return _UNGUARDED.sub(lambda found: f"{found[1]}'", text)


def read_sheets(data: bytes, name: str, headings_in: Callable[[list[str]], int]) -> Iterator[Sheet]:
    """`headings_in` counts the known headings among some cells, which shows the separator."""
    if len(data) > MAX_BYTES:
        raise InputError(f"{name}: larger than {MAX_BYTES // 1_000_000} MB")
    if data.startswith(_XLS_START):
        raise InputError(f"{name}: an old or password-protected workbook; save it as xlsx or CSV")
    if data.startswith(_XLSX_START):
        yield from _sheets(data, name)
    else:
        yield "", _text_lines(data, name, headings_in)


def _text_lines(data: bytes, name: str, headings_in: Callable[[list[str]], int]) -> Iterator[Line]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from None
    if "\0" in text:
        raise InputError(f"{name}: not a text file; save it as 'CSV UTF-8' or xlsx")
    if not text.strip():
        raise InputError(f"{name}: the file is empty")
    top = list(islice(filter(str.strip, io.StringIO(text, newline="")), MAX_TITLE_ROWS + 1))

    def fit(mark: str) -> tuple[int, int]:
        split = [line.split(mark) for line in top]
        return max(map(headings_in, split)), median_low(map(len, split))

    return _csv_lines(text, name, max(SEPARATORS, key=fit))


def _csv_lines(text: str, name: str, separator: str) -> Iterator[Line]:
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
    if "'" not in cell:
        return cell
    return (
        cell[1:]
        if cell[0] == "'" and cell[1:].replace(" ", "").isdecimal()
        else _GUARDED.sub(r"\1", cell)
    )


def _sheets(data: bytes, name: str) -> Iterator[Sheet]:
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
            yield sheet.title, _sheet_lines(sheet, name)


def _sheet_lines(sheet: Any, name: str) -> Iterator[Line]:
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
    return _unwrapped(str(value).strip())
