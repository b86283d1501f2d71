import socket

import pytest

from hoofwatch.capture import onvif
from hoofwatch.capture.onvif import find_streams
from hoofwatch.errors import InputError
from tests.support.onvif import PASSWORD, onvif_camera


def test_the_streams_are_offered_largest_first_at_the_address_that_was_asked():
    with onvif_camera() as host:
        main, sub = find_streams(f"http://{host}/", "admin", PASSWORD)
        with pytest.raises(InputError, match="password: the camera refused it"):
            find_streams(host, "admin", "wrong")
    assert main.source == "rtsp://admin:p%40ss%2Fword@127.0.0.1:9/live?channel=1&subtype=0"
    assert (main.name, main.width, main.height, main.fps, sub.width) == (
        "Main",
        1920,
        1080,
        25,
        640,
    )


@pytest.mark.parametrize(
    ("status", "cause"), [(200, "ONVIF camera"), (404, "ONVIF camera"), (401, "refused it")]
)
def test_another_kind_of_server_is_told_from_a_wrong_password(receiver, status, cause):
    receiver.status = status
    with pytest.raises(InputError, match=cause):
        find_streams(f"127.0.0.1:{receiver.server_port}", "admin", PASSWORD)


def test_a_port_that_is_silent_or_closed(monkeypatch):
    monkeypatch.setattr(onvif, "TIMEOUT_S", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="nothing answered"):
            find_streams(host, "admin", "")
    with pytest.raises(InputError, match="nothing answered"):
        find_streams(host, "admin", "")
    with pytest.raises(InputError, match="such as"):
        find_streams("127.0.0.1:port", "admin", "")
