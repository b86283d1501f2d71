"""The benchmark: cross-validation by cow on a folder of scored walks."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import track

from hoofwatch.arrays import Floats, Ints
from hoofwatch.evaluation.gait import (
    DISTURBED,
    PARTS,
    Fold,
    OutOfFold,
    cow_folds,
    of_farm,
    out_of_fold,
)
from hoofwatch.evaluation.scoring.baselines import BASELINES, Baseline
from hoofwatch.evaluation.scoring.intervals import CALL_COLUMNS, Calls, Cows, difference
from hoofwatch.evaluation.studies.findings import Findings, panels
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.calibration import weighted_kappa
from hoofwatch.gait.measuring import Measured, measure
from hoofwatch.gait.mobility import SCORES, at_least, mobility_scores
from hoofwatch.training.ordinal import LAME_ON_FARMS
from hoofwatch.training.walks import ScoredWalk

QUESTIONS = ("Sprecher 2 and above (mobility 1-3)", "Lame (mobility 2-3)")
BIN_EDGES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001])


def evaluate_walks(
    walks: Sequence[ScoredWalk], repeats: int, baselines: bool, seed: int
) -> Findings:
    """Of the first farm's walks. Any other farm's help to train."""
    results, walks = out_of_fold(walks, repeats, seed, DISTURBED | PARTS), of_farm(walks)
    cows = Cows(results.cows, seed)
    tables = [_agreement(results, cows), confusion(results, cows), _parts(results)]
    if baselines:
        folds = cow_folds(walks, repeats, seed)
        tables.append(_against_baselines(walks, folds, results, cows, seed))
    return Findings(tables, _calibration_plot(results, cows))


def severe_table(farms: dict[str, OutOfFold], seed: int) -> Table:
    """Specificity is among walks of mobility 0 and 1."""
    chances = [at_least(each.probabilities)[..., 1] for each in farms.values()]
    mobility = [each.mobility for each in farms.values()]
    cows = [each.cows * len(farms) + place for place, each in enumerate(farms.values())]
    everything = np.hstack(chances), np.hstack(mobility), np.hstack(cows)
    rows = []
    for name, (lame, scores, numbers) in zip(
        [*farms, "Both"], [*zip(chances, mobility, cows, strict=True), everything], strict=True
    ):
        figures = Calls(lame, scores == 3).sensitivity, Calls(lame, scores >= 2).specificity
        cells = [Cows(numbers, seed).cell(figure, ".0%") for figure in figures]
        rows.append([name, str((scores == 3).sum()), *cells])
    columns = ["Farm", "Severe walks", "Called lame", "Specificity"]
    return Table("Severe real walks, by scorers that never saw their cows", columns, rows)


def _parts(results: OutOfFold) -> Table:
    rows = []
    for kind in PARTS:
        scores = results.changed[kind]
        shares = [
            scores.scored[:, results.mobility == score].mean() for score in set(results.mobility)
        ]
        severest = at_least(scores.probabilities)[..., 1:].max(axis=(0, 1))
        cells = " / ".join(f"{share:.0%}" for share in shares), f"{scores.weights.mean():.2f}"
        rows.append([kind, *cells, *(f"{chance:.0%}" for chance in severest)])
    columns = ["Part", "Scored, by mobility", "Mean weight", "Highest chance of lame", "Of severe"]
    return Table("Parts of the same walks", columns, rows)


def _calls(probabilities: Floats, mobility: Ints) -> list[Calls]:
    chances = at_least(probabilities)
    return [Calls(chances[..., cut], mobility > cut) for cut in range(len(QUESTIONS))]


def _agreement(results: OutOfFold, cows: Cows) -> Table:
    rows = []
    for kind, scores in ({"whole": results.whole} | results.changed).items():
        for question, calls in zip(
            QUESTIONS, _calls(scores.probabilities, results.mobility), strict=True
        ):
            rows.append([question, kind, *cows.cells(calls)])
    title = (
        f"Real walks: {results.scored.sum()} of {len(results.scored)} scored, "
        f"{len(set(results.cows))} cows, five folds by cow, {len(results.probabilities)} repeats"
    )
    return Table(title, ["Question", "Keypoints", *CALL_COLUMNS], rows)


def confusion(results: OutOfFold, cows: Cows) -> Table:
    given = mobility_scores(results.probabilities)

    def kappa(walks: Ints) -> float:
        observed = np.tile(results.mobility[walks], len(given))
        return weighted_kappa(given[:, walks].ravel(), observed) or 0.0

    rows = []
    for score in range(SCORES):
        counts = np.bincount(given[:, results.mobility == score].ravel(), minlength=SCORES)
        rows.append([str(score), *(f"{count / len(given):.1f}" for count in counts)])
    title = f"Walks by score, mean of the repeats. Linear weighted kappa {cows.cell(kappa, '.2f')}"
    return Table(title, ["Observers", *(f"Given {score}" for score in range(SCORES))], rows)


def _against_baselines(
    walks: Sequence[ScoredWalk], folds: list[Fold], results: OutOfFold, cows: Cows, seed: int
) -> Table:
    measured = [measure(walk.walk) for walk in walks]
    usable = {
        place: each
        for place, each in enumerate(measured)
        if isinstance(each, Measured) and each.strides
    }
    ours = _calls(results.probabilities, results.mobility)[0]

    def run(name: str, baseline: Baseline) -> Calls:
        chances = ours.chances.copy()  # an unscored walk gets the same answer from everyone
        for fold in track(folds, name, console=Console(stderr=True), transient=True):
            train, test = (
                places[np.isin(places, list(usable))] for places in (fold.train, fold.test)
            )
            known, unknown = ([usable[place] for place in places] for places in (train, test))
            chances[fold.repeat, test] = baseline(
                known, ours.truth[train], results.cows[train], unknown, seed + fold.repeat
            )
        return Calls(chances, ours.truth)

    rows = []
    for name, baseline in BASELINES.items():
        theirs = run(name, baseline)
        accuracy_gain = cows.cell(difference(ours.accuracy, theirs.accuracy), "+.1%")
        auc_gain = cows.cell(difference(ours.auc, theirs.auc), "+.3f")
        rows.append([name, *cows.cells(theirs)[:2], accuracy_gain, auc_gain])
    columns = ["Baseline", "Accuracy", "AUC", "Our gain in accuracy", "Our gain in AUC"]
    return Table(
        f"{QUESTIONS[0]}: baselines on the same folds, with paired differences", columns, rows
    )


def _calibration_plot(results: OutOfFold, cows: Cows) -> Figure:
    kinds = {"whole": results.whole} | {kind: results.changed[kind] for kind in PARTS}
    titles = [f"{question}: {kind}" for question in ("Not sound", "Lame") for kind in kinds]
    plot, axes = panels(titles, len(kinds))
    both = zip(
        *(_calls(each.probabilities, results.mobility) for each in kinds.values()), strict=True
    )
    for panel, calls in zip(axes, chain(*both), strict=True):
        bins = np.digitize(calls.chances, BIN_EDGES)
        for number in np.unique(bins):
            visits = (bins == number).sum(axis=0)

            def observed(walks: Ints, visits: Ints = visits, calls: Calls = calls) -> float:
                total = visits[walks].sum()
                return float(visits[walks] @ calls.truth[walks] / total) if total else np.nan

            share, low, high = cows.interval(observed)
            stated = calls.chances[bins == number].mean()
            panel.plot([stated, stated], [low, high], color="C0")
            panel.plot(stated, share, "o", color="C0")
        panel.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
        panel.set(xlabel="Stated probability", ylabel="Share of real walks")
    lame, stated = (results.mobility > 1).mean(), np.linspace(0.001, 0.999)
    odds = stated / (1 - stated) * lame / (1 - lame) * (1 - LAME_ON_FARMS) / LAME_ON_FARMS
    for panel in axes[len(kinds) :]:
        panel.plot(stated, odds / (1 + odds), "--", color="C1", label=f"expected, {lame:.0%} lame")
    axes[len(kinds)].legend(frameon=False, fontsize=8)
    return plot
