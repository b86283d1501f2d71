from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.health.estimate import STEP, STRONGEST, estimate

HERDS = st.dictionaries(st.integers(-STRONGEST, STRONGEST), st.integers(1, 5000), min_size=1)


@pytest.mark.parametrize("truth", [0.05, 0.25, 0.6])
def test_overlapping_readings_give_the_true_share_where_counting_does_not(truth):
    rng, apart = np.random.default_rng(0), 2.0  # in standard deviations
    lame = rng.random(20_000) < truth
    ratios = apart * rng.normal(apart * (lame - 0.5), 1)
    steps = np.clip(np.round(ratios / STEP), -STRONGEST, STRONGEST).astype(int)
    found = estimate(Counter(steps.tolist()))
    assert found.share == pytest.approx(truth, abs=0.015)
    assert found.low < truth < found.high
    assert abs((ratios > 0).mean() - truth) > 0.025


def test_clear_cows_are_simply_counted_and_few_leave_a_wide_interval():
    few, many = (estimate({-STRONGEST: 3 * cows, STRONGEST: cows}) for cows in (1, 100))
    assert few.share == many.share == 0.25
    assert few.high - few.low > 0.5 > 0.1 > many.high - many.low
    assert estimate({}) is None


@given(HERDS)
def test_one_more_lame_cow_never_lowers_the_share(cows):
    before, after = estimate(cows), estimate(Counter(cows) + Counter({STRONGEST: 1}))
    assert 0 <= before.low <= before.share <= before.high <= 1
    assert after.share >= before.share
