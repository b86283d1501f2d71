import cv2
import numpy as np
import pytest

from hoofwatch.evaluation.tracking.moving_edges import MovingEdges
from hoofwatch.evidence.picture import Picture, resample
from hoofwatch.simulation.scenery import draw_backdrop


def test_resampling_keeps_positions_at_any_zoom():
    rng = np.random.default_rng(0)
    ramp = np.tile(np.arange(1000, dtype=np.float32) + 0.5, (800, 1))
    for _ in range(30):
        left, top, width = rng.uniform(5, 200), rng.uniform(5, 200), rng.uniform(10, 780)
        cut = resample(ramp, (left, top, left + width, top + width / 2), (40, 20), 0)
        assert cut[7, 1:-1] == pytest.approx(left + np.arange(1.5, 39) * width / 40, abs=0.3)


@pytest.mark.parametrize("box", [(-90, 0, -10, 40), (200, 200, 280, 240)])
def test_beyond_the_picture_is_the_fill(box):
    assert (resample(np.zeros((50, 50), np.uint8), box, (8, 4), 118) == 118).all()


def test_colours_survive_both_ranges():
    bgr = np.tile(np.array([30, 140, 220], np.uint8), (4, 4, 1))
    y, u, v = np.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420).ravel(), [16, 20])
    studio = Picture(y.reshape(4, 4), u.reshape(2, 2), v.reshape(2, 2))
    for picture in (studio, Picture.from_bgr(bgr)):
        assert np.abs(picture.bgr().astype(int) - bgr).max() <= 2


@pytest.mark.parametrize("pan", [0, 2])
def test_a_newcomer_moves_and_the_background_does_not(pan):
    wide = draw_backdrop(np.random.default_rng(4), (400, 180), 140, 60)
    views = [wide[:, pan * step :][:, :320].copy() for step in range(25)]
    edges = MovingEdges(Picture.from_bgr(views[0]))
    for view in views[:-1]:
        edges.update(Picture.from_bgr(view), [])
    assert edges.within((0, 0, 300, 180), (300, 180)).mean() < 0.005
    views[-1][60:120, 100:190] = 255 * (views[-1][60:120, 100:190].mean() < 128)
    edges.update(Picture.from_bgr(views[-1]), [])
    assert any(box == pytest.approx((100, 60, 190, 120), abs=4) for box in edges.boxes())
