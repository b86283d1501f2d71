from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from hoofwatch.training.marked import MARKED_SCENES, MarkedCow, marked_cows
from hoofwatch.training.self_labelling import with_marked_legs


@pytest.mark.parametrize("scene", MARKED_SCENES)
def test_marked_feet_are_below_their_knees_and_within_the_cows_box(datasets, scene):
    cows = [cow for cow in islice(marked_cows(datasets, scene), 40) if cow.seen.all()]
    assert len(cows) > 5
    for cow in cows:
        corners, slack = np.reshape(cow.box, (2, 2)), 0.05 * cow.length
        assert (cow.feet[:, 1] > cow.knees[:, 1]).all()
        assert ((cow.feet > corners[0] - slack) & (cow.feet < corners[1] + slack)).all()


def test_marks_draw_in_a_missed_leg_and_rub_out_a_bar():
    knees = np.array([(150.0, 80), (130, 80), (50, 80), (30, 80)])
    feet = knees + np.array([0, 30])
    cow = MarkedCow(Path("yard/0.jpg"), None, (0, 10, 200, 120), knees, feet, np.ones(4, bool))
    mask = np.zeros((130, 200), bool)
    mask[10:70] = mask[:, 88:92] = True
    mended = with_marked_legs(mask, cow)
    assert mended[100, [30, 50, 130, 150]].all() and mended[40].all()
    assert not mended[100, 90] and not mended[5, 90]
