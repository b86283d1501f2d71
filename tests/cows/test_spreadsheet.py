import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.dates import date_order, parse_date
from hoofwatch.errors import InputError
from hoofwatch.spreadsheet import as_text, files, parse_number, read_table, tables

COLUMNS = {"number": ["number", "cow no"], "name": ["name"]}
CLEAN = [{"number": "007", "name": "Bärbel"}, {"number": "12", "name": "Tess, the 2nd"}]


def cells_of(data):
    rows = read_table(data, "herd.csv", COLUMNS, ["number"]).rows
    return [{field: row[field] for field in COLUMNS} for row in rows]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        'number,name\n007,Bärbel\n12,"Tess, the 2nd"',
        "\ufeffNAME;Cow No.\r\nBärbel;007\r\n;\r\nTess, the 2nd;12\r\n",
        "Herd list, 3 March\n\nnumber\tname\t\n 007 \tBärbel\t\nnumber\tname\n12\tTess, the 2nd\n",
        '\uff2eumber,name\n007,Bärbel\n12,"Tess, the 2nd"\nTotal,2',
        'sep=,\rnumber, name\r"=""007""", Bärbel,,\r12, "Tess, the 2nd"\r',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(text):
    assert cells_of(text.encode()) == CLEAN


def test_a_workbook_keeps_shown_zeros_long_numbers_and_line_numbers():
    book = workbook([["Notes"]], [["Herd"], [], ["Number", "Name"], [7, 982000001088420.0]])
    book.worksheets[-1]["A4"].number_format = "000"
    (row,) = read_table(saved(book), "herd.xlsx", COLUMNS, ["number"]).rows
    assert (row.line, row["number"], row["name"]) == (4, "007", "982000001088420")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"name\nTess\n", "no column headed 'number'"),
        (b"number,Number\n1,2\n", "two columns"),
        (b"number,name\n1,Tess, the 2nd\n", "line 2 has more cells"),
        (b'number,name\n1,"Tess\n2,Bess\n', "line 2 has a stray or unclosed quote"),
        ("number,name\n1,Bärbel".encode("cp1252"), "not UTF-8"),
        (b"\xd0\xcf\x11\xe0...", "save it as xlsx"),
        (saved(workbook([["number"], [1]]))[:900], "not a readable xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=f"^herd.csv: .*{cause}"):
        cells_of(data)


def test_limits(monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1_000_000)
    assert len(cells_of(b"number\n1\n2\n3\n")) == 3
    with pytest.raises(InputError, match="more than 3 rows"):
        cells_of(b"number\n1\n2\n3\n4\n")
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", b" " * 1_000_001)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        cells_of(file.getvalue())


@settings(derandomize=True, deadline=None)
@given(st.text('number,;\t"\r\n1 ', max_size=30))
def test_any_text_gives_rows_or_a_clear_error(text):
    try:
        assert all("number" in cells for cells in cells_of(b"number,name\n" + text.encode()))
    except InputError as error:
        assert "line" in str(error)


def test_numbers():
    assert [parse_number(text) for text in ("1.5", "1,5", "\N{MINUS SIGN}2")] == [1.5, 1.5, -2]
    with pytest.raises(ValueError, match="finite"):
        parse_number("nan")


@settings(derandomize=True, deadline=None)
@given(st.dates(date(2000, 1, 2), date(2060, 1, 1)))
def test_every_spelling_of_a_date_gives_that_date(day):
    for form in ("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d 06:30", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"):
        assert parse_date(day.strftime(form), None) == day
    assert parse_date(str(datetime.combine(day, datetime.min.time())), None) == day
    assert parse_date(str((day - date(1900, 3, 1)).days + 61), None) == day
    assert parse_date(day.strftime("%m/%d/%y"), "month_first") == day
    assert parse_date(day.strftime("%d/%m/%Y"), "day_first") == day


def test_the_order_of_day_and_month_comes_from_the_file_and_is_never_guessed():
    assert date_order(["01/02/24", "13/02/24"]) == "day_first"
    assert date_order(["01/02/24", "02/13/24", "00000000"]) == "month_first"
    assert date_order(["13/02/24", "02/13/24"]) is None
    assert parse_date("00000000", None) is None
    with pytest.raises(ValueError, match="day first or month first"):
        parse_date("01/02/24", None)
    with pytest.raises(ValueError, match="not a date"):
        parse_date("13/02/24", "month_first")


@pytest.mark.parametrize(
    "text",
    [
        *("1900-01-01", "30/12/1899", "12/30/1899 00:00", "9999-12-31", "31.12.2099", "01/01/00"),
        *("30/12/99", "0001-01-01", "1753-01-01", "1970-01-01", "00/01/1900", "00:00:00", "N/A"),
        *("1904-01-01 00:00:00", "NULL", "  /  /  ", "0", "2958465", "01-Jan-1900", "?"),
    ],
)
def test_a_placeholder_is_no_date(text):
    assert parse_date(text, None) is None


@settings(derandomize=True, deadline=None)
@given(st.text("=+-@; a", min_size=1, max_size=8).map(str.strip))
def test_text_that_was_guarded_for_export_reads_back_as_it_was(name):
    assert cells_of(f'number,name\n1,"{as_text(name)}"'.encode())[0]["name"] == name


def test_a_row_of_values_is_never_taken_for_the_header():
    with pytest.raises(tables.MissingColumnError) as raised:
        cells_of(b"Hill Farm\nKoe;Soort;Naam\n7;Number;Name\n8;;Name")
    assert raised.value.top[0].texts == ["Koe", "Soort", "Naam"]
