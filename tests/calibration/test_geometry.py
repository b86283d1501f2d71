from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

from hoofwatch.calibration import tracks
from hoofwatch.calibration.geometry import keep_up
from hoofwatch.cli.commands.export_walks import app as export
from hoofwatch.gait.scorer import Scorer
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.intake.spool import LivePass, Spool
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.pipeline.judging import straightened
from hoofwatch.pipeline.models import Manifest
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.simulation.mount import Mount
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.passes import CameraGeometry, Pass, PassTrack
from hoofwatch.training.walks import load_scored_walks
from tests.support.cameras import HIGH, herd_through, lane_walk
from tests.support.passes import VIEW, Lane
from tests.support.service import sqlite_only

SCORER, MODEL = Scorer.load(), Manifest.load(SHIPPED_MODELS).version
ASKEW = Mount(2, 4, 90, 30, sees_width=False)


def finished(walk, view=VIEW, model=MODEL):
    """As a camera's process sends it, but with a score that shows whether it has been replaced."""
    gait = replace(SCORER.score(lane_walk(2)), traits={"particle_lame_share": 0.5})
    return FinishedPass(0.0, 4.0, "right", gait, (), b"", view, model, walk=walk)


class Parlour(Lane):
    def milk(self, mount, cows, view=VIEW, model=MODEL):
        ids = []
        for walk in (herd_through(mount, 12) * 4)[:cows]:
            self.now += timedelta(seconds=20)
            origin = Origin(new_id(), "Exit lane", self.now, True, self.camera_id)
            ingest(self.service, finished(walk, view, model), origin)
            ids.append(origin.pass_id)
        return ids

    def keep_up(self):
        keep_up(self.service, self.camera_id)


@pytest.fixture
def parlour(service):
    parlour = Parlour(service)
    parlour.now -= timedelta(hours=3)
    return parlour


def count(service, table):
    with service.database.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def shown(client, pass_id):
    return client.get(f"/v1/passes/{pass_id}").json()


def true_arch(cow):
    return pytest.approx(SCORER.score(lane_walk(cow)).traits["back_arch"], abs=0.003)


def test_ten_passes_teach_the_camera_and_are_rescored_and_later_ones_use_it(parlour, client):
    def is_due():
        with parlour.service.database.read() as session:
            return tracks.cameras_with_news(session, {}, parlour.service.clock()) != []

    first, *_ = parlour.milk(HIGH, 9)
    parlour.keep_up()
    assert not is_due() and shown(client, first)["geometry_version"] is None
    parlour.milk(HIGH, 1)
    assert is_due() and shown(client, first)["mobility_score"] == 2
    parlour.keep_up()
    for pass_ in (shown(client, first), shown(client, parlour.milk(HIGH, 1)[0])):
        assert (pass_["geometry_version"], pass_["mobility_score"]) == (1, 0)
        assert (pass_["basis"], pass_["traits"]["particle_lame_share"]) == ("strides", 0.5)
        assert pass_["traits"]["back_arch"] == true_arch(0)
    parlour.keep_up()
    assert count(parlour.service, CameraGeometry) == 1


@sqlite_only
def test_a_moved_camera_relearns_and_carries_on_by_itself(parlour, client):
    before, *_ = parlour.milk(HIGH, 16)
    parlour.keep_up()
    moved = Viewpoint(0.3, 0.6, 8.0)
    after, *_ = parlour.milk(ASKEW, 9, moved)
    parlour.keep_up()
    assert shown(client, after)["held"]
    parlour.milk(ASKEW, 2, moved)
    parlour.keep_up()
    assert client.get("/v1/holds", params={"state": "open"}).json()["items"] == []
    before, after = shown(client, before), shown(client, after)
    assert (before["geometry_version"], after["geometry_version"], after["held"]) == (1, 2, False)
    assert after["traits"]["back_arch"] == true_arch(0)


@sqlite_only
def test_new_models_rescore_recent_passes_once_the_camera_uses_them(parlour, client):
    old, *_ = parlour.milk(HIGH, 3, model="older")
    parlour.keep_up()
    assert shown(client, old)["model_version"] == "older"
    parlour.milk(HIGH, 1)
    parlour.keep_up()
    assert (shown(client, old)["model_version"], shown(client, old)["mobility_score"]) == (MODEL, 0)


def test_tracks_are_capped_but_scored_ones_stay_and_export(parlour, client, monkeypatch, tmp_path):
    service, ids = parlour.service, parlour.milk(HIGH, 10)
    parlour.keep_up()
    for pass_id, score in zip(ids, (0, 1, 2), strict=False):
        client.post(
            "/v1/vet-scores", json={"pass_id": pass_id, "mobility_score": score}
        ).raise_for_status()
    monkeypatch.setattr(tracks, "MOST_TRACKS", 5)
    tracks.prune_tracks(service)
    assert count(service, PassTrack) == 3 + 5
    monkeypatch.setattr(tracks, "RESCORED", timedelta(days=-1))
    tracks.prune_tracks(service)
    assert (count(service, PassTrack), count(service, Pass)) == (3, 10)

    monkeypatch.setattr("hoofwatch.settings.load_settings", lambda: service.settings)
    assert CliRunner().invoke(export, [str(tmp_path / "out")]).exit_code == 0
    walks = sorted(load_scored_walks(tmp_path / "out"), key=lambda each: each.mobility)
    assert [walk.name for walk in walks] == ids[:3]
    for walk in walks:
        stored = shown(client, walk.name)["score_probabilities"]
        assert SCORER.score(walk.walk).probabilities == pytest.approx(stored, abs=0.1)
    assert "File exists" in str(CliRunner().invoke(export, [str(tmp_path / "out")]).exception)


def test_a_walk_survives_the_spool(tmp_path, clock):
    spool, (walk,) = Spool(tmp_path), herd_through(HIGH, 1)
    spool.put(LivePass("pass", "camera", clock(), None, finished(walk)))
    assert spool.read(*spool.waiting()).finished.walk.pack() == walk.pack()


@pytest.mark.parametrize("cows", [4, 12])
def test_a_files_passes_are_all_scored_through_its_camera_even_if_it_breaks_off(cows):
    def passes():
        yield from map(finished, herd_through(HIGH, cows))
        raise OSError("cut short")

    arches = []
    with pytest.raises(OSError, match="cut short"):
        arches.extend(each.gait.traits["back_arch"] for each in straightened(SCORER, passes()))
    assert arches == [true_arch(cow) for cow in range(cows)]
