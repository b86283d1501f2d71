"""How much accuracy the camera path loses: real scored walks, rendered to video and tracked."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.evaluation.gait import cow_numbers, fold_scorers, of_farm
from hoofwatch.evaluation.scoring.cameras import MOUNTS, Filming
from hoofwatch.evaluation.scoring.intervals import Calls, Cows, difference
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking import lanes
from hoofwatch.evaluation.tracking.outlines import passes_in
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.recording import record
from hoofwatch.simulation.traffic import Entry, single_file
from hoofwatch.tracking.fitter import Searcher
from hoofwatch.training.shapes.shape_model import Poses, learn_shape_model
from hoofwatch.training.walks import ScoredWalk

_BUILDS = 400


def filmed_table(models: Models, walks: Sequence[ScoredWalk], seed: int) -> Table:
    rng, tested, keyed = np.random.default_rng(seed), [], []
    filmed: list[GaitScore] = []
    for scorer, own in fold_scorers(walks, seed):
        others = [walk for walk in of_farm(walks) if walk.cow not in {each.cow for each in own}]
        own = lanes.unseen_walks(models, own)
        tested += own
        keyed += [scorer.score(walk.walk) for walk in own]
        scene = replace(lanes.PLAIN, seed=int(rng.integers(2**31)))
        passes = _filmed(_without(models, scorer, others, rng), own, scene)
        filmed += [each.gait if each else GaitScore("missed") for each in passes]
    cows, mobility = Cows(cow_numbers(tested), seed), np.array([walk.mobility for walk in tested])
    rows = []
    for name, cut in (("Sprecher 2 and above", 1), ("Mobility 2 and above", 2)):
        first, second = (
            Calls(_chances(scores, cut), mobility >= cut) for scores in (keyed, filmed)
        )
        figures = (first.auc, second.auc, difference(second.auc, first.auc))
        rows.append([name, *(cows.cell(figure, ".3f") for figure in figures)])
    shares = np.array([[score.traits.get("particle_lame_share", 0.5) for score in filmed]])
    live = cows.cell(Calls(shares, mobility >= 1).auc, ".3f")
    rows.append(["Sprecher 2 and above, by the particles' share alone", "", live, ""])
    unscored = sum(not score.scored for score in filmed)
    title = f"AUC on {len(tested)} real walks, as keypoints and rendered ({unscored} unscored)"
    return Table(title, ["Question", "Keypoints", "Video", "Difference"], rows)


def _without(
    models: Models, scorer: Scorer, others: Sequence[ScoredWalk], rng: np.random.Generator
) -> Models:
    """The models, with every part that learns from walks relearned from other cows' alone."""
    builds = np.array([models.searcher.model.draw_build(rng).as_vector() for _ in range(_BUILDS)])
    shape = learn_shape_model(Poses([walk.walk for walk in others], scorer.models), builds, rng)
    return replace(models, scorer=scorer, searcher=Searcher(shape, scorer.models))


def as_video(
    models: Models, walks: Sequence[ScoredWalk], names: Sequence[str], seed: int
) -> Filming:
    """Every camera films the same cows, with the same coats and builds, before the same scenery."""
    rng = np.random.default_rng(seed)

    def film(scorer: Scorer, own: list[ScoredWalk]) -> dict[str, list[Walk | None]]:
        others = [walk for walk in of_farm(walks) if walk.cow not in {each.cow for each in own}]
        fresh = _without(models, scorer, others, rng)
        scene = replace(lanes.PLAIN, fps=15, seed=int(rng.integers(2**31)))
        filmed = {name: _filmed(fresh, own, scene.through(MOUNTS[name])) for name in names}
        return {
            name: [each.walk if each else None for each in passes]
            for name, passes in filmed.items()
        }

    return film


def _filmed(models: Models, walks: Sequence[ScoredWalk], scene: Scene) -> list[FinishedPass | None]:
    """Each walk's longest pass."""
    entries, rng = (
        [Entry(walk.name, walk.walk) for walk in walks],
        np.random.default_rng(scene.seed),
    )
    with TemporaryDirectory() as scratch:
        video = Path(scratch) / "lane.mp4"
        truth = record(scene, single_file(entries, models.searcher.model, scene, rng), video)
        followed = [lanes.attribute(finished, truth) for finished in passes_in(models, video)]
    followed.sort(key=lambda each: each.finished.end_s - each.finished.start_s)
    longest = {each.cow: each.finished for each in followed}
    return [longest.get(walker.cow) for walker, _ in truth]


def _chances(scores: Sequence[GaitScore], cut: int) -> Floats:
    """An unscored walk gets the mean of the rest, which says nothing about it."""
    chances = np.array(
        [sum(each.probabilities[cut:]) if each.probabilities else np.nan for each in scores]
    )
    chances[np.isnan(chances)] = np.nanmean(chances)
    return chances[None]
