"""The real clips: whole, squeezed, and cut short."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.capture.frame import Frame
from hoofwatch.capture.video import read_frames
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.mobility import verdict
from hoofwatch.gait.walk import GaitScore
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.tracker import find_passes

CUT_S, CUT_EVERY_S = 2.5, 1.0
WIDTH_SHARES = (0.75, 0.5)
UNSCORABLE = ("not-side-on", "no-cow")


def clip_tables(models: Models, folder: Path) -> list[Table]:
    """A clip's label is the first word of its name, which its uploader gave it."""
    scorable, others = [], []
    for path in sorted(folder.rglob("*.mp4")):
        name = str(path.relative_to(folder).with_suffix(""))
        if path.parent.name in UNSCORABLE:
            scores = [each.gait for each in find_passes(models, read_frames(path))]
            others.append([name, str(len(scores)), str(sum(score.scored for score in scores))])
            continue
        frames = list(read_frames(path))
        whole = _longest(models, frames)
        squeezed = [_longest(models, list(_squeezed(frames, share))) for share in WIDTH_SHARES]
        cuts = [
            _longest(models, [frame for frame in frames if 0 <= frame.time_s - start_s < CUT_S])
            for start_s in np.arange(0, frames[-1].time_s - CUT_S, CUT_EVERY_S)
        ]
        lame = [verdict(cut.probabilities)[1] > 0.5 for cut in cuts if cut.probabilities]
        rests_on = f"{whole.basis}, {whole.evidence_weight:.2f}" if whole.scored else ""
        counts = [f"{len(lame)} of {len(cuts)}", str(sum(lame))]
        scorable.append([name, _cell(whole), rests_on, *map(_cell, squeezed), *counts])
    columns = ["Clip", "Chance of lameness", "Basis, weight", "At 3/4 width", "At half width"]
    columns += [f"{CUT_S:g} s cuts scored", "Called lame"]
    return [
        Table("Real side-on and oblique clips", columns, scorable),
        Table("Real clips that must get no score", ["Clip", "Passes", "Scored"], others),
    ]


def _longest(models: Models, frames: list[Frame]) -> GaitScore:
    passes = find_passes(models, frames)
    longest = max(passes, key=lambda each: each.end_s - each.start_s, default=None)
    return longest.gait if longest else GaitScore("no pass")


def _squeezed(frames: list[Frame], share: float) -> Iterator[Frame]:
    for frame in frames:
        y, u, v = (
            cv2.resize(plane, None, fx=share, fy=1, interpolation=cv2.INTER_AREA)
            for plane in (frame.picture.y, frame.picture.u, frame.picture.v)
        )
        yield replace(frame, picture=replace(frame.picture, y=y, u=u, v=v))


def _cell(score: GaitScore) -> str:
    return f"{verdict(score.probabilities)[1]:.0%}" if score.probabilities else str(score.reason)
