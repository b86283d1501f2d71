"""The shipped models learned from these scenes, so these guard against regressions only."""

import numpy as np
import pytest

from hoofwatch.capture.video import read_frames
from hoofwatch.evaluation.tracking import invariance, outlines
from hoofwatch.gait.mobility import verdict
from hoofwatch.pipeline.tracker import find_passes
from hoofwatch.shape.rig import SEED_BUILD
from hoofwatch.simulation.walkers import crossing
from hoofwatch.training.walks import load_scored_walks


@pytest.mark.parametrize("way", ["As it is", "Mirrored"])
@pytest.mark.parametrize("name", ["sound-fixed", "lame-track", "lame-yard"])
def test_one_scored_pass_on_the_right_side_of_lame(models, datasets, name, way):
    frames = invariance.WAYS.get(way, iter)(list(read_frames(datasets / "clips" / f"{name}.mp4")))
    (finished,) = (each for each in find_passes(models, frames) if each.gait.scored)
    mobility, lameness = verdict(finished.gait.probabilities)
    assert (mobility >= 2) == (lameness > 0.5) == name.startswith("lame")


def test_outlines_match_the_masks(models, datasets):
    matches = outlines.clip_matches(models, datasets / "clips" / "lame-yard.mp4")
    assert np.mean([match.iou for match in matches]) > 0.88
    assert np.median([match.back_error for match in matches]) < 0.007


def test_cows_behind_rails_are_found_in_stills(models, datasets):
    assert np.mean([m.iou for m in outlines.still_matches(models, datasets, "rails")]) > 0.85


@pytest.mark.parametrize("name", ["cars", "people"])
def test_no_cow_no_pass(models, datasets, name):
    assert outlines.passes_in(models, datasets / "clips" / "no-cow" / f"{name}.mp4") == []


@pytest.mark.parametrize("name", ["l7", "l14", "l16", "n10", "n13"])
def test_other_views_get_no_score(models, datasets, name):
    passes = outlines.passes_in(models, datasets / "clips" / "not-side-on" / f"{name}.mp4")
    assert passes
    assert not any(each.gait.scored for each in passes)


def test_every_real_walk_can_cross_the_simulated_lane(datasets):
    for each in load_scored_walks(datasets / "gait" / "wageningen"):
        along = crossing(each.walk, SEED_BUILD, 6.5)[:, -1, 0]
        assert along[0] < -4.5 < 4.5 < along[-1], each.name
        assert np.abs(np.diff(along)).max() < 0.2, each.name
