"""Says whether a camera's view is good enough to score cows, and what to change if it is not."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import BaseModel

from hoofwatch.gait.geometry import PASSES_TO_LEARN
from hoofwatch.pipeline.status import CameraStatus, ViewSample

if TYPE_CHECKING:
    from hoofwatch.pipeline.finished import FinishedPass

Verdict = Literal["good", "poor", "unknown"]

MIN_FPS = 14.5  # cameras set to 15 send a little less
MIN_LIGHT = 0.25
MIN_BACK_PX = 100  # the back line must be right to 1% of its length, which is then one pixel
MIN_STRIDES = 2.5
MIN_SIDE_ON = 0.8
MAX_TILT_DEG = 25  # the tracker expects a cow who is nearly level
MAX_PITCH_DEG = 30  # from higher, her far side hides her spine and may read as an arch
MAX_PANNED = 0.3
MIN_SCORED = 0.6
_USUAL_STRIDE_S = 1.3


class Check(BaseModel):
    name: str
    verdict: Verdict
    found: str
    advice: str | None = None

    @classmethod
    def of(cls, name: str, good: bool, found: str, advice: str) -> Check:
        verdict: Verdict = "good" if good else "poor"
        return cls(name=name, verdict=verdict, found=found, advice=None if good else advice)


def overall(checks: Sequence[Check]) -> Verdict:
    verdicts = {check.verdict for check in checks}
    return "poor" if "poor" in verdicts else "unknown" if "unknown" in verdicts else "good"


def view_sample_of(finished: FinishedPass) -> ViewSample:
    from hoofwatch.gait.geometry_fit import crossing_of, pans  # these load the compiled kernels

    walk = finished.walk
    crossing = walk and crossing_of(walk)
    stride_s = finished.gait.traits.get("stride_duration_s", _USUAL_STRIDE_S)
    return ViewSample(
        reason=finished.gait.reason,
        back_length=finished.viewpoint.back_length,
        tilt_deg=finished.viewpoint.tilt_deg,
        strides=(finished.end_s - finished.start_s) / stride_s,
        panned=pans(walk) if walk else None,
        stations=crossing.stations.round(1).tolist() if crossing and crossing.has_feet else None,
    )


def check_view(status: CameraStatus) -> list[Check]:
    if status.detail or not (status.width and status.fps) or status.light is None:
        verdict: Verdict = "poor" if status.detail else "unknown"
        found = status.detail or "no frames yet"
        advice = "Check the address, the password and the cable."
        return [Check(name="picture", verdict=verdict, found=found, advice=advice)]
    checks = [
        Check.of(
            "picture",
            status.view == "clear",
            f"{status.width}x{status.height}, {status.view}",
            "Check the lens and the lights, then restart the camera.",
        ),
        Check.of(
            "frame rate",
            status.fps >= MIN_FPS,
            f"{status.fps:.0f} a second",
            "Set the camera to 25 frames a second. In poor light it may slow itself down.",
        ),
        Check.of(
            "light",
            status.light >= MIN_LIGHT,
            f"{status.light:.0%} of white",
            "Light the lane from the camera's side during milking.",
        ),
    ]
    if not status.sightings:
        advice = "Walk a cow past the camera."
        unseen = Check(name="cows", verdict="unknown", found="none seen yet", advice=advice)
        return [*checks, unseen]
    picture = status.width, status.height or 0
    return (
        checks
        + _check_cows(status.sightings, status.width)
        + _check_geometry(status.sightings, picture)
    )


def _check_geometry(seen: Sequence[ViewSample], picture: tuple[int, int]) -> list[Check]:
    """From the latest passes alone, so that it soon shows the effect of moving the camera."""
    panned = [one.panned for one in seen if one.panned is not None]
    if not panned:
        return []
    found, advice = (
        f"it followed {sum(panned)} of {len(panned)} cows",
        "Turn off tracking and patrols.",
    )
    fixed = Check.of("fixed", sum(panned) <= MAX_PANNED * len(panned), found, advice)
    stations = [np.array(one.stations) for one in seen if one.stations]
    if len(stations) < PASSES_TO_LEARN:
        found = f"too few cows: {len(stations)} of {PASSES_TO_LEARN} have crossed the picture"
        advice = "Until they have, each walk is straightened by itself."
        return [fixed, Check(name="geometry", verdict="unknown", found=found, advice=advice)]
    from hoofwatch.gait.geometry_fit import Crossing, fit_geometry

    geometry = fit_geometry([Crossing(each, True, picture) for each in stations])
    advice = "Lower the camera or move it back; or else calibrate it with a vet's scores."
    return [
        fixed,
        Check.of("geometry", geometry.pitch_deg <= MAX_PITCH_DEG, geometry.in_words(), advice),
    ]


def _check_cows(seen: Sequence[ViewSample], width: int) -> list[Check]:
    side_on = sum(one.reason != "not_side_on" for one in seen)
    scored = sum(one.reason is None for one in seen)
    back_px = width * median(one.back_length for one in seen)
    strides = median(one.strides for one in seen)
    tilt_deg = abs(median(one.tilt_deg for one in seen))
    reasons = sorted({one.reason.replace("_", " ") for one in seen if one.reason})
    return [
        Check.of(
            "side-on",
            side_on >= MIN_SIDE_ON * len(seen),
            f"{side_on} of {len(seen)} passes",
            "Aim the camera square across the lane, from the height of a cow's flank.",
        ),
        Check.of(
            "level",
            tilt_deg <= MAX_TILT_DEG,
            f"the ground slopes {tilt_deg:.0f} degrees",
            "Turn the camera until the lane runs level across the picture.",
        ),
        Check.of(
            "cow size",
            back_px >= MIN_BACK_PX,
            f"her back is {back_px:.0f} pixels long",
            "Use the camera's main stream, zoom in, or move it closer.",
        ),
        Check.of(
            "strides in view",
            strides >= MIN_STRIDES,
            f"{strides:.1f}",
            "Move the camera back or zoom out, until it shows about 6 m of lane.",
        ),
        Check.of(
            "scored",
            scored >= MIN_SCORED * len(seen),
            f"{scored} of {len(seen)} passes",
            f"The others were: {', '.join(reasons)}.",
        ),
    ]
