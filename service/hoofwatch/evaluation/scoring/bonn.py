"""A second farm, with its own camera, keypoints and vet: learned from, and never learned from."""

from collections.abc import Sequence

import numpy as np

from hoofwatch.evaluation.gait import Scores, of_farm, out_of_fold
from hoofwatch.evaluation.scoring.calibrating import calibration_table
from hoofwatch.evaluation.scoring.intervals import CALL_COLUMNS, Calls, Cows
from hoofwatch.evaluation.scoring.wageningen import confusion, severe_table
from hoofwatch.evaluation.studies.findings import Findings, panels
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.mobility import LAME_FROM, at_least
from hoofwatch.gait.scorer import Scorer
from hoofwatch.training.gait import fit_scorers, prepare_lessons
from hoofwatch.training.walks import BONN, ScoredWalk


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
    lameness = {
        "Both farms, by cow": at_least(bonn.probabilities)[..., LAME_FROM - 1],
        "Never trained on Bonn": at_least(unseen.probabilities)[..., LAME_FROM - 1],
    }
    cows, lame = Cows(bonn.cows, seed), bonn.mobility >= LAME_FROM
    rows = [[name, *cows.cells(Calls(chances, lame))] for name, chances in lameness.items()]
    title = (
        f"Real walks at Bonn, score 3 and above: {bonn.scored.sum()} of {len(lame)} scored, "
        f"{len(set(bonn.cows))} cows, {repeats} repeats"
    )
    plot, axes = panels(list(lameness))
    jitter = np.random.default_rng(seed).uniform(-0.2, 0.2, len(lame))
    for panel, chances in zip(axes, lameness.values(), strict=True):
        panel.plot(bonn.mobility + jitter, chances.mean(axis=0), ".")
        panel.axhline(0.5, linestyle=":", color="grey")
        panel.set(xlabel="Vet's score, as mobility", ylabel="Lameness probability", xticks=range(4))
    calibrating = calibration_table(unseen.probabilities[0], bonn.mobility, bonn.cows, seed)
    severe = severe_table({"Wageningen": first, "Bonn": bonn}, seed)
    return Findings(
        [Table(title, ["Scorer", *CALL_COLUMNS], rows), confusion(bonn, cows), severe, calibrating],
        plot,
    )
