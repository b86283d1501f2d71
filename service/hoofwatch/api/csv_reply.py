"""CSV that a spreadsheet opens as plain text and numbers, sent as it is made."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any

from fastapi.responses import StreamingResponse

from hoofwatch.spreadsheet import as_text

ROWS_A_CHUNK = 1000

Row = Mapping[str, Any]


class CsvReply(StreamingResponse):
    media_type = "text/csv"


def csv_reply(name: str, columns: Sequence[str], rows: Iterable[Row], zone: tzinfo) -> CsvReply:
    """`name` goes into a header, so it must not come from a user."""
    lines = ([_cell(column, row[column], zone) for column in columns] for row in rows)
    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return CsvReply(_chunks(columns, lines), headers=disposition)


def _cell(column: str, value: object, zone: tzinfo) -> object:
    match value:
        case float():  # first, since most cells of a large export are
            return f"{value:.4f}"
        case str() if column == "tag":  # 15 digits in a row would be shown as 9.82E+14
            return f"{value[:3]} {value[3:]}"
        case str():
            return as_text(value)
        case list():
            return as_text(", ".join(value))
        case datetime():
            return value.astimezone(zone).isoformat(timespec="seconds")
        case bool():
            return "yes" if value else "no"
    return value


def _chunks(columns: Sequence[str], lines: Iterator[list[object]]) -> Iterator[bytes]:
    yield _written([columns]).encode("utf-8-sig")  # without the mark, Excel assumes a code page
    while chunk := _written(islice(lines, ROWS_A_CHUNK)):
        yield chunk.encode()


def _written(lines: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue()
