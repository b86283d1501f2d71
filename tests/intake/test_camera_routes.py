import pytest

from hoofwatch.store.cameras import find_camera
from tests.support.boxes import items
from tests.support.service import headers_for, sqlite_only

SOURCE = "rtsp://farm:s3cr@t@127.0.0.1:9/lane"
LANE = [[0, 0.3], [1, 0.3], [1, 1]]


def add(client, **fields):
    return client.post("/v1/cameras", json={"name": "Exit", "source": SOURCE} | fields)


def test_a_camera_is_added_changed_and_removed(client):
    camera = add(client).json()
    path = f"/v1/cameras/{camera['id']}"
    assert (camera["state"], camera["source"]) == ("connecting", "rtsp://farm:***@127.0.0.1:9/lane")
    assert items(client, "cameras") == [camera] and items(client, "cameras", state="online") == []
    assert client.patch(path, json={"lane": LANE}).json()["lane"] == LANE
    assert client.patch(path, json={"name": "Race"}).json() == camera | {
        "name": "Race",
        "lane": LANE,
    }
    assert client.patch(path, json={"lane": None}).json()["lane"] is None
    assert client.get(f"{path}/preview").status_code == 404
    assert client.get(f"{path}/view-check").json()["verdict"] == "unknown"
    assert client.delete(path).status_code == 204
    assert client.get(path).status_code == 404
    assert add(client, name="Race").json()["id"] != camera["id"]


def test_sending_back_the_hidden_source_keeps_the_password(service, client):
    camera = add(client).json()
    client.patch(f"/v1/cameras/{camera['id']}", json={"source": camera["source"]})
    with service.database.read() as session:
        assert find_camera(session, "Exit").source == SOURCE
    path = f"/v1/cameras/{camera['id']}"
    assert client.patch(path, json={"source": camera["source"].replace(".1", ".2")}).is_error
    client.patch(path, json={"source": camera["source"].replace("lane", "race")})
    with service.database.read() as session:
        assert find_camera(session, "Exit").source == SOURCE.replace("lane", "race")


def test_names_and_sources_are_unique(client):
    add(client)
    assert add(client, source="/dev/video0").status_code == 409
    assert "count twice" in add(client, name="Other").json()["detail"]
    assert len(items(client, "cameras")) == 1


@sqlite_only
@pytest.mark.parametrize(
    "fields",
    [
        {"source": "/etc/hostname"},
        {"source": "ftp://farm:s3cr@t@127.0.0.1/lane"},
        {"source": SOURCE + "x" * 1000},
        {"lane": [[0, 0], [1, 1]]},
        {"lane": [[0, 0], [1, 1], [0.5, 0.5]]},
        {"lane": [[0, 0], [1, 0.2], [1, 0], [0, 1]]},
        {"lane": [[0, 0], [640, 0], [640, 360]]},
    ],
)
def test_a_refusal_never_quotes_the_source(client, fields):
    reply = add(client, **fields)
    assert reply.status_code == 422 and "s3cr" not in reply.text


@sqlite_only
def test_only_an_admin_changes_cameras(service, client):
    path = f"/v1/cameras/{add(client).json()['id']}"
    treater = headers_for(service, "treat")
    assert client.get(path, headers=treater).status_code == 200
    assert client.patch(path, json={}, headers=treater).status_code == 403
    assert client.delete(path, headers=treater).status_code == 403


@sqlite_only
def test_media_needs_a_key_and_stays_in_its_folder(service, client):
    path = f"/v1/media/{service.media.write('clips/ab/abc.mp4', b'0123456789')}"
    part = client.get(path, headers={"Range": "bytes=2-4"})
    assert (part.status_code, part.content, part.headers["content-type"]) == (
        206,
        b"234",
        "video/mp4",
    )
    assert client.get(path, headers={"Authorization": ""}).status_code == 401
    for name in ("%2e%2e/hoofwatch.db", "clips/%2e%2e/%2e%2e/hoofwatch.db", "clips", "x" * 5000):
        assert client.get(f"/v1/media/{name}").status_code == 404
