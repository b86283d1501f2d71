import numpy as np
import pytest

from hoofwatch.tracking.track import Tick, Track, TrackedFrame

FPS = 20


def track_of(fitted, place, facing=lambda index: "right"):
    """Every point is at `place(time)` in the frames that were fitted."""
    track = Track(0.0)
    for index in range(max(fitted) + 1):
        time_s = index / FPS
        track.ticks.append(Tick(index, time_s, time_s))
        if index in fitted:
            points, keypoints = (np.full((count, 2), place(time_s)) for count in (306, 17))
            track.frames.append(
                TrackedFrame(index, time_s, points, keypoints, facing(index), None, 0.0)
            )
    return {frame.index: frame.keypoints[0, 0] for frame in track.every_frame()}


def test_a_hoof_that_speeds_up_is_followed_between_fits():
    found = track_of(range(0, 13, 2), lambda time_s: time_s**2)
    inner = range(2, 11)
    assert [found[index] for index in inner] == pytest.approx([(i / FPS) ** 2 for i in inner])


def test_nothing_is_drawn_across_a_long_gap_or_blended_across_a_turn():
    assert list(track_of([0, 2, 20, 22], lambda time_s: time_s)) == [0, 1, 2, 20, 21, 22]
    turned = track_of(
        [0, 2, 4, 6], lambda time_s: 50.0 * (time_s > 0.15), lambda i: "left" if i > 3 else "right"
    )
    assert list(turned.values()) == [0, 0, 0, 0, 50, 50, 50]
