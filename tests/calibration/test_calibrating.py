from dataclasses import replace

import pytest

from hoofwatch.calibration import activating, calibrating
from hoofwatch.gait.calibration import Calibration
from tests.support.passes import BY_SCORE, VIEW, Lane, event_names, events, health_of
from tests.support.service import headers_for, sqlite_only

TRUTH = dict(enumerate("000000001111222"))
HARSH = Calibration(offsets=(4, 4, 4))  # a camera that makes every cow look worse


def seen(score):
    return HARSH.apply(BY_SCORE[int(score)])


def milk(lane, days_ago=0.0):
    return [lane.walk(str(cow), seen(score), days_ago) for cow, score in TRUTH.items()]


def send_sheet(client, text, **form):
    return client.post("/v1/vet-scores/import", files={"file": ("vet.csv", text)}, data=form)


def vet_visits(client, lane):
    rows = "".join(f"{cow},{score}\n" for cow, score in TRUTH.items())
    return send_sheet(client, "Cow,Mobility\n" + rows, scored_on=str(lane.now.date()))


@pytest.fixture
def lane(service):
    lane = Lane(service)
    lane.url = f"/v1/cameras/{lane.camera_id}/calibrations"
    for days_ago in (1.5, 1, 0.5):
        milk(lane, days_ago)
    return lane


def test_a_calibration_is_previewed_then_corrects_the_list_and_sends_nothing_itself(lane, client):
    assert client.get("/v1/prevalence").json()["lame"] == 7
    assert vet_visits(client, lane).json() == {"added": 15, "changed": 0, "unchanged": 0}
    proposal = client.post(lane.url).json()
    preview = proposal["preview"]
    assert (proposal["version"], proposal["active"], preview["cows"]) == (1, False, 15)
    assert (preview["before"]["specificity"], preview["after"]["specificity"]) == (8 / 12, 1)
    assert (preview["effect"]["cases_before"], preview["effect"]["cases_after"]) == (7, 3)
    assert client.get("/v1/prevalence").json()["lame"] == 7

    sent = events(client, "")
    assert client.post(f"{lane.url}/1/activate").json()["active"]
    assert (events(client, ""), client.get("/v1/prevalence").json()["lame"]) == (sent, 3)
    assert not health_of(client, "8")["provisional"]

    milk(lane)
    assert event_names(client) == ["detected"] * 7 + ["retracted"] * 4
    latest = client.get("/v1/passes?number=8").json()["items"][0]
    assert (latest["calibration_version"], latest["mobility_score"]) == (1, 1)

    client.post(f"{lane.url}/deactivate").raise_for_status()
    assert health_of(client, "8")["provisional"]
    assert client.get("/v1/prevalence").json()["lame"] == 7
    assert [each["active"] for each in client.get(lane.url).json()["items"]] == [True, False]


@sqlite_only
def test_a_moved_camera_needs_scores_of_its_new_view(lane, client, clock):
    vet_visits(client, lane)
    client.post(lane.url).raise_for_status()
    clock.advance(days=3)
    lane.now, lane.view = clock(), replace(VIEW, ground_height=0.5)
    passes = milk(lane)
    assert "before the camera was moved" in client.post(f"{lane.url}/1/activate").json()["detail"]
    assert "there are 0" in client.post(lane.url).json()["detail"]

    for pass_id, score in zip(passes, TRUTH.values(), strict=True):
        client.post("/v1/vet-scores", json={"pass_id": pass_id, "mobility_score": int(score)})
    client.post(lane.url).raise_for_status()
    client.post(f"{lane.url}/2/activate").raise_for_status()
    assert client.get("/v1/alerts?type=system&state=open").json()["items"] == []
    versions = [p["calibration_version"] for p in client.get("/v1/passes?number=8").json()["items"]]
    assert versions == [2, None, None, None]


@sqlite_only
def test_an_activation_cut_short_is_finished_later(lane, service, client, monkeypatch):
    def versions():
        return {each["calibration_version"] for each in client.get("/v1/passes").json()["items"]}

    vet_visits(client, lane)
    client.post(lane.url).raise_for_status()
    monkeypatch.setattr(activating, "PASSES_A_TURN", 20)
    monkeypatch.setattr(calibrating, "finish_rescoring", lambda *_: None)
    client.post(f"{lane.url}/1/activate").raise_for_status()
    assert versions() == {1, None}
    activating.finish_rescoring(service)
    assert (versions(), health_of(client, "8")["provisional"]) == ({1}, False)


@sqlite_only
def test_another_models_scores_are_provisional_again(lane, client):
    vet_visits(client, lane)
    client.post(lane.url)
    client.post(f"{lane.url}/1/activate")
    lane.model_version = "two"
    assert client.get(f"/v1/passes/{lane.walk('8', seen(1))}").json()["provisional"]


def test_a_sheet_is_stored_once_and_whole_or_not_at_all(lane, client):
    today = str(lane.now.date())
    faulty = "cow,mobility,date\n1,0,\n99,1,\n2,1,2080-03-04\n1,2,\n"
    detail = send_sheet(client, faulty, scored_on=today).json()["detail"]
    assert (
        "line 3: no cow in the herd has the number '99'; line 4: 2080-03-04 is in the future"
        in detail
    )
    assert "line 5: line 2 gives cow 1 another score" in detail
    assert client.get("/v1/vet-scores").json()["items"] == []

    vet_visits(client, lane)
    again = send_sheet(client, "cow,mobility\n0,0\n1,3\n", scored_on=today)
    assert again.json() == {"added": 0, "changed": 1, "unchanged": 1}
    assert [s["mobility_score"] for s in client.get("/v1/vet-scores?number=1").json()["items"]] == [
        3
    ]


def test_single_scores_replace_their_like_and_can_be_deleted(lane, client):
    pass_id = lane.walk("3", seen(0))
    for score in (1, 2):
        client.post("/v1/vet-scores", json={"pass_id": pass_id, "mobility_score": score})
        last = client.post("/v1/vet-scores", json={"number": "3", "mobility_score": score}).json()
    assert [s["mobility_score"] for s in client.get("/v1/vet-scores?number=3").json()["items"]] == [
        2,
        2,
    ]
    client.delete(f"/v1/vet-scores/{last['id']}").raise_for_status()
    assert [s["pass_id"] for s in client.get("/v1/vet-scores").json()["items"]] == [pass_id]

    assert client.post("/v1/vet-scores", json={"mobility_score": 1}).status_code == 422
    assert (
        client.post("/v1/vet-scores", json={"number": "x", "mobility_score": 1}).status_code == 404
    )


@sqlite_only
def test_only_an_admin_changes_a_calibration(service, client):
    url = f"/v1/cameras/{Lane(service).camera_id}/calibrations"
    treater = headers_for(service, "treat")
    for path in (url, f"{url}/1/activate", f"{url}/deactivate", "/v1/holds/any/release"):
        assert client.post(path, headers=treater).status_code == 403
    assert "not scored a pass yet" in client.post(url).json()["detail"]
    assert client.post(f"{url}/1/activate").status_code == 404
