from dataclasses import replace

import cv2
import numpy as np
import pytest

from hoofwatch.capture.frame import Frame
from hoofwatch.errors import InputError
from hoofwatch.evaluation.tracking.edges_only import passes_by_edges
from hoofwatch.evaluation.tracking.feet import hoof_slides
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.mobility import verdict
from hoofwatch.pipeline.tracker import Pipeline, find_passes
from hoofwatch.shape.raster import mask_of
from hoofwatch.shape.skeleton import HOOVES, back_arch
from hoofwatch.simulation.lane import Camera, Scene
from hoofwatch.tracking.lane import LaneTracker
from hoofwatch.training.measures import best_match

SCENE = Scene(seed=3, size=(640, 360))


def film(*walkers, **conditions):
    return list(Camera(replace(SCENE, **conditions)).film(walkers))


def track(models, shots, **options):
    return list(find_passes(models, (shot.frame for shot in shots), **options))


def judged_pairs(finished, shots):
    truths = {true.index: true for shot in shots for _, true in shot.truths()}
    return [(frame, truths[frame.index]) for frame in finished.frames if not frame.fault]


@pytest.fixture(scope="module")
def one_cow(walker):
    return film(walker())


@pytest.mark.parametrize("direction", ["right", "left"])
def test_outline_keypoints_and_arch_match_the_truth(models, walker, direction):
    cow = walker(2)
    shots = film(cow if direction == "right" else replace(cow, shapes=cow.shapes * (-1, 1)))
    (finished,) = track(models, shots)
    pairs = judged_pairs(finished, shots)
    tracked, true = np.array([[frame.keypoints for frame in pair] for pair in pairs]).swapaxes(0, 1)
    length = np.ptp(pairs[0][1].points[:, 0])
    ious = [best_match([a], mask_of(b.outline, SCENE.size)).iou for a, b in pairs]
    assert finished.direction == direction
    assert np.mean(ious) > 0.9
    assert np.linalg.norm(tracked - true, axis=-1).mean() < 0.02 * length
    assert np.median(back_arch(tracked)) == pytest.approx(np.median(back_arch(true)), abs=0.008)


def test_planted_hooves_stay_put_and_rails_are_marked_on_her_views(models, walker):
    tracker = LaneTracker(models.searcher, models.finder, models.mapper)
    frames = [shot.frame for shot in film(walker(), rails=True)]
    (followed,) = [t for f in frames for t in tracker.update(f.index, f.time_s, f.picture)]
    slides = list(hoof_slides(list(followed.every_frame())))
    assert len(slides) > 6 and np.median(slides) < 0.002
    assert 0.55 < np.mean([frame.planted for frame in followed.frames]) < 0.8
    assert all(0.01 < (view.hidden > 0).mean() < 0.2 for view in followed.best_views())


def test_legs_behind_a_wall_are_not_said_to_be_seen(models, walker, one_cow):
    clear, walled = (track(models, shots)[0] for shots in (one_cow, film(walker(), wall=0.5)))
    assert clear.walk.confidence[:, HOOVES].mean() > 0.8
    assert walled.walk.confidence[:, HOOVES].mean() < 0.3


def test_a_lame_cow_outscores_a_sound_one_and_the_particles_agree(models, walker):
    sound, lame = track(models, film(walker(0, 1), walker(3, 2, start_s=8)))
    assert verdict(sound.gait.probabilities)[1] < 0.2
    assert verdict(lame.gait.probabilities)[1] > 0.8
    assert lame.gait.traits["particle_lame_share"] > sound.gait.traits["particle_lame_share"]


def test_plain_outlines_change_no_keypoint_and_no_score(models, one_cow):
    (close,), (plain,) = (track(each, one_cow) for each in (models, models.with_plain_outlines()))
    assert plain.gait == close.gait
    assert np.array_equal(plain.walk.keypoints, close.walk.keypoints)
    assert not np.allclose(plain.frames[20].points, close.frames[20].points, atol=0.5)


def test_a_photos_subject_is_found_without_the_finder_but_an_empty_lane_has_none(models, one_cow):
    blind = Pipeline(replace(models, finder=lambda _: []))
    shot = one_cow[len(one_cow) // 2]
    ((_, true),) = shot.truths()
    (left, top), (right, bottom) = (true.points.min(0) - 30), (true.points.max(0) + 30)
    part = np.s_[int(top) : int(bottom), int(left) : int(right)]
    assert len(blind.still(shot.bgr[part].copy())) == 1
    assert blind.still(one_cow[-1].bgr[part].copy()) == []


def test_the_seed_decides_the_result(models, one_cow):
    first, again, other = (track(models, one_cow, seed=seed)[0] for seed in (1, 1, 2))
    assert first.gait == again.gait
    assert np.array_equal(first.frames[30].points, again.frames[30].points)
    assert not np.array_equal(first.frames[30].points, other.frames[30].points)


def test_every_frame_of_a_pass_has_an_outline(models, one_cow):
    (finished,) = track(models, one_cow)
    assert set(np.diff([frame.index for frame in finished.frames])) == {1}


def test_particles_hold_a_cow_on_moving_edges_alone(models, walker):
    shots = film(walker(start_s=1))
    finished = max(
        passes_by_edges(models, (shot.frame for shot in shots)), key=lambda each: len(each.frames)
    )
    truths = {true.index: true for shot in shots for _, true in shot.truths()}
    ious = [
        best_match([frame], mask_of(truths[frame.index].outline, SCENE.size)).iou
        for frame in finished.frames
        if frame.fault != "out_of_frame" and frame.index in truths
    ]
    assert len(ious) > 25
    assert np.median(ious) > 0.6


def test_cows_nose_to_tail_get_a_pass_each(models, walker):
    ahead = walker(0, 4)
    behind = replace(ahead, cow="behind", coat=walker(0, 5).coat, start_s=ahead.end_s * 2.2 / 9.5)
    first, second = track(models, film(ahead, behind))
    assert first.gait.scored and second.gait.scored
    assert second.start_s < first.end_s


@pytest.mark.parametrize("antic", ["pauses", "turns_back"])
def test_a_halt_or_a_turn_is_still_one_pass(models, walker, antic):
    (finished,) = track(models, film(walker(1, 6, antic)))
    assert finished.gait.scored or antic == "turns_back"


def test_a_running_cow_is_not_scored(models, walker):
    (finished,) = track(models, film(walker(0, 7, "runs")))
    assert not finished.gait.scored


@pytest.mark.parametrize(
    "conditions",
    [
        {"rails": True, "people": True},
        {"infrared": True, "noise": 5},
        {"handheld": True, "tilt_deg": 5},
        {"glitch_share": 0.1},
        {"fps": 12},
    ],
    ids=str,
)
def test_hard_conditions_still_give_one_sound_pass(models, walker, conditions):
    (finished,) = track(models, film(walker(), **conditions))
    assert verdict(finished.gait.probabilities)[1] < 0.3


def test_darkness_gives_no_score(models, walker):
    assert all(not each.gait.scored for each in track(models, film(walker(), light=0.08)))


def test_a_person_is_not_a_cow(models, walker):
    assert track(models, film(walker(start_s=8), people=True)[:190]) == []


def test_a_cow_outside_the_lane_region_is_ignored(models, one_cow):
    assert track(models, one_cow, lane=[(0, 0.85), (1, 0.85), (1, 1), (0, 1)]) == []
    assert len(track(models, one_cow, lane=[(0, 0.6), (1, 0.6), (1, 0.9), (0, 0.9)])) == 1


def test_she_is_found_again_after_the_view_was_blocked(models, one_cow):
    blank = Picture.from_bgr(np.full((360, 640, 3), 90, np.uint8))
    middle = one_cow[len(one_cow) // 2].frame.time_s
    frames = [
        replace(shot.frame, picture=blank) if abs(shot.frame.time_s - middle) < 0.2 else shot.frame
        for shot in one_cow
    ]
    (finished,) = find_passes(models, frames)
    assert finished.start_s < middle - 1 < middle + 1 < finished.end_s


def test_a_change_of_size_ends_her_pass_and_starts_another(models, one_cow):
    half = len(one_cow) // 2
    frames = [shot.frame for shot in one_cow[:half]] + [
        replace(shot.frame, picture=Picture.from_bgr(cv2.resize(shot.bgr, (480, 270))))
        for shot in one_cow[half:]
    ]
    assert len(list(find_passes(models, frames))) == 2


def test_her_pass_comes_before_the_error_that_cuts_it_short(models, one_cow):
    def frames():
        yield from (shot.frame for shot in one_cow[: len(one_cow) // 2])
        raise InputError("cut short")

    passes = find_passes(models, frames())
    assert next(passes).direction == "right"
    with pytest.raises(InputError):
        next(passes)


def test_an_empty_lane_seldom_wakes_the_finder(models, one_cow):
    calls = []
    counting = replace(models, finder=lambda bgr: calls.append(1) or models.finder(bgr))
    picture = one_cow[-1].frame.picture
    assert list(find_passes(counting, (Frame(i, i / 25, picture) for i in range(500)))) == []
    assert len(calls) == 4


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (900, 3), (17, 15)])
def test_absurdly_small_pictures_hold_no_cow(models, size):
    bgr = np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8)
    assert Pipeline(models).still(bgr) == []
    assert list(find_passes(models, (Frame(i, i, Picture.from_bgr(bgr)) for i in range(3)))) == []
