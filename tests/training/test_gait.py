from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from hoofwatch.errors import InputError
from hoofwatch.evaluation.gait import cow_folds, out_of_fold
from hoofwatch.evaluation.scoring.intervals import Calls, Cows
from hoofwatch.gait.keypoint_file import write_walk
from hoofwatch.gait.mobility import verdict
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.streams import GaitModels
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.skeleton import MID_BACK
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.training.gait import prepare_lessons, train_gait
from hoofwatch.training.ordinal import logistic
from hoofwatch.training.own_walks import relearn_scorer
from hoofwatch.training.walks import BONN, ScoredWalk, load_both_farms, load_scored_walks
from tests.support.walks import keypoint_rows, stick_walk, write_rows


@pytest.fixture(scope="module")
def drawn():
    rng = np.random.default_rng(0)
    return [
        ScoredWalk(f"{cow}-{turn}", str(cow), cow % 4 + 1, draw_walk(None, cow % 4, 3.5, rng))
        for cow in range(24)
        for turn in range(2)
    ]


def test_trained_files_score_and_draw_new_walks(drawn, tmp_path):
    train_gait(drawn, tmp_path)
    models, scorer, rng = GaitModels.load(tmp_path), Scorer.load(tmp_path), np.random.default_rng(1)
    np.testing.assert_allclose(models.emissions.sum(axis=-1), 1)
    assert models.advance_per_s.mean() == pytest.approx(24, rel=0.2)  # 24 states in about a second
    for mobility in (0, 3):
        score = scorer.score(draw_walk(tmp_path, mobility, 4.0, rng))
        assert (verdict(score.probabilities)[1] > 0.5) == bool(mobility)
        assert (score.traits["gait_model_evidence"] > 0) == bool(mobility)


def test_a_state_is_the_same_phase_in_both_models():
    sound, lame = GaitModels.load().emissions[:, :, :2]
    likeness = [(np.roll(sound, shift, axis=0) * lame).sum() for shift in range(len(sound))]
    assert np.argmax(likeness) == 0


def test_training_without_lame_cows_is_refused(drawn, tmp_path):
    with pytest.raises(InputError, match="Sprecher score 3 or more"):
        train_gait([walk for walk in drawn[:16] if walk.mobility < 2], tmp_path)


def test_logistic_regression_matches_scikit_learn_and_keeps_its_signs():
    rng = np.random.default_rng(0)
    inputs, weights = rng.normal(size=(400, 3)), rng.random(400)
    truth = inputs @ [1, 2, -1] + rng.logistic(size=400) > 0.5
    theirs = LogisticRegression(C=1 / 3, tol=1e-8).fit(inputs[:, :2], truth, weights)
    expected = [*theirs.coef_[0], 0, *theirs.intercept_]
    design = np.column_stack([inputs, np.ones(400)])
    np.testing.assert_allclose(logistic(design, truth, weights, 3, 3), expected, atol=2e-3)


def test_no_cow_is_on_both_sides_of_a_fold_and_repeats_differ(drawn):
    folds, cows = cow_folds(drawn, repeats=2), np.array([walk.cow for walk in drawn])
    assert all(set(cows[fold.train]).isdisjoint(cows[fold.test]) for fold in folds)
    assert sorted(np.concatenate([fold.test for fold in folds[:5]])) == list(range(len(drawn)))
    assert {tuple(fold.test) for fold in folds[:5]} != {tuple(fold.test) for fold in folds[5:]}


def test_a_cows_label_cannot_reach_her_own_score(drawn):
    relabelled = [replace(walk, sprecher=4) if walk.cow == "1" else walk for walk in drawn]
    first, second = (out_of_fold(walks).probabilities[0] for walks in (drawn, relabelled))
    np.testing.assert_array_equal(first[2:4], second[2:4])
    assert not np.allclose(first, second)


def test_figures_match_scikit_learn_and_intervals_count_cows_not_walks():
    rng = np.random.default_rng(0)
    chances, truth = rng.random((1, 60)).round(1), rng.random(60) < 0.4
    once, tenfold = Calls(chances, truth), Calls(np.tile(chances, 10), np.tile(truth, 10))
    assert once.auc(np.arange(60)) == pytest.approx(roc_auc_score(truth, chances[0]))
    interval = Cows(np.arange(60), 0).interval(once.accuracy)
    assert Cows(np.arange(600) % 60, 0).interval(tenfold.accuracy) == pytest.approx(interval)
    assert interval[2] - interval[1] == pytest.approx(2 * 1.96 * 0.5 / 60**0.5, rel=0.15)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("b,7,6", "'6' is not a score"), ("b,,1", "no cow"), ("a,7,1", "repeats"), ("c,7,1", "c.csv")],
)
def test_a_fault_in_the_scores_is_named(tmp_path, row, cause):
    (tmp_path / "walks").mkdir()
    for name in "ab":
        write_rows(tmp_path / "walks" / f"{name}.csv", keypoint_rows(stick_walk([0, 1])))
    (tmp_path / "scores.csv").write_text(f"walk,cow,sprecher\na,7,2\n{row}\n")
    with pytest.raises(InputError, match=cause):
        load_scored_walks(tmp_path)


def test_a_farms_own_walks_set_the_scorer_for_that_farm(drawn, tmp_path):
    """Its camera makes every back look arched, which the shipped scorer takes for lameness."""

    def arched(walk):
        keypoints = walk.keypoints.copy()
        keypoints[:, MID_BACK, 1] -= 0.04
        return replace(walk, keypoints=keypoints)

    (tmp_path / "walks").mkdir()
    for each in drawn[::2]:
        write_walk(tmp_path / "walks" / f"{each.name}.csv", arched(each.walk))
    rows = [[each.name, each.cow, str(each.sprecher)] for each in drawn[::2]]
    write_rows(tmp_path / "scores.csv", [["walk", "cow", "sprecher"], *rows])
    relearn_scorer(
        tmp_path, tmp_path / "no public data", SHIPPED_MODELS, out := tmp_path / "new", 0
    )
    sound = arched(draw_walk(None, 0, 4.0, np.random.default_rng(1)))
    before, after = (Scorer.load(at).score(sound).probabilities[0] for at in (None, out))
    assert before < 0.5 < after
    assert (out / "shape.npz").read_bytes() == (SHIPPED_MODELS / "shape.npz").read_bytes()


def test_real_walks_of_unseen_cows_are_all_scored_and_well_ranked_on_both_farms(datasets):
    walks = load_both_farms(datasets)
    lessons = prepare_lessons(walks, 0)
    first, bonn = (out_of_fold(walks, farm=farm, lessons=lessons) for farm in (None, BONN))
    assert first.scored.all() and bonn.scored.all()
    assert roc_auc_score(first.mobility > 0, -first.probabilities[0, :, 0]) > 0.88
    assert roc_auc_score(first.mobility > 1, first.probabilities[0, :, 2:].sum(axis=1)) > 0.93
    assert roc_auc_score(bonn.mobility > 1, bonn.probabilities[0, :, 2:].sum(axis=1)) > 0.83
