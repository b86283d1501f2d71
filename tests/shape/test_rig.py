import numpy as np
import pytest
from matplotlib.path import Path as Polygon

from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape import skeleton, topology
from hoofwatch.shape.model import BUILD, CARRIAGE, FRONT, MODES, REAR, ShapeModel
from hoofwatch.shape.raster import mask_of
from hoofwatch.shape.rig import REST_POSE, SEED_BUILD, pose_shapes
from hoofwatch.training.measures import compare


def spread_of(component, measure):
    model, coefficients = ShapeModel.load(SHIPPED_MODELS), np.zeros((200, MODES))
    coefficients[:, component] = np.random.default_rng(0).normal(size=(200, MODES))[:, component]
    return measure(model.shape(coefficients)[:, topology.JOINTS]).std()


def test_back_arch_lands_in_carriage_and_nowhere_else():
    assert spread_of(CARRIAGE, skeleton.back_arch) > 0.01
    assert max(spread_of(other, skeleton.back_arch) for other in (BUILD, FRONT, REAR)) < 0.001


def test_front_and_rear_modes_move_their_own_hooves():
    front_hoof, hind_hoof = (
        lambda at, hoof=hoof: at[:, hoof, 0] for hoof in skeleton.HOOVES[[0, 2]]
    )
    assert min(spread_of(FRONT, front_hoof), spread_of(REAR, hind_hoof)) > 0.2
    assert max(spread_of(REAR, front_hoof), spread_of(FRONT, hind_hoof)) < 0.001


def test_the_back_line_follows_the_spine():
    arched = REST_POSE.copy()
    arched[skeleton.MID_BACK, 1] -= 0.03
    rest, raised = pose_shapes(np.array([REST_POSE, arched]), SEED_BUILD)[:, topology.BACK_LINE, 1]
    assert rest - raised == pytest.approx(0.03 * (1 - np.linspace(-1, 1, 11) ** 2), abs=0.001)


def test_a_mask_holds_the_pixels_whose_centres_are_inside():
    rng = np.random.default_rng(1)
    centres = np.dstack(np.meshgrid(np.arange(40), np.arange(30))).reshape(-1, 2) + 0.5
    for _ in range(30):
        polygon = rng.uniform(-15, 55, (7, 2))
        assert np.array_equal(
            mask_of([polygon], (40, 30)).ravel(), Polygon(polygon).contains_points(centres)
        )


def test_the_measures_of_a_shifted_block():
    mask = np.zeros((100, 300), bool)
    mask[20:70, 50:250] = True
    match = compare(np.roll(mask, 2, axis=0), mask)
    assert (match.iou, match.back_error) == pytest.approx((48 / 52, 2 / 200))
    assert compare(np.roll(mask, 45, axis=0), mask).iou == 0
