"""A stick cow whose gait is known exactly, and keypoint files written from any walk."""

import numpy as np

from hoofwatch.gait.walk import Walk
from hoofwatch.shape.skeleton import KEYPOINTS

HEIGHT = 1.1  # in back lengths, as every length here is


def stick_walk(
    phases=None, *, stride=1.2, stance=0.65, hind_lead=0.22, arch=0.02, bob=0.0, nod=0.0, late=0.0
):
    """One frame for each phase, at 30 a second. `late` delays the left hind foot."""
    phases = np.arange(150) / 33 if phases is None else np.asarray(phases)
    points = np.zeros((len(phases), 17, 2))
    legs = [(0.35, 0), (0.35, 0.5), (-0.6, hind_lead - late), (-0.6, hind_lead + 0.5)]
    for leg, (home_x, lead) in enumerate(legs):
        since_middle = (phases + lead + 0.5) % 1 - 0.5
        swing = np.clip(since_middle / (1 - stance), -0.5, 0.5)
        x = stride * (np.sin(np.pi * swing) / 2 - since_middle)
        for joint, (share, up) in enumerate([(1, 0), (1, 0.13), (0.6, 0.33)]):
            points[:, 3 * leg + joint, 0] = home_x + share * x
            points[:, 3 * leg + joint, 1] = HEIGHT - up - 0.1 * np.cos(np.pi * swing) ** 2
    points[:, 12:] = [(1.25, 0.45), (1.05, 0.08), (0.5, 0), (-0.5, 0), (0, -arch)]
    nodding = nod * np.cos(4 * np.pi * (phases - 0.1875))
    points[:, 12:14, 1] += (bob * np.sin(2 * np.pi * phases) + nodding)[:, None]
    points[..., 0] += stride * phases[:, None]
    return Walk(np.arange(len(phases)) / 30, points)


def keypoint_rows(walk, layout="plain"):
    """The cells of a file of the walk, in pixels."""
    axes = ("x", "y", "likelihood")
    if layout == "plain":
        header = [["frame", *(f"{name}_{axis}" for name in KEYPOINTS for axis in axes)]]
    else:
        header = [
            ["scorer", *["DLC_resnet50"] * 51],
            ["bodyparts", *np.repeat(KEYPOINTS, 3)],
            ["coords", *axes * 17],
        ]
    values = np.dstack([walk.keypoints * 200, np.ones((len(walk.times_s), 17))])
    return header + [
        [str(frame), *(f"{value:.2f}" for value in points.ravel())]
        for frame, points in enumerate(values)
    ]


def write_rows(path, rows, separator=","):
    path.write_text("".join(separator.join(row) + "\n" for row in rows))
    return path
