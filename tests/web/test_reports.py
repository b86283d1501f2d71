import csv
import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.api import csv_reply
from hoofwatch.health import exports
from hoofwatch.herd.animals import parse_tag
from tests.support.passes import LAME, SOUND
from tests.web.farm import TURNS_LAME, rows_of

FORMULA = '=HYPERLINK("x","y")'


def test_a_report_counts_the_lame_and_the_unscored(farm, client):
    farm.cow("10", TURNS_LAME)
    farm.cow("9", "0000")
    farm.cow("11")
    farm.cow("12", status="dry")
    farm.walk("11", None)
    issued = farm.post("/v1/reports")
    assert (issued["herd"], issued["scored"], issued["by_score"]) == (3, 2, [1, 0, 1, 0])
    assert (issued["prevalence"], issued["provisional"]) == (0.5, True)
    assert issued["unscored_reasons"] == {"occluded": 1}
    rows = rows_of(client.get(f"/v1/reports/{issued['id']}.csv"))
    scores = [(row["number"], row["mobility_score"]) for row in rows]
    assert scores == [("9", "0"), ("10", "2"), ("11", "")]


def test_an_issued_report_never_changes(farm, client):
    lame, sound = farm.cow("1", TURNS_LAME), farm.cow("2", "0000")
    path = f"/reports/{farm.post('/v1/reports')['id']}"

    def copies():
        paths = path, f"/v1{path}", f"/v1{path}.csv"
        return [client.get(each).text.split("<main")[-1] for each in paths]

    before = copies()
    client.patch(f"/v1/cows/{sound}", json={"number": "22"}).raise_for_status()
    farm.post(f"/v1/cows/{lame}/merge", into=sound)
    farm.cow("3", "3333")
    assert copies() == before
    assert {client.request(way, f"/v1{path}").status_code for way in ("PATCH", "DELETE")} == {405}


def test_a_reports_days_are_the_farms(settings, clock, farm):
    settings.timezone = ZoneInfo("Pacific/Auckland")  # 13 hours ahead in January
    clock.set(datetime(2026, 1, 12, tzinfo=UTC))
    farm.walk("1", SOUND, observed_at=datetime(2026, 1, 9, 10, 59, tzinfo=UTC))
    farm.walk("2", LAME, observed_at=datetime(2026, 1, 9, 11, 1, tzinfo=UTC))
    report = farm.post("/v1/reports", first_day="2026-01-10", last_day="2026-01-10")
    assert (report["scored"], report["lame"], report["passes"]) == (1, 1, 1)
    times = [row["observed_at"] for row in rows_of(farm.client.get("/v1/exports/passes.csv"))]
    assert times == ["2026-01-09T23:59:00+13:00", "2026-01-10T00:01:00+13:00"]


@pytest.mark.parametrize(
    ("first_day", "last_day", "cause"),
    [
        ("2026-01-02", "2026-01-01", "after the last"),
        ("2025-01-01", "2026-01-01", "at most 92 days"),
        ("9999-12-30", "9999-12-31", "after today"),
    ],
)
def test_a_bad_period_is_refused(client, first_day, last_day, cause):
    reply = client.post("/v1/reports", json={"first_day": first_day, "last_day": last_day})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_the_trim_list_has_new_cases_first_and_no_trimmed_cow(farm, client):
    farm.cow("1", "2" * 34)
    farm.cow("2", TURNS_LAME, tag="982000001088420")
    farm.post(f"/v1/cows/{farm.cow('3', TURNS_LAME)}/treatments", finding="sole_ulcer")
    rows = rows_of(client.get("/v1/trim-list.csv"))
    assert [(row["number"], row["state"]) for row in rows] == [("2", "new_case"), ("1", "chronic")]
    assert rows[0]["tag"] == "982 000001088420"
    assert parse_tag(rows[0]["tag"]) == "982000001088420"


def test_a_formula_stays_text_in_every_export(farm, client):
    report = farm.fill(FORMULA)[-1]
    tables = [f"/exports/{name}" for name in ("herd", "passes", "treatments")]
    for path in (report, "/trim-list", *tables):
        cells = {cell for row in rows_of(client.get(f"/v1{path}.csv")) for cell in row.values()}
        assert f"'{FORMULA}" in cells
        assert FORMULA not in cells


@given(st.text(alphabet='=+-@;,"\t\r\n a1', max_size=12), st.sampled_from(",;\t"))
def test_no_list_separator_uncovers_a_formula(text, separator):
    written = io.StringIO()
    csv.writer(written).writerow(["first", csv_reply.as_text(text), "last"])
    lines = csv.reader(io.StringIO(written.getvalue(), newline=""), delimiter=separator)
    assert not [cell for line in lines for cell in line if cell.lstrip().startswith(tuple("=+-@"))]
    assert csv_reply.as_text(text).replace("'", "") == text


def test_an_export_has_each_row_once_across_its_pages(farm, client, monkeypatch):
    monkeypatch.setattr(exports, "ROWS_A_CHUNK", 2)
    at_one_moment = [farm.walk(str(number), SOUND) for number in range(5)]
    rows = rows_of(client.get("/v1/exports/passes.csv"))
    assert [row["pass_id"] for row in rows] == sorted(at_one_moment)
    assert [row["number"] for row in rows_of(client.get("/v1/exports/herd.csv"))] == list("01234")
