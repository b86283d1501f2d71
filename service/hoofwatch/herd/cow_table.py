"""Reads any list that has a cow's number on each row, such as a herd list or a score sheet.

Herd programs print reports, so the rows may lie among group headings, totals and page numbers, and
the first column may only count them. To read another kind of list, give its other columns:

    table = read_cow_table(data, name, {"date": ("date", "trimmed on")}, required=["date"])
    for row in table.rows:
        number, day = parse_cow_number(row["number"]), parse_date(row["date"], order)
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from hoofwatch.herd.animals import MAX_TEXT, looks_like_tag
from hoofwatch.herd.status_words import meaning_of
from hoofwatch.spreadsheet.headings import Chosen, Columns, Headings, plain
from hoofwatch.spreadsheet.tables import Header, Row, Table, checked, find_rows

EAR_TAG = ("ear tag", "ear tag number", "ear tag no", "tag number", "tag no", "tag id", "tag")
NUMBER_HEADINGS = (  # the surest first; an ear tag may be printed or electronic
    *("number", "cow number", "cow no", "cow nr", "cow num", "animal number", "animal no"),
    *("animal nr", "line number", "line no", "management number", "management no"),
    *("management tag", "farm number", "farm id animal", "farm animal id", "work number"),
    *("freeze brand", "brand", "Stallnummer", "Kuhnummer", "Tiernummer", "koenummer"),
    *("diernummer", "werknummer", "cow id", "animal id", "id", "cow", "animal", "no", "nr"),
    *("visual id", "vid", "visual tag", "cow tag", "animal tag", *EAR_TAG),
)

Suits = Callable[[str, str, Sequence[str]], bool]
"""Whether a column is a field, given the field, the column's heading and its cells' texts."""

_MAY_COUNT_ROWS = ("no", "nr", "id", "number", "lineno", "linenumber")
_MOSTLY_COUNTS_ROWS = ("no", "nr", "id")
_OWN_ID = re.compile(r"[0-9a-f]{20}")

_TOTAL = re.compile(
    r"\b(sub-?)?totals?\b|^\W*(averages?|avg|gesamt\w*|summe|mittelwert|totaal|gemiddeld\w*)\b"
    r"|\b(page|seite|pagina)\W*\d|^\W*(printed|exported|generated|end of)\b",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    r"\W*(sum|mean|ave|median|(min|max)(imum)?|count|std\W*dev|sd)\b.*|.*\b(averages?|avg|mean)\W*"
    r"|\W*\d+ (\w+ )?(cows?|animals?|head|records?|rows?|heifers?)\b.*|.*[a-z]\s*[:=]\s*\d+",
    re.IGNORECASE,
)
GROUP_HEADING = re.compile(
    r"\W*(?:group|pen|lot|string|mob|gruppe|groep)\b\W*(\w.*?)\W*", re.IGNORECASE
)
_WORDS = re.compile(r"^\D*$|=|[^\W\d]{3}[\s:#]|\d\s+[^\W\d]{3}|\d[-/.]\d\d?[-/.]\d|\d:\d\d")
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]00?$")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.'\u2019\s])\d{3}(\1\d{3})*")


@dataclass(frozen=True)
class CowTable(Table):
    sections: list[str]  # for each row, the group heading above it, or else its sheet's title
    skipped: list[Row]  # those that are about no cow


def read_cow_table(
    data: bytes,
    name: str,
    columns: Columns,
    required: Collection[str] = (),
    chosen: Chosen | None = None,
    several: Collection[str] = (),
    suits: Suits = lambda *_: True,
) -> CowTable:
    """Each row has a `number` beside its `columns`.

    A field in `several` takes every column that suits it. A `chosen` column always suits.
    """
    headings = Headings({"number": NUMBER_HEADINGS, **columns}, chosen)
    found = find_rows(data, name, headings, ["number", *required])
    for header, rows in _by_header(found.rows).items():
        if header.headings:
            header.places = {"number": [_number_place(header, rows, headings)]}
    table = _without_captions(found)
    for header, rows in _by_header(table.rows).items():
        _choose_places(header, rows, headings, several, suits)
    _restore_numbers(table.rows)
    checked(table, name)
    return table


def as_typed(number: str) -> str:
    """A cow's number without what a spreadsheet adds to any number: 412.0 and 1,203."""
    whole = _ZERO_DECIMALS.sub("", number) if re.fullmatch(r"[\d.,]+", number) else number
    grouped = _THOUSANDS.fullmatch(whole)
    return whole.replace(",", "") if grouped and grouped[1] == "," else whole


def _by_header(rows: Sequence[Row]) -> dict[Header, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.header].append(row)
    return groups


def _number_place(header: Header, rows: Sequence[Row], headings: Headings) -> int:
    """The best-headed column, unless it is empty, holds electronic tags or only counts the rows."""
    places = header.candidates["number"]
    names = {place: plain(header.headings[place]) for place in places}
    if len(places) == 1 or names[places[0]] in headings.chosen:
        return places[0]
    cells = {place: [row.at(place) for row in rows if row.at(place)] for place in places}
    usable = [at for at in places if cells[at] and not looks_like_tag(cells[at][0])]
    first, *others = usable or places
    if names[first] in _MAY_COUNT_ROWS and _counts_rows(cells[first]):
        for other in others:  # a small herd's own numbers may run 1, 2, 3 beside long official ones
            if cells[other] and (len(cells[other][0]) <= 6 or names[first] in _MOSTLY_COUNTS_ROWS):
                return other
    return first


def _counts_rows(cells: Sequence[str]) -> bool:
    """From 0 or 1, though the count may start again in each group, or have been sorted."""
    texts = (as_typed(cell).rstrip(".") for cell in cells)
    counts = [int(text) for text in texts if re.fullmatch(r"0|[1-9]\d{0,5}", text)]
    return bool(counts) and any(
        run[0] <= 1 and all(after in (before + 1, 1) for before, after in pairwise(run))
        for run in (counts, sorted(counts))
    )


def _choose_places(
    header: Header, rows: Sequence[Row], headings: Headings, several: Collection[str], suits: Suits
) -> None:
    taken = set(header.places["number"])
    for field, places in header.candidates.items():
        for place in places:
            heading = header.headings[place]
            if place in taken or (field in header.places and field not in several):
                continue
            if plain(heading) in headings.chosen or suits(
                field, heading, [row.at(place) for row in rows]
            ):
                header.places.setdefault(field, []).append(place)
                taken.add(place)


def _without_captions(found: Table) -> CowTable:
    """Where most numbers are figures, words alone on a row are a heading and not a cow's name."""
    numbered = [row for row in found.rows if row["number"]]
    fuller = [row for row in numbered if sum(map(bool, row.texts)) > 1] or numbered
    are_figures = 3 * sum(not _WORDS.search(row["number"]) for row in fuller) >= len(fuller)
    table = CowTable([], [], [], [])
    sheet, section, titles = None, "", set[str]()
    for row in found.rows:
        if row.sheet != sheet:
            sheet, section, titles = row.sheet, row.sheet, set()
        kind, text = _kind_of(row, are_figures), " ".join(filter(None, row.texts))
        if kind == "cow":
            table.rows.append(row)
            table.sections.append(section)
            continue
        table.skipped.append(row)
        if not row.header.headings and not (meaning_of(text) or GROUP_HEADING.fullmatch(text)):
            titles.add(text)  # which may come again at the top of each page
        elif kind == "heading" and text not in titles:
            section = text
    table.headers.extend(_by_header(table.rows))
    return table


def _kind_of(row: Row, are_figures: bool) -> Literal["cow", "heading", "other"]:
    number, filled = row["number"], [text[:MAX_TEXT] for text in row.texts if text]
    label = number[:MAX_TEXT] if plain(number) else filled[0]
    if _TOTAL.search(label) or _TOTAL.match(filled[0]) or not any(map(plain, filled)):
        return "other"
    if plain(number) and not _WORDS.search(label):
        return "cow"
    if GROUP_HEADING.fullmatch(label):
        return "heading"
    is_nameless = not number and any(map(_OWN_ID.fullmatch, filled))  # in our own export
    if is_nameless or (are_figures and _STATISTIC.fullmatch(label)):
        return "other"
    if not row.header.headings:
        return "heading"
    if number and len(filled) == 1 and meaning_of(label):
        return "heading"
    if len(row.header.headings) == 1:  # where every row is alone, one word may be a cow's name
        return "heading" if are_figures and not label.isalpha() else "cow"
    alone = len(filled) == 1 or _STATISTIC.fullmatch(filled[-1]) or filled[0].endswith(":")
    is_words = (number or row.texts[0]) and _WORDS.search(label)
    return "heading" if alone and are_figures and is_words else "cow"


def _restore_numbers(rows: Sequence[Row]) -> None:
    """1.203 or 1 203 may be how the farm writes a number, unless plain ones stop short of 1000."""
    numbers = [as_typed(row["number"]) for row in rows]
    whole = [number for number in numbers if number.isdecimal()]
    are_grouped = bool(whole) and max(map(len, whole)) <= 3
    for row, number in zip(rows, numbers, strict=True):
        if number:
            is_grouped = are_grouped and _THOUSANDS.fullmatch(number)
            row.texts[row.header.places["number"][0]] = plain(number) if is_grouped else number
