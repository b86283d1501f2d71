from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.capture.address import check_source, kind_of, redact, url_to_open
from hoofwatch.errors import InputError


@given(
    st.text("@:/?#&=[]$!+ \\'\".aé1", max_size=8),
    st.text("@:/?#&=[]$!+ \\'\".aé1", max_size=8),
    st.sampled_from(["cam.farm", "10.0.0.7:554/live/1", "[::1]:8554/a", "barn/cam?channel=1"]),
)
def test_any_password_is_escaped_for_opening_and_hidden_for_showing(before, after, place):
    password = f"{before}Zq{after}"
    source = f"rtsp://admin:{password}@{place}"
    opened = urlsplit(url_to_open(source))
    assert (opened.username, unquote(opened.password)) == ("admin", password)
    assert url_to_open(source).endswith(f"@{place}")
    assert redact(source) == f"rtsp://admin:***@{place}".replace("=1", "=***")


def test_an_escaped_password_is_not_escaped_twice():
    assert url_to_open("rtsp://a:p%40ss50%@cam/1") == "rtsp://a:p%40ss50%25@cam/1"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("http://cam:81/video.cgi?user=me&pwd=p@ss", "http://cam:81/video.cgi?user=***"),
        ("rtsp://cam/user=me_password=pw_channel=1", "rtsp://cam/user=***"),
        ("rtsp://me:pw@cam/live?key=p@ss", "rtsp://me:***@cam/live?key=***"),
        ("rtsp://token@cam/live", "rtsp://:***@cam/live"),
        ("/dev/video0", "/dev/video0"),
    ],
)
def test_secrets_elsewhere_in_the_address_are_hidden(source, shown):
    assert redact(source) == shown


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
