from collections import Counter
from datetime import timedelta

import numpy as np
import pytest

from hoofwatch.evaluation.alerts import START, Trial, mark
from hoofwatch.gait.mobility import from_log_odds
from hoofwatch.herd.rules import Rules
from hoofwatch.herd.timeline import ScoredPass, log_odds_of
from hoofwatch.simulation.herd import TrueCase, draw_herd, draw_passes
from hoofwatch.simulation.score_errors import made_up_errors, measured_errors
from tests.support.passes import BY_SCORE


def marks(story, *cases):
    """One cow, whose passes read as `story` says, whatever her true cases are."""
    times = [START + timedelta(hours=12 * i + 1) for i in range(len(story))]
    passes = [
        ScoredPass(at, "", log_odds_of(BY_SCORE[int(score)]))
        for at, score in zip(times, story, strict=True)
    ]
    return mark(Trial({0: passes}, {0: times}, {0: list(cases)}), Rules())


def test_a_prompt_alert_is_marked_true_and_in_time():
    tally = marks("0" * 20 + "3" * 10 + "0" * 20, TrueCase(0, 20, 20, 30, severe=True))
    met = ("true", "true_later", "only_alert", "new_in_time", "new_alerted_in_time")
    assert tally == Counter((figure, True) for figure in (*met, "severe_in_time", "mended"))


def test_late_missed_and_false_alerts_are_marked_so():
    late = marks("0" * 30 + "2" * 20, TrueCase(0, 15, 20, 999, severe=True))
    assert late["true", True] == late["new_in_time", False] == late["severe_in_time", False] == 1
    assert marks("0" * 20, TrueCase(0, 0, 0, 999, False)) == {("day_one_found", False): 1}
    assert marks("0" * 20 + "222") == {("true", False): 1, ("true_later", False): 1}


def test_the_simulated_herd_is_as_the_docs_say():
    rng = np.random.default_rng(0)
    herd = draw_herd(1500, 90, rng)
    passes = draw_passes(herd, made_up_errors(), rng)
    assert (herd.mobility[:, 0] >= 2).mean() == 0.2
    new = [case for case in herd.cases if case.lame_from]
    assert 2 <= len(new) / 15 / (90 / 7) < 2.8  # for 100 cows a week, with relapses
    assert len(passes.cow) / herd.mobility.size == pytest.approx(2 / 3, abs=0.005)
    assert (passes.cow != passes.taken_for).mean() == pytest.approx(0.01, abs=0.002)


@pytest.mark.parametrize("lasting", [0.0, 0.4, 0.8])
def test_errors_are_measured_and_drawn_with_the_part_that_stays_with_a_cow(lasting):
    rng = np.random.default_rng(1)
    mobility, cows = rng.integers(4, size=(600, 3)), np.arange(600).repeat(3)
    error = rng.normal(0, lasting**0.5, (600, 1)) + rng.normal(0, (1 - lasting) ** 0.5, (600, 3))
    real = from_log_odds((2 * mobility + error)[..., None] - [1.0, 3.0, 5.0])
    errors = measured_errors(real.reshape(1, -1, 4), mobility.ravel(), cows)
    drawn = errors.draw(mobility, rng)
    again = measured_errors(drawn.reshape(1, -1, 4), mobility.ravel(), cows)
    assert [errors.lasting_share, again.lasting_share] == pytest.approx([lasting] * 2, abs=0.07)
    assert drawn[mobility == 2].mean(axis=0) == pytest.approx(real[mobility == 2].mean(0), abs=0.03)
