import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.gait.cleaning import clean
from hoofwatch.gait.curves import resampled, smoothed
from hoofwatch.gait.legs import PAIRS
from hoofwatch.gait.walk import Walk
from hoofwatch.shape.skeleton import OTHER_SIDE
from tests.support.walks import stick_walk

WALK = stick_walk()


def test_a_good_walk_is_barely_changed():
    assert np.abs(clean(WALK).keypoints - WALK.keypoints).max() < 0.02


@given(st.sampled_from(PAIRS), st.integers(15, 110), st.integers(15, 150), st.integers(1, 3))
def test_exchanged_legs_are_named_again(pair, start, length, every):
    keypoints = WALK.keypoints.copy()
    keypoints[start : start + length, pair] = np.roll(keypoints[start : start + length, pair], 3, 1)
    mended = clean(Walk(WALK.times_s[::every], keypoints[::every])).keypoints
    truth = WALK.keypoints[::every]
    errors = min(
        (np.abs(mended - t).max(axis=(1, 2)) for t in (truth, truth[:, OTHER_SIDE])), key=sum
    )
    assert (errors > 0.3).sum() <= 2


@pytest.mark.parametrize("point", range(17))
def test_a_spike_is_removed(point):
    keypoints = WALK.keypoints.copy()
    keypoints[70:72, point, 1] -= 0.8
    assert np.abs(clean(Walk(WALK.times_s, keypoints)).keypoints - WALK.keypoints).max() < 0.07


def test_smoothing_is_a_weighted_line_through_each_frame():
    rng = np.random.default_rng(0)
    times_s, values = np.sort(rng.random(20)), rng.normal(size=20)
    weights = np.exp(-0.25 * ((times_s[:, None] - times_s) / 0.4) ** 2)
    lines = [
        np.polyfit(times_s - t, values, 1, w=w)[1] for t, w in zip(times_s, weights, strict=True)
    ]
    np.testing.assert_allclose(smoothed(times_s, values, 0.4), lines, atol=1e-6)


def test_resampling_keeps_the_peaks_of_a_sparse_wave():
    sparse, fine = np.arange(40) / 8, np.linspace(1, 4, 200)
    wave = resampled(sparse, np.sin(2 * np.pi * sparse + 0.4), fine)
    np.testing.assert_allclose(wave, np.sin(2 * np.pi * fine + 0.4), atol=0.015)
