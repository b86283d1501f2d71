"""Each limit, against a real server whose memory is capped below the size of what it is sent."""

import http.client
import json
import shutil
from contextlib import suppress

import pytest

from tests.support.needs import missing
from tests.support.served import Served

MEGABYTE = 10**6
MEMORY_CAP = 1000 * MEGABYTE
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=x"}
FILE_HEAD = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    if not shutil.which("prlimit"):
        missing("prlimit is not installed")
    data_dir, capped = (
        tmp_path_factory.mktemp("limits") / "data",
        ["prlimit", f"--data={MEMORY_CAP}"],
    )
    with Served(data_dir, capped, roles="api", max_upload_mb=60, min_free_gb=0) as served:
        yield served
        assert served.client.get("/healthz").status_code == 200
        assert "Traceback" not in served.log


def begin(served, path, headers):
    connection = http.client.HTTPConnection("127.0.0.1", served.port, timeout=60)
    connection.putrequest("POST", path)
    for name, value in ({"Authorization": f"Bearer {served.key}"} | headers).items():
        connection.putheader(name, value)
    connection.endheaders()
    return connection


def answer(connection):
    with connection.getresponse() as reply:
        assert reply.headers["content-type"] == "application/problem+json"
        return reply.status, json.load(reply)["detail"]


LIMITS = [("/v1/webhooks", JSON, 1), ("/v1/cows/import", FORM, 50), ("/v1/recordings", FORM, 60)]


@pytest.mark.parametrize(("path", "kind", "limit_mb"), LIMITS)
def test_a_declared_size_is_refused_before_any_of_the_body(served, path, kind, limit_mb):
    connection = begin(served, path, kind | {"Content-Length": 2 * MEMORY_CAP})
    assert answer(connection) == (413, f"The body is larger than {limit_mb} MB.")


@pytest.mark.parametrize(("path", "kind", "limit_mb"), LIMITS)
def test_an_endless_body_is_refused_at_the_limit(served, path, kind, limit_mb):
    connection = begin(served, path, kind | {"Transfer-Encoding": "chunked"})
    with suppress(ConnectionError):
        for chunk in [FILE_HEAD, *[b"a" * MEGABYTE] * limit_mb]:
            connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk))
    assert answer(connection) == (413, f"The body is larger than {limit_mb} MB.")
    connection.close()


def test_an_upload_without_a_key_is_refused_before_any_of_the_body(served):
    headers = FORM | {"Content-Length": MEGABYTE, "Authorization": ""}
    assert answer(begin(served, "/v1/recordings", headers))[0] == 401


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[" * 17 + "]" * 17, "nests more than 16"),
        ("[" * 400_000 + "]" * 400_000, "recursion limit"),
        ('{"name": "a\\u0000"}', "NUL"),
        ('{"name": "\\ud800"}', "hex escape"),
        ('{"name": NaN}', "expected value"),
        ("9" * 900_000, "out of range"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_no_user_writes_is_refused(served, body, cause):
    reply = served.client.post("/v1/keys", content=body, headers=JSON)
    assert reply.status_code == 400
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize("path", ["/v1/webhooks/a%00", "/v1/cows?number=%00"])
def test_a_nul_in_the_address_is_refused(served, path):
    assert served.client.get(path).status_code == 400


def test_a_page_is_at_most_a_thousand_rows(served):
    statuses = [served.client.get(f"/v1/events?limit={n}").status_code for n in (1000, 1001)]
    assert statuses == [200, 422]
