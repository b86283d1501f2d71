from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.capture.dating import Clues, Start, start_of
from hoofwatch.capture.runs import Span, is_next, runs_of

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 1, 2, 12, tzinfo=UTC)
MORNING = datetime(2026, 12, 20, 6, 30, tzinfo=BERLIN)


def start(name, made_at=None, modified_at=NOW):
    return start_of(Clues(name, made_at, modified_at, 60), BERLIN, NOW)


@pytest.mark.parametrize(
    "name",
    [
        "ch01_20261220063000.mp4",
        "192.168.1.64_01_20261220063000000_TIMING.mp4",
        "NVR_ch3_main_20261220063000_20261220070000.dav",
        "RecM02_20261220_063000_063500_6732808_1A2B3C.mp4",
        "exit-20261220-063000-1797744600.mp4",
        "A261220_063000_063500.265",
        "VID_20261220_063000.mp4",
        "2026-12-20_06-30-00.mkv",
        "2026-12-20_06-30-00-000000.ts",
        "2026_12_20_06_30_00.mkv",
        "2026-12-20 06.30.00.mp4",
        "2026-12-20-06h30m00s.ts",
        "Lane 2026-12-20 at 6.30.00 AM.mov",
        "2026-12-20_0630.mp4",
        "2026-12-20_0630-0700.mp4",
        "20261220T063000.mp4",
        "20261220T053000Z.mp4",
        "2026-12-20T00:30:00-05:00.mp4",
        "2026-12-20T11-00-00+0530.mp4",
        "Exit 12-20-2026, 05.30.00 GMT - 12-20-2026, 05.35.00 GMT.mp4",
        "Exit 12-20-2026, 12.30.00 AM GMT-5.mp4",
        "20.12.2026 06.30.00.avi",
        "20122026_063000.avi",
        "2026-12-20/001/dav/06/06.30.00-06.35.00[R][0@0][0].dav",
        "2026/12/20/063000.mp4",
        "20261220/ch01_063000.mp4",
        "2026-12-19/ch01_20261220063000.mp4",
        "cam1-1797744600.mp4",
        "1797744600000.ts",
    ],
)
def test_a_name_gives_the_time_in_the_farms_zone(name):
    assert start(name, "2025-01-01T00:00:00Z") == Start(MORNING, "name")


@pytest.mark.parametrize(
    "name",
    ["IMG_0630.MOV", "ch01_00000000123000000.mp4", "20000101_000512.mp4", "20261340_063000.mp4"],
)
def test_without_a_time_in_its_name_metadata_comes_before_modification(name):
    assert start(name, "2026-12-20T05:30:00.000000Z") == Start(MORNING, "metadata")
    assert start(name, "1970-01-01T00:00:00Z") == Start(NOW - timedelta(minutes=1), "modified")
    assert start(name, None, None) is None


@pytest.mark.parametrize("made_at", ["2026-12-20T06:30:00Z", "2026-12-20T05:31:00Z"])
def test_metadata_in_local_time_or_of_the_end_is_put_right_by_the_files_own_time(made_at):
    assert start("a.mp4", made_at, MORNING + timedelta(seconds=61)).at == MORNING


def test_a_date_that_can_be_read_two_ways_is_not_guessed():
    name, march = "02-03-2026 06.30.00.mp4", datetime(2026, 3, 2, 6, 30, tzinfo=BERLIN)
    assert start(name) is None
    assert start(name, modified_at=march + timedelta(hours=1)).at == march
    assert start("01-02-2027 06.30.00.mp4").at.month == 1  # February has yet to come


def test_the_hour_that_comes_twice_is_settled_by_the_files_own_time():
    for hour in (0, 1):
        began = datetime(2026, 10, 25, hour, 30, tzinfo=UTC)
        assert start("20261025023000.mp4", modified_at=began + timedelta(minutes=1)).at == began


@pytest.mark.parametrize("name", ["2026-12-20.mp4", "2026-12-20_0001.mp4", "20261220/000002.mp4"])
def test_a_date_alone_keeps_a_copy_from_counting_as_today(name):
    assert start(name) == Start(MORNING.replace(hour=12, minute=0), "name")
    assert start(name, modified_at=MORNING + timedelta(minutes=1)) == Start(MORNING, "modified")


@given(st.text("0123456789-_.:/ TZ+GMAP", max_size=40), st.text(max_size=5))
def test_any_name_gives_a_likely_time_or_none(digits, tail):
    found = start(f"2026{digits}{tail}", digits)
    assert found is None or 2009 <= found.at.year <= 2200


@given(st.permutations([Span(10 * n, 10, f"ch{c}_{n}") for c in (1, 2) for n in (0, 1, 2, 6, 7)]))
def test_files_fall_into_runs_by_channel_in_any_order(spans):
    runs = {" ".join(span.name for span in run) for run in runs_of(spans, lambda span: span)}
    assert runs == {"ch1_0 ch1_1 ch1_2", "ch2_0 ch2_1 ch2_2", "ch1_6 ch1_7", "ch2_6 ch2_7"}


def test_the_next_name_in_a_series():
    assert is_next("a/out009.mp4", "a/out010.mp4") and is_next("9.h264", "10.h264")
    assert not is_next("ch1_1.ts", "ch2_2.ts") and not is_next("out1.ts", "out3.ts")
