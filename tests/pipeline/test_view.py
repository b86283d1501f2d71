from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from hoofwatch.capture.view import SETTLE_S, ViewMonitor
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.walk import GaitScore
from hoofwatch.intake.camera_alerts import CameraAlerts
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.status import CameraStatus, ViewSample
from hoofwatch.pipeline.view_check import check_view, overall, view_sample_of
from hoofwatch.simulation.mount import Mount
from hoofwatch.store.problems import open_problems
from hoofwatch.store.tables.sources import Camera
from tests.support.boxes import box_picture
from tests.support.cameras import herd_through
from tests.support.passes import VIEW
from tests.support.service import sqlite_only

GOOD_PASS = {"reason": None, "back_length": 0.15, "tilt_deg": 2, "strides": 3.5}
GOOD_PICTURE = {"width": 1280, "height": 720, "fps": 25, "light": 0.7}


def noisy(level, second):
    bgr = np.random.default_rng(second).normal(level, 4, (96, 160, 3)).clip(0, 255).astype(np.uint8)
    bgr[2:6, 4:60] = 255  # the camera's caption
    return bgr


@pytest.mark.parametrize(
    ("state", "scene"),
    [
        ("dark", lambda second: noisy(12, second)),
        ("blocked", lambda second: noisy(120, second)),
        ("frozen", lambda _: box_picture(0)),
        ("clear", lambda second: box_picture(second % 3)),
    ],
)
def test_a_bad_view_is_named_once_it_lasts_and_clears_at_once(state, scene):
    monitor, states = ViewMonitor(), []
    for second in range(round(SETTLE_S) + 3):
        monitor.see(Picture.from_bgr(scene(second)), second)
        states.append(monitor.state)
    assert set(states[: round(SETTLE_S)]) == {"clear"} and states[-1] == state
    monitor.see(Picture.from_bgr(box_picture(20)), 99)
    assert monitor.state == "clear"


@sqlite_only
def test_a_dark_night_is_no_alert_but_a_dark_day_or_a_blocked_lens_is(service):
    alerts = CameraAlerts()

    def problems_at(hour, view):
        runner = SimpleNamespace(state="online", status=CameraStatus(view=view), start_fault=None)
        with service.database.write() as session:
            camera = session.merge(Camera(id="exit", name="Exit", source="", status={}))
            alerts.record(session, camera, runner, datetime.now(UTC), 3600 * hour)
            return " ".join(problem.message for problem in open_problems(session))

    assert problems_at(0, "dark") == problems_at(12, "dark") == problems_at(13, "clear") == ""
    assert problems_at(30, "dark") == ""
    assert "too dark" in problems_at(32, "dark")
    assert "check the lens" in problems_at(33, "blocked")
    assert problems_at(34, "clear") == ""


@pytest.mark.parametrize(
    ("picture", "passes", "poor"),
    [
        ({}, {}, set()),
        ({"fps": 8}, {}, {"frame rate"}),
        ({"light": 0.15}, {}, {"light"}),
        ({"width": 352}, {}, {"cow size"}),
        ({"detail": "the camera is silent"}, {}, {"picture"}),
        ({}, {"tilt_deg": -30}, {"level"}),
        ({}, {"strides": 1.2, "reason": "too_short"}, {"strides in view", "scored"}),
        ({}, {"reason": "not_side_on"}, {"side-on", "scored"}),
    ],
)
def test_the_view_check_names_what_is_wrong_and_what_to_do(picture, passes, poor):
    sightings = [ViewSample(**GOOD_PASS | passes)] * 5
    checks = check_view(CameraStatus(**GOOD_PICTURE | picture, sightings=sightings))
    assert {check.name for check in checks if check.verdict == "poor" and check.advice} == poor
    assert overall(checks) == ("poor" if poor else "good")


@pytest.mark.parametrize(
    ("mount", "cows", "panned", "verdicts", "words"),
    [
        (Mount(2, 4, 90, width_share=0.75), 10, False, ("good", "good"), "of its true width"),
        (Mount(3, 2, 110), 10, False, ("good", "poor"), "a wide lens"),
        (Mount(), 4, False, ("good", "unknown"), "too few cows: 4 of 10"),
        (Mount(), 10, True, ("poor", "unknown"), "too few cows: 0 of 10"),
    ],
)
def test_the_view_check_reports_the_geometry(mount, cows, panned, verdicts, words):
    walks = herd_through(mount, cows)
    walks = [replace(w, keypoints=w.keypoints - panned * w.keypoints[:, -1:]) for w in walks]
    passes = [FinishedPass(0, 4, "right", GaitScore(), (), b"", VIEW, "", walk=w) for w in walks]
    picture = GOOD_PICTURE | dict(zip(("width", "height"), walks[0].picture, strict=True))
    status = CameraStatus(**picture, sightings=list(map(view_sample_of, passes)))
    *_, fixed, geometry = check_view(CameraStatus.model_validate_json(status.model_dump_json()))
    assert (fixed.verdict, geometry.verdict) == verdicts and words in geometry.found


def test_a_view_is_not_called_good_until_a_cow_has_passed():
    assert overall(check_view(CameraStatus(**GOOD_PICTURE))) == "unknown"
