import threading

import pytest
import serial
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.capture import tags
from hoofwatch.herd.tag_lines import read_line

TAG = "982000001088420"
FORMS = [
    *("LA 982 000001088420", "LA 00000 0 982 000001088420", "\x02A982_000001088420"),
    *("#982,000001088420", "982000001088420", "982.000001088420", "0982 000001088420"),
    *("A0000000982000001088420", "1000000982000001088420", "LA982000001088420"),
    *("1000000982000001088420250301060230", "LA 8000F58000109BA4", "8000f58000109ba4"),
    *("LA 3D6 0000109BA4", "3D6.0000109BA4", "3D60000109BA4", "LA 982 1088420"),
    *('"982 000001088420"', "EID:982000001088420", "982-000001088420", "0982000001088420"),
]
BESIDE = [
    *("{}", "{},06:15:30", "{} 06:02:11", "{},1", "{},2025-03-01,06:02:30", "{};652.5;kg"),
    *("{}\t01/03/2025 6:02", "17,{}", "2025-03-01T06:02:30Z {}", "06:02:30.125 {} -54dBm"),
    *("ANT1|{}|OK", "{} 250301060230", "{},0412", "01.03.25;06:02;{}"),
]


@pytest.mark.parametrize("form", FORMS)
def test_a_tag_is_read_in_each_form_whatever_stands_beside_it(form):
    lines = [beside.format(form) for beside in BESIDE]
    assert [line for line in lines if read_line(line.encode()).tag != TAG] == []


@pytest.mark.parametrize(
    ("line", "tag"),
    [
        (b"982 000001000007,06:15:30", "982000001000007"),
        (b"982123456789012,1", "982123456789012"),
        (b"LA USA 003001000004", "840003001000004"),
        (b"DEU000912345678", "276000912345678"),
        (b"LA 3D6 00000F4245", "982000001000005"),
        (b"384.0012345678", "900000305419896"),
        (b"LA 982 1000006", "982000001000006"),
        (b"840 3001000004", "840003001000004"),
        (b"040 000001234567", "040000001234567"),
        (b"982 000 001 088 420", TAG),
        (b"982 0000 0108 8420", TAG),
        (b"8000F58000109BA4 982000001088420", TAG),
    ],
)
def test_other_countries_and_spellings(line, tag):
    assert read_line(line).tag == tag


@pytest.mark.parametrize(
    "line",
    [
        *(b"0000F58000109BA4", b"82 000001088420", b"LA 982 0000010", b"LA 982 00001088420"),
        *(b"98200000108842,1", b"9821234567890121", b"000001088420 061530", b"276 161530"),
        *(b"982000001088420 982000001088421", b"000 000000000000", b"982 999999999999"),
        *(b"LA XYZ 003001000004", b"\xff\xfeRFID READER V1.2", b"2025-03-01 06:02:30 1"),
        *(
            b"250 1740808950",
            b"LA 982 123456 789012",
            b"LA 276 1234567890",
            b"x" * 184 + b" 982000001088420",
        ),
    ],
)
def test_no_tag_is_invented(line):
    assert (read_line(line).tag, read_line(line).understood) == (None, False)


@pytest.mark.parametrize("line", [b"LR 0006 0000000018514348", b"R 0982 000001088420,06:02:30"])
def test_an_industrial_tag_is_understood_and_is_no_animal(line):
    assert (read_line(line).tag, read_line(line).understood) == (None, True)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 999), st.integers(1, 2**38 - 1), st.sampled_from(BESIDE), st.integers(0, 40))
def test_a_line_gives_its_own_tag_and_a_part_of_it_gives_no_other(country, animal, beside, cut):
    tag = f"{country:03}{animal:012}"
    for form in (f"LA {country:03} {animal:012}", f"{1 << 63 | country << 38 | animal:016X}"):
        line = beside.format(form).encode()
        assert read_line(line).tag == tag
    assert read_line(f"LA {tag[:3]} {tag[3:]}".encode()[:cut], ended=False).tag in (None, tag)


def test_a_line_may_end_in_any_way_or_not_at_all(monkeypatch):
    monkeypatch.setattr(tags, "WHOLE_AFTER_S", 0)
    with serial.serial_for_url("loop://", timeout=0.01) as port:
        port.write(b"\x02\r\n\x02982000000000001\x03982000000000002\r982000000000003\nLA 982 4")
        port.write(b"\r\n982000000000005")
        lines = tags.read_lines(port, threading.Event())
        assert [int(next(lines).tag[3:]) for _ in range(5)] == [1, 2, 3, 4, 5]
