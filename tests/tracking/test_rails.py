import numpy as np
import pytest

from hoofwatch.evidence.maps import Crop
from hoofwatch.evidence.picture import Picture
from hoofwatch.simulation.coats import draw_coat
from hoofwatch.tracking.rails import Rails

SIZE, BACK = (640, 360), 100
BODY = np.array([(0.0, 100), (160, 100), (160, 180), (0, 180)])


def learned(coats, bar_grey=None):
    """Blocks of coat pass behind a post at x = 300, and in front of one at x = 400."""
    rails = None
    for coat in coats:
        for x in range(0, 480, 15):
            bgr = np.full((*SIZE[::-1], 3), 120, np.uint8)
            bgr[:, 400:404] = 250
            bgr[100:180, x : x + 160] = coat[30:110, 40:200]
            if bar_grey is not None:
                bgr[:, 300:304] = bar_grey
            picture = Picture.from_bgr(bgr)
            rails = rails or Rails(picture)
            rails.look(picture, BODY + np.array([x, 0]))
    rails.learn(BACK)
    return rails


def coats(count, seed=0):
    rng = np.random.default_rng(seed)
    return [draw_coat(rng) for _ in range(count)]


@pytest.mark.parametrize("bar_grey", [30, 120, 220])
def test_a_post_in_front_of_the_cows_is_learned_and_one_behind_them_is_not(bar_grey):
    hidden = learned(coats(3), bar_grey).hidden > 0
    assert hidden[105:175, 300:304].mean() > 0.9
    assert not hidden[:, :295].any() and not hidden[:, 309:].any()


@pytest.mark.parametrize("herd", [coats(3), [np.full((200, 300, 3), 20, np.uint8)]])
def test_an_open_lane_hides_nothing(herd):
    assert learned(herd).hidden is None


def test_a_crop_of_a_cow_who_faces_left_has_the_post_mirrored():
    rails = learned(coats(3), 220)
    right, left = (
        rails.within(Crop(None, (280, 100, 380, 180), way), (100, 80)) for way in (1, -1)
    )
    assert right[40, 22] == left[40, 77] == 255
    assert right[40, 77] == 0
