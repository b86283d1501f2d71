from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from hoofwatch.capture.view import SETTLE_S, ViewMonitor
from hoofwatch.evidence.picture import Picture
from hoofwatch.intake.camera_alerts import CameraAlerts
from hoofwatch.pipeline.status import CameraStatus, ViewSample
from hoofwatch.pipeline.view_check import check_view, overall
from hoofwatch.store.problems import open_problems
from hoofwatch.store.tables.sources import Camera
from tests.support.boxes import box_picture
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
        ({}, {"tilt_deg": -15}, {"level"}),
        ({}, {"strides": 1.2, "reason": "too_short"}, {"strides in view", "scored"}),
        ({}, {"reason": "not_side_on"}, {"side-on", "scored"}),
    ],
)
def test_the_view_check_names_what_is_wrong_and_what_to_do(picture, passes, poor):
    sightings = [ViewSample(**GOOD_PASS | passes)] * 5
    checks = check_view(CameraStatus(**GOOD_PICTURE | picture, sightings=sightings))
    assert {check.name for check in checks if check.verdict == "poor" and check.advice} == poor
    assert overall(checks) == ("poor" if poor else "good")


def test_a_view_is_not_called_good_until_a_cow_has_passed():
    assert overall(check_view(CameraStatus(**GOOD_PICTURE))) == "unknown"
