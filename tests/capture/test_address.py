import re
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from hoofwatch.capture.address import check_source, kind_of, redact, unredact, url_to_open
from hoofwatch.errors import InputError


@given(
    st.text("@:/?#&=[]$!+ \\'\".aé1", max_size=8),
    st.text("@:/?#&=[]$!+ \\'\".aé1", max_size=8),
    st.sampled_from(["cam.farm", "10.0.0.7:554/live/1", "[::1]:8554/a", "barn/cam?channel=1"]),
)
def test_any_password_is_escaped_for_opening_and_hidden_for_showing(before, after, place):
    password = f"{before}Zq{after}"
    assume(not re.search(r"/.*\?\w+=", password))  # no parser could tell that from a query
    source = f"rtsp://admin:{password}@{place}"
    opened = urlsplit(url_to_open(source))
    assert (opened.username, unquote(opened.password)) == ("admin", password)
    assert url_to_open(source).endswith(f"@{place}")
    assert redact(source) == f"rtsp://admin:***@{place}"
    assert unredact(f"{redact(source)}/2", source) == f"{source}/2"


def test_an_escaped_password_is_not_escaped_twice():
    assert url_to_open("rtsp://a:p%40ss50%@cam/1") == "rtsp://a:p%40ss50%25@cam/1"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("http://cam:81/video.cgi?user=me&pwd=p@ss", "http://cam:81/video.cgi?user=***"),
        ("rtsp://cam/user=me_password=pw_channel=1", "rtsp://cam/user=***_channel=1"),
        ("http://cam/video?password=Pa@ss.word", "http://cam/video?password=***"),
        ("http://cam:81/v?p=Pa@ss.word/x&chn=2", "http://cam:81/v?p=***&chn=2"),
        ("rtsp://me:pw@cam/1?pwd=a@b.c&d=e", "rtsp://me:***@cam/1?pwd=***"),
        ("rtsp://cam/a?channel=2&subtype=0", "rtsp://cam/a?channel=2&subtype=0"),
        ("rtsp://cam/a?stream=12345678", "rtsp://cam/a?stream=***"),
        ("https://chat.example/T01/aB3dE6gH9jK2mN5pQ8sT1vW4", "https://chat.example/T01/***"),
        ("rtsp://me:pw@cam/live?key=p@ss", "rtsp://me:***@cam/live?key=***"),
        ("rtsp://token@cam/live", "rtsp://:***@cam/live"),
        ("/dev/video0", "/dev/video0"),
    ],
)
def test_secrets_elsewhere_in_the_address_are_hidden(source, shown):
    assert redact(source) == shown
    assert unredact(shown, source) == source


@pytest.mark.parametrize(
    ("edited", "meant"),
    [
        ("rtsp://me:***@cam:8554/b?key=***&channel=2", "rtsp://me:pw@cam:8554/b?key=k&channel=2"),
        ("rtsp://you:new@cam/a?key=***", "rtsp://you:new@cam/a?key=k"),
        ("rtsp://me:***@elsewhere/a?key=***", "rtsp://me:***@elsewhere/a?key=***"),
    ],
)
def test_an_edit_keeps_the_hidden_parts_but_not_for_another_host(edited, meant):
    assert unredact(edited, "rtsp://me:pw@cam/a?key=k&channel=1") == meant


def test_each_kind_of_source_is_allowed(tmp_path):
    kinds = {
        "RTSP://cam/1": "rtsp",
        "https://cam/mjpeg": "http",
        "/dev/video2": "usb",
        "/dev/v4l/by-id/usb-Cam_01-video-index0": "usb",
        str(tmp_path / "parlour"): "folder",
    }
    for source, kind in kinds.items():
        check_source(source, [tmp_path])
        assert kind_of(source) == kind


def test_a_source_cannot_name_other_files(tmp_path):
    allowed = tmp_path / "incoming"
    allowed.mkdir()
    (allowed / "link").symlink_to(tmp_path)
    for source in [
        f"{tmp_path}/private.mp4",
        f"file://{tmp_path}/private.mp4",
        f"concat:{allowed}/a.ts",
        f"{allowed}/../private.mp4",
        f"{allowed}/link",
        f"{allowed}-too",
        f"/dev/video0/../..{tmp_path}",
        "private.mp4",
        "rtsp://cam/a\r\nb",
        "rtsp://me:***@cam/live",
    ]:
        with pytest.raises(InputError, match=r"^source: "):
            check_source(source, [allowed])
