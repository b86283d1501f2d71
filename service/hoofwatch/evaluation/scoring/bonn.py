"""A second farm, with its own camera, keypoints and vet, scored by a model that never saw it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.evaluation.gait import cow_numbers
from hoofwatch.evaluation.scoring.intervals import CALL_COLUMNS, Calls, Cows
from hoofwatch.evaluation.studies.findings import Findings, panels
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.calibration import fit_calibration
from hoofwatch.gait.keypoint_file import read_walk
from hoofwatch.gait.mobility import LAME_FROM, SCORES, at_least
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.walk import Walk
from hoofwatch.shape.skeleton import NOSE, POLL
from hoofwatch.training.walks import ScoredWalk, read_scores, sprecher_score

STATED_FPS = 20
CALIBRATION_COWS = 15
DRAWS = 200
# In the order of `skeleton.KEYPOINTS`.
NAMES = (
    *("FLHoof", "FLFetlock", "LCarpal", "FRHoof", "FRFetlock", "RCarpal"),
    *("RLHoof", "RLFetlock", "LHock", "RRHoof", "RRFetlock", "RHock"),
    *("Head", "Atlas", "Withers", "Back2", "Back1"),
)
# Bonn marks the forehead and the atlas. These are the nose and the poll, as complex multiples of
# the line from atlas to forehead; a model read them off the data set's own diagram.
NOSE_AND_POLL = np.array([1.37 + 1.0j, 0.52 - 0.52j])


def load_bonn(folder: Path) -> list[ScoredWalk]:
    """The walks of the days on which the vet scored, on the Wageningen skeleton."""
    path = folder / "scores.csv"
    return [
        ScoredWalk(
            row["walk"],
            row["cow"],
            sprecher_score(path, row, "score"),
            _with_nose_and_poll(
                read_walk(folder / "walks" / f"{row['walk']}.csv", STATED_FPS, NAMES)
            ),
        )
        for row in read_scores(path, ["score", "scored_that_day"])
        if row["scored_that_day"].casefold() == "true"
    ]


def evaluate_bonn(walks: Sequence[ScoredWalk], scorer: Scorer, seed: int) -> Findings:
    scores = [scorer.score(walk.walk) for walk in walks]
    scored = [walk for walk, score in zip(walks, scores, strict=True) if score.scored]
    probabilities = np.array([score.probabilities for score in scores if score.scored])
    mobility, numbers = np.array([walk.mobility for walk in scored]), cow_numbers(scored)
    cows, lameness = Cows(numbers, seed), at_least(probabilities)[:, LAME_FROM - 1]
    before = Calls(lameness[None], mobility >= LAME_FROM)
    after = Calls(_calibrated_on_others(probabilities, mobility, numbers, seed), before.truth)
    rows = [["None", *cows.cells(before)], [f"{CALIBRATION_COWS} other cows", *cows.cells(after)]]
    title = (
        f"Real walks at Bonn, score 3 and above: {len(scored)} of {len(walks)} scored, "
        f"{len(set(numbers))} cows"
    )
    plot, (panel,) = panels(["Bonn, uncalibrated"])
    jitter = np.random.default_rng(seed).uniform(-0.2, 0.2, len(scored))
    panel.plot([walk.sprecher for walk in scored] + jitter, lameness, ".")
    panel.axhline(0.5, linestyle=":", color="grey")
    panel.set(xlabel="Vet's score", ylabel="Lameness probability", xticks=range(1, 6))
    tables = [
        Table(title, ["Calibration", *CALL_COLUMNS], rows),
        _flagged(lameness, mobility, cows),
    ]
    return Findings(tables, plot)


def _with_nose_and_poll(walk: Walk) -> Walk:
    forehead, atlas = (walk.keypoints[:, [NOSE, POLL]] @ [1, 1j]).T
    head = atlas[:, None] + (forehead - atlas)[:, None] * NOSE_AND_POLL
    keypoints = walk.keypoints.copy()
    keypoints[:, [NOSE, POLL]] = np.stack([head.real, head.imag], axis=-1)
    return Walk(walk.times_s, keypoints)


def _calibrated_on_others(probabilities: Floats, mobility: Ints, cows: Ints, seed: int) -> Floats:
    """Each walk's chance of lameness under several calibrations that did not use its cow."""
    rng = np.random.default_rng(seed)
    chances: list[list[float]] = [[] for _ in cows]
    for _ in range(DRAWS):
        used = np.isin(cows, rng.permutation(np.unique(cows))[:CALIBRATION_COWS])
        calibration = fit_calibration(probabilities[used], mobility[used])
        lameness = at_least(calibration.apply_all(probabilities))[:, LAME_FROM - 1]
        for place in np.flatnonzero(~used):
            chances[place].append(lameness[place])
    fewest = min(map(len, chances))
    return np.array([own[:fewest] for own in chances]).T


def _flagged(lameness: Floats, mobility: Ints, cows: Cows) -> Table:
    rows = []
    for score, name in zip(range(SCORES), ("1", "2", "3", "4-5"), strict=True):
        share = cows.cell(Calls(lameness[None], mobility == score).sensitivity, ".0%")
        rows.append([name, str((mobility == score).sum()), share])
    return Table("Called lame with no calibration", ["Vet's score", "Walks", "Share"], rows)
