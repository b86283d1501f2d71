import stat

import pytest
from fastapi import Request, Response
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from hoofwatch.api import auth
from hoofwatch.api.app import create_app
from hoofwatch.api.throttle import MAX_WRONG_KEYS, WINDOW_S, Throttle
from hoofwatch.cli.main import build_app
from hoofwatch.upkeep.startup import KEY_FILE, prepare
from tests.support.served import hoofwatch
from tests.support.service import ADMIN_KEY, bearer, headers_for, sqlite_only


@pytest.fixture
def browser(service):
    app = create_app(service)

    @app.post("/enter")
    def enter(request: Request, response: Response, key: str) -> bool:
        return auth.log_in(request, response, key) is not None

    return TestClient(app)


def test_a_key_works_until_it_is_revoked(client, browser):
    made = client.post("/v1/keys", json={"name": "Trimmer", "scope": "treat"}).json()
    assert browser.post("/enter", params={"key": made["key"]}).json()
    assert browser.get("/v1/events").status_code == 200
    assert client.get("/v1/events", headers=bearer(made["key"])).status_code == 200
    assert made["key"] not in client.get("/v1/keys").text
    assert client.delete(f"/v1/keys/{made['id']}").status_code == 204
    assert browser.get("/v1/events").status_code == 401
    assert client.get("/v1/events", headers=bearer(made["key"])).status_code == 401


@sqlite_only
def test_no_route_is_open_and_a_read_key_changes_nothing(service, client):
    reader, treater = headers_for(service, "read"), headers_for(service, "treat")
    stranger = TestClient(client.app)
    opened, changed_by_reader = set(), set()
    for template, operations in client.app.openapi()["paths"].items():
        path = template.replace("{", "").replace("}", "")
        for method in operations:
            if stranger.request(method, path).status_code != 401:
                opened.add(template)
            if method != "get" and client.request(method, path, headers=reader).status_code != 403:
                changed_by_reader.add(template)
    assert opened == {"/healthz", "/livez"}
    assert changed_by_reader <= {"/v1/identify"}  # a POST that stores nothing
    for path in ("/v1/keys", "/v1/webhooks", "/v1/cameras"):
        assert client.post(path, headers=treater).status_code == 403


@sqlite_only
def test_neither_keys_nor_cookies_are_stored(service, client, browser):
    key = client.post("/v1/keys", json={"name": "Gate"}).json()["key"]
    cookie = browser.post("/enter", params={"key": key}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    files = list(service.settings.data_dir.glob("hoofwatch.db*"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    stored = b"".join(path.read_bytes() for path in files)
    assert b"Gate" in stored
    for secret in (key, ADMIN_KEY, browser.cookies[auth.COOKIE]):
        assert secret.encode() not in stored


@sqlite_only
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": "http://testserver"}, 201),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Origin": "http://testserver"}, 403),
        ({"Origin": "http://testserver:81"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_the_cookie_serves_only_the_services_own_pages(browser, headers, status):
    browser.post("/enter", params={"key": ADMIN_KEY})
    assert browser.post("/v1/keys", json={"name": "x"}, headers=headers).status_code == status


@sqlite_only
def test_a_log_in_expires(browser, clock):
    browser.post("/enter", params={"key": ADMIN_KEY})
    clock.advance(days=91)
    assert browser.get("/v1/events").status_code == 401


@sqlite_only
def test_guessing_is_stopped_but_a_key_in_use_goes_on(service, client):
    assert client.get("/v1/events").status_code == 200
    guesses = [client.get("/v1/events", headers=bearer(f"guess{n}")) for n in range(12)]
    assert [reply.status_code for reply in guesses] == [401] * MAX_WRONG_KEYS + [429] * 2
    assert client.get("/v1/events", headers=headers_for(service, "read")).status_code == 429
    assert client.get("/v1/events").status_code == 200


def test_the_throttle_forgets_and_ignores_repeats():
    now = 0
    throttle = Throttle(lambda: now)
    for n in range(MAX_WRONG_KEYS):
        throttle.note("script", "revoked", right=False)
        throttle.note("guesser", str(n), right=False)
    assert throttle.admits("script", "new")
    assert not throttle.admits("guesser", "new")
    now += WINDOW_S
    assert throttle.admits("guesser", "new")


def test_without_the_setting_a_private_key_file_is_made_once(service, client):
    service.settings.api_key = None
    key = prepare(service)
    assert stat.S_IMODE((service.settings.data_dir / KEY_FILE).stat().st_mode) == 0o600
    assert prepare(service) == key
    assert client.get("/v1/keys", headers=bearer(key)).status_code == 200
    assert client.get("/v1/keys").status_code == 401


@sqlite_only
def test_the_reset_command_revokes_keys(service, client):
    data_dir = service.settings.data_dir
    old = hoofwatch(data_dir, "keys", "create", "Vet").stdout.strip()
    assert client.get("/v1/events", headers=bearer(old)).status_code == 200
    printed = hoofwatch(data_dir, "keys", "reset")
    new = (data_dir / KEY_FILE).read_text().strip()
    assert new not in printed.stdout + printed.stderr
    assert client.get("/v1/events", headers=bearer(old)).status_code == 401
    assert client.get("/v1/keys", headers=bearer(new)).status_code == 200


@pytest.mark.parametrize("command", ["keys reset", "keys list", "keys create Vet", "backup a.zip"])
def test_a_command_in_the_wrong_folder_makes_no_new_farm(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(build_app(), command)
    assert str(result.exception).startswith(f"no farm can be read at {tmp_path}")
    assert list(tmp_path.iterdir()) == []
