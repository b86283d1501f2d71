import numpy as np
import pytest

from hoofwatch.calibration.camera_checks import herd_verdict, learn_view, strays, view_verdict


def rises(cows, shift, seed=0):
    return np.random.default_rng(seed).normal(shift, 2, cows).tolist()


@pytest.mark.parametrize(
    ("milking", "verdict"),
    [
        (rises(100, 0), "usual"),
        (rises(40, 3), "shifted"),
        (rises(40, -3), "shifted"),
        (rises(8, 9), "unsure"),
        (rises(90, 0) + rises(10, 6), "usual"),  # many new cases are not the whole herd
    ],
)
def test_a_milking_is_judged(milking, verdict):
    assert herd_verdict(milking) == verdict


def test_ordinary_milkings_never_look_shifted_at_any_point():
    milkings = [rises(80, 0, seed) for seed in range(100)]
    assert {herd_verdict(m[:n]) for m in milkings for n in range(81)} == {"usual", "unsure"}


def viewpoints(count, middle, scatter=(0.008, 0.015, 0.6), seed=0):
    return np.random.default_rng(seed).normal(middle, scatter, (count, 3)).tolist()


@pytest.mark.parametrize(
    ("middle", "verdict"),
    [
        ((0.2, 0.8, 0), "usual"),
        ((0.18, 0.8, 0), "usual"),  # heifers
        ((0.3, 0.8, 0), "moved"),
        ((0.2, 0.68, 0), "moved"),
        ((0.2, 0.8, -5), "moved"),
    ],
)
def test_a_view_is_judged(middle, verdict):
    usual = learn_view(viewpoints(15, (0.2, 0.8, 0)))
    assert (
        view_verdict([strays(point, usual) for point in viewpoints(9, middle, seed=1)]) == verdict
    )


def test_a_wide_lane_is_not_a_moved_camera():
    points = viewpoints(3000, (0.2, 0.7, 0), scatter=(0.035, 0.08, 3))
    usual = learn_view(points[:15])
    seen = [strays(point, usual) for point in points]
    assert "moved" not in {view_verdict(seen[i : i + 9]) for i in range(len(seen))}
