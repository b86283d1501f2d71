from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.coat.odds import odds_model
from hoofwatch.cows.matching import SURE, Likeness, Roll, Verdict, decide
from hoofwatch.training.coats.look_ups import Breed, simulated_look_ups
from hoofwatch.training.coats.odds import LookUps

PIED, SOLID = 0.06, 0.002
NEW = Verdict(teaches=True)
NOW = datetime(2025, 1, 1, tzinfo=UTC)


def among(cows, markings=PIED, crowd=0.3, herd=50, strangers=None, apart=timedelta(days=1)):
    strangers = strangers or {}
    met_at = {key: NOW + turn * apart for turn, key in enumerate(strangers)}
    cows = cows | dict.fromkeys("uvwxyz", crowd)
    return Likeness(markings, cows, strangers, met_at, herd, herd + len(strangers))


@pytest.mark.parametrize(
    ("likeness", "verdict"),
    [
        (Likeness(PIED), NEW),
        (Likeness(SOLID), Verdict(doubt="plain_coat")),
        (among({"a": 0.32}), NEW),
        (among({"a": 0.45}), Verdict(doubt="weak_match")),
        (among({"a": 0.65}), Verdict("a", teaches=True)),
        (among({"a": 0.65}, crowd=0.55), Verdict(doubt="weak_match")),
        (among({"a": 0.8, "b": 0.79}), Verdict(doubt="look_alike", twins=("a", "b"))),
        (among({"a": 0.6}, SOLID, crowd=0.5), Verdict(doubt="plain_coat")),
    ],
)
def test_the_three_outcomes(likeness, verdict):
    assert decide(likeness) == verdict


def test_a_few_unlike_cows_do_not_make_a_slight_likeness_sure():
    few = {"a": 0.52, "b": 0.41, "c": 0.31, "d": 0.27, "e": 0.26, "f": 0.15}
    assert decide(Likeness(0.07, few, known=6, compared=6)).cow_id is None


def test_strangers_found_a_cow_when_seen_twice_and_otherwise_cast_doubt():
    assert decide(among({"a": 0.6}, strangers={"pass": 0.8})).doubt == "weak_match"
    twice = among({"a": 0.4}, strangers={"pass": 0.75})
    assert decide(twice) == Verdict(teaches=True, strangers=("pass",))
    assert decide(twice, Roll(elsewhere=["pass"])).strangers == ()


def test_strangers_of_one_milking_are_a_crowd_but_her_own_passes_are_not():
    def among_strangers(apart):
        return decide(among({"a": 0.62}, strangers=dict.fromkeys("klmnop", 0.55), apart=apart))

    assert among_strangers(timedelta(minutes=1)).cow_id is None
    assert among_strangers(timedelta(hours=12)).cow_id == "a"


def test_a_look_alike_that_has_passed_in_this_milking_is_no_rival():
    alike = among({"a": 0.7, "b": 0.69})
    assert decide(alike).doubt == "look_alike"
    assert decide(alike, Roll(passed=["b"])).cow_id == "a"


def test_only_a_close_match_passes_twice_in_one_milking_and_a_weaker_one_is_not_new():
    def again(score):
        return decide(among({"a": score}), Roll(passed=["a"]))

    assert (again(0.75).cow_id, again(0.52).doubt) == ("a", "weak_match")


@settings(derandomize=True, deadline=None)
@given(
    st.dictionaries(st.sampled_from("abcd"), st.floats(0, 1)),
    st.floats(0, 0.15),
    st.sets(st.sampled_from("abcd")),
)
def test_only_a_clear_leader_that_is_not_elsewhere_is_ever_named(scores, markings, elsewhere):
    likeness = Likeness(markings, scores, known=len(scores), compared=len(scores))
    if cow := decide(likeness, Roll(elsewhere)).cow_id:
        assert cow not in elsewhere
        assert likeness.odds_of(scores[cow]) >= SURE
        assert all(
            scores[cow] > score for other, score in scores.items() if other not in {cow, *elsewhere}
        )


def test_the_shipped_odds_still_suit_the_descriptor():
    """This fails if the descriptor changes and `train-coats` is not run again."""
    breed = Breed((0.0, 0.9), ((35, 33, 34),), sameness=1.0, cows=20)
    look_ups = LookUps(list(simulated_look_ups(np.random.default_rng(1), [breed])))
    known, unknown = map(np.exp, look_ups.log_chances(odds_model()))
    assert known.max(axis=1).mean() == pytest.approx(np.mean(known.argmax(axis=1) == 0), abs=0.06)
    assert np.mean(known[:, 0] > 0.99) > 0.6
    assert np.mean(unknown[:, :-1].max(axis=1) > 0.99) < 0.01
