"""A second farm, with its own camera, keypoints and vet: learned from, and never learned from."""

from collections.abc import Sequence

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.evaluation.gait import Scores, of_farm, out_of_fold
from hoofwatch.evaluation.scoring.intervals import CALL_COLUMNS, Calls, Cows
from hoofwatch.evaluation.scoring.wageningen import confusion, severe_table
from hoofwatch.evaluation.studies.findings import Findings, panels
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.calibration import fit_calibration
from hoofwatch.gait.mobility import LAME_FROM, at_least
from hoofwatch.gait.scorer import Scorer
from hoofwatch.training.gait import fit_scorers, prepare_lessons
from hoofwatch.training.walks import BONN, ScoredWalk

CALIBRATION_COWS = 15
DRAWS = 200


def evaluate_bonn(
    walks: Sequence[ScoredWalk], stranger: Scorer | None, repeats: int, seed: int
) -> Findings:
    """`walks` are both farms'. `stranger` stands in for a scorer trained on the first alone."""
    lessons = prepare_lessons(walks, seed)
    bonn = out_of_fold(walks, repeats, seed, farm=BONN, lessons=lessons)
    first = out_of_fold(walks, repeats, seed, lessons=lessons)
    others = [lesson for lesson in lessons if lesson and lesson.farm != BONN]
    stranger = stranger or fit_scorers(others, seed)[walks[0].farm]
    unseen = Scores.of(
        [[stranger.score(walk.walk) for walk in of_farm(walks, BONN)]], bonn.mobility
    )
    calibrated = _calibrated_on_others(unseen.probabilities[0], bonn.mobility, bonn.cows, seed)
    lameness = {
        "Both farms, by cow": at_least(bonn.probabilities)[..., LAME_FROM - 1],
        "Never trained on Bonn": at_least(unseen.probabilities)[..., LAME_FROM - 1],
        f"The same, calibrated on {CALIBRATION_COWS} other cows": calibrated,
    }
    cows, lame = Cows(bonn.cows, seed), bonn.mobility >= LAME_FROM
    rows = [[name, *cows.cells(Calls(chances, lame))] for name, chances in lameness.items()]
    title = (
        f"Real walks at Bonn, score 3 and above: {bonn.scored.sum()} of {len(lame)} scored, "
        f"{len(set(bonn.cows))} cows, {repeats} repeats"
    )
    plot, axes = panels(list(lameness)[:2])
    jitter = np.random.default_rng(seed).uniform(-0.2, 0.2, len(lame))
    for panel, chances in zip(axes, lameness.values(), strict=False):
        panel.plot(bonn.mobility + jitter, chances.mean(axis=0), ".")
        panel.axhline(0.5, linestyle=":", color="grey")
        panel.set(xlabel="Vet's score, as mobility", ylabel="Lameness probability", xticks=range(4))
    severe = severe_table({"Wageningen": first, "Bonn": bonn}, seed)
    return Findings(
        [Table(title, ["Scorer", *CALL_COLUMNS], rows), confusion(bonn, cows), severe], plot
    )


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
