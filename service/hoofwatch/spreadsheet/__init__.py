"""The one reader of CSV and xlsx tables, as people save them.

`read_table` reads any table. For a list with a row for each cow, or for each thing that happened to
one, use `herd.cow_table`, which also knows cows' numbers from a report's totals and headings.
"""

from hoofwatch.spreadsheet.files import MAX_BYTES, as_text
from hoofwatch.spreadsheet.headings import Columns, plain
from hoofwatch.spreadsheet.tables import Row, Table, is_blank, parse_number, read_table

__all__ = [
    "MAX_BYTES",
    "Columns",
    "Row",
    "Table",
    "as_text",
    "is_blank",
    "parse_number",
    "plain",
    "read_table",
]
