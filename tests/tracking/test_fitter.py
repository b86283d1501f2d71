import numpy as np
import pytest

from hoofwatch.shape.model import COMPONENTS, MODES
from hoofwatch.tracking import condensation, fitter


@pytest.fixture
def masks():
    """A drawn shape, and log-odds that are zero outside the picture."""
    rng = np.random.default_rng(0)
    logits = rng.normal(np.linspace(-2, 2, 30), 1, (20, 30)).astype(np.float32)
    logits[:, :4] = 0
    return rng.random((20, 30)) < 0.4, logits


def test_agreement_is_the_overlap_within_the_picture(masks):
    drawn, logits = masks
    drawn_inside, mapped = drawn & (logits != 0), logits > 0
    expected = (drawn_inside & mapped).sum() / ((drawn_inside | mapped).sum() + 1)
    assert fitter._agreement(drawn, logits) == pytest.approx(expected)


def test_the_shift_is_from_centre_to_centre(masks):
    drawn, logits = masks
    was, now = (np.argwhere(mask).mean(axis=0) for mask in (drawn & (logits != 0), logits > 0))
    assert fitter._centre_shift(drawn, logits) == pytest.approx((now - was)[::-1])
    assert not fitter._centre_shift(drawn, -np.abs(logits)).any()


def test_each_component_takes_the_prototype_with_the_most_weight():
    rng = np.random.default_rng(1)
    genes, weights, prototypes = rng.integers(0, 9, (50, 6)), rng.random(50), rng.random((9, MODES))
    found = fitter._favourites(genes, weights, prototypes)
    for component, gene in zip(COMPONENTS, genes[:, condensation.BUILD :].T, strict=True):
        assert found[component] == pytest.approx(
            prototypes[np.bincount(gene, weights).argmax(), component]
        )
