from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.evaluation.gait import without_legs
from hoofwatch.gait.geometry_fit import Learner, geometry_from, measure_through, pans
from hoofwatch.gait.measuring import measure
from hoofwatch.gait.walk import Walk
from hoofwatch.shape.skeleton import MID_BACK, mirrored
from hoofwatch.simulation.mount import Mount
from tests.support.cameras import HIGH, herd_through, lane_walk

LEVEL = Mount(1.2, 6, 60, sees_width=False)


def arch_of(measured):
    return measured.traits["back_arch"]


@pytest.mark.parametrize(
    "mount", [HIGH, Mount(2, 4, 90, 30, -5), Mount(2.5, 2.5, 110, -15, width_share=0.5)]
)
def test_ten_cows_teach_the_camera_and_a_new_cows_arch_comes_out_true(mount):
    mount = replace(mount, sees_width=False)
    *taught, new = herd_through(mount, 11)
    geometry = geometry_from(taught)
    assert geometry.pitch_deg == pytest.approx(mount.pitch_deg, abs=7)
    assert geometry.yaw_deg == pytest.approx(mount.yaw_deg, abs=8)
    assert geometry.roll_deg == pytest.approx(mount.roll_deg, abs=4)
    assert geometry.squeeze == pytest.approx(1 / mount.width_share, rel=0.15)
    true = arch_of(measure(lane_walk(10)))
    assert arch_of(measure_through(new, geometry)) == pytest.approx(true, abs=0.003)


@pytest.mark.parametrize("leftwards", [False, True])
def test_one_walk_with_no_picture_size_straightens_itself(leftwards):
    (seen,) = herd_through(HIGH, 1)
    keypoints = mirrored(seen.keypoints) if leftwards else seen.keypoints
    walk, true = Walk(seen.times_s, keypoints), arch_of(measure(lane_walk(0)))
    bent, straightened = (arch_of(m) - true for m in (measure(walk), measure_through(walk, None)))
    assert abs(straightened) < 0.5 * bent


def test_cows_behind_a_wall_teach_the_lens_and_invent_no_pitch():
    rng, walks = np.random.default_rng(0), herd_through(Mount(1.2, 3, 110), 11)
    jittery = [replace(w, keypoints=rng.normal(w.keypoints, 2)) for w in walks]
    *taught, new = map(without_legs, jittery)
    geometry = geometry_from(taught)
    assert abs(geometry.pitch_deg) < 10 and geometry.squeeze == 1 and geometry.barrel > 0.2
    assert measure_through(new, geometry).seen.basis == "posture"


def test_an_arched_herd_is_not_straightened_into_a_sound_one():
    walks = [lane_walk(cow) for cow in range(10)]
    for walk in (arched := [replace(walk, keypoints=walk.keypoints.copy()) for walk in walks]):
        walk.keypoints[:, MID_BACK, 1] -= 0.05
    first, second = ([HIGH.sees(walk, (1280, 720)) for walk in herd] for herd in (walks, arched))
    assert geometry_from(first) == geometry_from(second)


def test_a_panning_camera_is_noticed_and_teaches_nothing():
    fixed = herd_through(LEVEL, 10)
    followed = [replace(w, keypoints=w.keypoints - 0.7 * w.keypoints[:, -1:]) for w in fixed]
    assert not any(map(pans, fixed)) and all(map(pans, followed))
    assert geometry_from(followed) is None


def test_a_settled_geometry_changes_only_when_the_camera_does():
    learner, history = Learner(), []
    for walk in herd_through(HIGH, 12) * 5 + herd_through(LEVEL, 10) * 4:
        learner.see(walk)
        history.append(learner.geometry)
    assert history[8] is None and history[9].passes == 10 and history[39].passes == 40
    assert history[59] is history[39]
    assert history[-1].pitch_deg < 15 < history[59].pitch_deg


def test_a_geometry_is_not_used_at_another_picture_size():
    geometry, (walk,) = geometry_from(herd_through(HIGH, 10)), herd_through(LEVEL, 1, height=360)
    assert measure_through(walk, geometry).traits == measure_through(walk, None).traits


@settings(max_examples=40)
@given(st.floats(1, 4), st.floats(2, 6), st.floats(50, 150), st.floats(-40, 40), st.floats(-9, 9))
def test_a_mounts_pixels_and_places_are_inverses(up, away, lens, yaw, roll):
    mount, places = Mount(up, away, lens, yaw, roll, 0.75), np.array([(-1, 0), (0.5, -1.2)])
    pixels = mount.pixels(places, (960, 720))
    np.testing.assert_allclose(mount.places(pixels, (960, 720)), places, atol=1e-6)


def test_from_above_far_feet_stand_higher_and_her_far_side_hides_her_spine():
    solid, flat = (
        replace(HIGH, sees_width=width).sees(lane_walk(0), (1280, 720)) for width in (True, False)
    )
    far, near = np.median(solid.keypoints[:, [0, 3], 1], axis=0)
    assert far < near - 10
    assert (
        np.median(solid.keypoints[:, MID_BACK, 1]) < np.median(flat.keypoints[:, MID_BACK, 1]) - 1
    )


def test_a_stored_walk_is_small_and_comes_back_to_an_eighth_of_a_pixel():
    (walk,) = herd_through(HIGH, 1)
    again = Walk.unpack(walk.pack())
    np.testing.assert_allclose(again.keypoints, walk.keypoints, atol=1 / 16)
    np.testing.assert_array_equal(again.times_s, walk.times_s)
    assert again.picture == walk.picture and again.pack() == walk.pack()
    assert len(walk.pack()) < 1000 + 70 * len(walk.times_s)


def test_a_back_that_is_seen_from_above_is_trusted_less():
    level, high, steep = (
        measure_through(herd_through(mount, 1)[0], None).seen
        for mount in (LEVEL, HIGH, Mount(3, 2, 110))
    )
    assert level.back == 1 > high.back > steep.back > 0.3
    assert steep.head == 1
