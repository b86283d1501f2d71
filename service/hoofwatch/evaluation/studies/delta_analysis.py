"""Delta Analysis against PCA and LDA, at naming individuals and at redrawing them (thesis 5.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial.distance import cdist

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.evaluation.studies import spaces
from hoofwatch.evaluation.studies.cow_shapes import CowPoses, load_poses, skeletons
from hoofwatch.evaluation.studies.figures import KINDS, draw_figure, draw_sizes
from hoofwatch.evaluation.studies.findings import Findings, beside, panels
from hoofwatch.evaluation.studies.schemes import open_vectors
from hoofwatch.evaluation.table import Table
from hoofwatch.training.shapes.delta import between_class_axes, within_class_axes
from hoofwatch.training.shapes.polygon import sides_of
from hoofwatch.training.shapes.seed_fit import unit_seed

Quoted = Sequence[float | None]

# Each space, then figs. 5.5 and 5.6 for 1 to 4, half and all of the components.
SPACES: dict[str, tuple[spaces.Space, Quoted, Quoted]] = {
    "Delta": (
        spaces.delta,
        (88.5, 99.5, 99.5, 99.5, 90, 94.5),
        (30.3, 53.5, 60.6, 60.6, 73.7, 73.7),
    ),
    "Delta, Mahalanobis": (
        spaces.mahalanobis(spaces.delta),
        (88.5, 97, 99, 96, 85.5, 85.5),
        (30.3, 53.5, 58.6, 59.6, 72.7, 73.7),
    ),
    "Delta, in deviations": (spaces.delta_in_deviations, [None] * 6, [None] * 6),
    "PCA": (
        spaces.principal,
        (86.5, 81, 96, 95, 95.5, 95.5),
        (10.1, 24.2, 36.4, 40.4, 47.5, 47.5),
    ),
    "PCA, Mahalanobis": (
        spaces.mahalanobis(spaces.principal),
        (86.5, 52, 78, 79, 95, 98),
        (11.1, 25.3, 41.4, 43.4, 85.86, 97.8),
    ),
    "LDA": (
        spaces.discriminant,
        (71.5, 93, 91, 89, 40, 24.5),
        (23.2, 36.4, 47.5, 49.5, 22.2, 34.3),
    ),
    "PCA, then LDA": (
        spaces.after_pca(spaces.discriminant),
        (27.5, 57, 60.5, 73.5, 42.5, 44.5),
        (26.3, 43.4, 59.6, 35.4, 66.7, 96.0),
    ),
    "Half of PCA, then LDA": (
        spaces.after_pca(spaces.discriminant, 0.5),
        (46, 62, 71, 76.5, 33.5, None),
        (28.3, 41.4, 50.5, 45.5, 55.6, None),
    ),
    "PCA, then Delta": (
        spaces.after_pca(spaces.delta),
        (28.5, 65, 87, 92, 98, 98),
        (11.1, 13.1, 14.1, 13.1, 53.5, 60.6),
    ),
}
# Fig. 5.11, for triangle people and then cows.
PUBLISHED_ERRORS = {
    "PCA": ((11.4, 3.8, 2.4, 1.5, 0), (18.3, 15.4, 13.9, 12.4, 8.6)),
    "Delta": ((14.9, 10.3, 8.3, 7.8, 0), (19.0, 17.5, 16.4, 15.6, 12.5)),
}
_REDRAWING_COMPONENTS = (2, 4, 6, 8, 16)
_INDIVIDUALS, _EXAMPLES = 10, 10  # examples of each to train on, and as many to test on
_DRAWS = 50
_CORNER_NOISE = 1.0  # pixels


@dataclass(frozen=True)
class Sample:
    vectors: Floats
    classes: Ints
    for_training: Bools


def run(datasets: Path, seed: int) -> Findings:
    rng, real = np.random.default_rng(seed), load_poses(datasets)
    sets = {
        "Generated triangle people": [triangle_people(rng) for _ in range(_DRAWS)],
        "Real cows' keypoints": [some_cows(real, rng) for _ in range(_DRAWS)],
    }
    plot, axes = panels([*sets, "Redrawing"])
    tables, rows = [], []
    for number, (name, samples) in enumerate(sets.items()):
        tables.append(_naming(name, samples, number, axes[number]))
        for method, published in PUBLISHED_ERRORS.items():
            errors = [
                float(np.mean([redrawing_error(each, method, count) for each in samples]))
                for count in _REDRAWING_COMPONENTS
            ]
            rows.append([name, method, *map(beside, errors, published[number])])
            style = f"{'ok' if number else 'sC7'}{'-' if method == 'Delta' else '--'}"
            label = f"{method}, {'cows' if number else 'triangles'}"
            axes[2].plot(_REDRAWING_COMPONENTS, errors, style, label=label)
    axes[2].set(xlabel="components", ylabel="error, % of a vector", ylim=0)
    axes[2].legend(fontsize=8)
    plot.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    title = "Redrawing: mean error in % of the mean vector's length (thesis in brackets)"
    tables.append(Table(title, ["Data", "Components", *map(str, _REDRAWING_COMPONENTS)], rows))
    return Findings(tables, plot)


def triangle_people(rng: np.random.Generator) -> Sample:
    classes = np.repeat(np.arange(_INDIVIDUALS), 2 * _EXAMPLES)
    sizes = np.array([draw_sizes(rng) for _ in range(_INDIVIDUALS)])
    corners = np.array([draw_figure(KINDS[0], own, rng) for own in sizes[classes]])
    corners += rng.normal(0, _CORNER_NOISE, corners.shape)
    vectors = np.array([sides_of(unit_seed(figure)).ravel() for figure in corners])
    return Sample(vectors, classes, np.arange(len(classes)) % 2 == 0)


def some_cows(real: CowPoses, rng: np.random.Generator) -> Sample:
    """Poses of cows with two walks or more. No walk gives both training and test poses."""
    walks = {cow: np.unique(real.walks[real.cows == cow]) for cow in np.unique(real.cows)}
    cows = rng.choice([cow for cow in walks if len(walks[cow]) > 1], _INDIVIDUALS, replace=False)
    chosen = np.concatenate(
        [
            rng.choice(np.flatnonzero(np.isin(real.walks, half)), _EXAMPLES, replace=False)
            for cow in cows
            for half in np.array_split(rng.permutation(walks[cow]), 2)
        ]
    )
    for_training = np.arange(len(chosen)) // _EXAMPLES % 2 == 0
    vectors = open_vectors(skeletons(real.poses[chosen], for_training)).vectors
    return Sample(vectors, real.cows[chosen], for_training)


def accuracy(sample: Sample, axes: Floats) -> float:
    """The percentage of test items whose nearest training item is of their own class."""
    projected, known = sample.vectors @ axes.T, sample.for_training
    nearest = cdist(projected[~known], projected[known]).argmin(axis=1)
    return float(100 * np.mean(sample.classes[known][nearest] == sample.classes[~known]))


def redrawing_error(sample: Sample, method: str, count: int) -> float:
    """Of the least-squares fit to test items (eq. 5.5); Delta takes half from each space."""
    data, classes = sample.vectors[sample.for_training], sample.classes[sample.for_training]
    axes = spaces.principal(data, classes)[:count]
    if method == "Delta":
        halves = (within_class_axes, between_class_axes)
        axes = np.vstack([half(data, classes, count // 2) for half in halves])
    tested = sample.vectors[~sample.for_training]
    changes = tested - data.mean(axis=0)
    missed = changes - changes @ np.linalg.pinv(axes) @ axes
    error, size = (np.linalg.norm(each.reshape(-1, 2), axis=1).mean() for each in (missed, tested))
    return float(100 * error / size)


def _naming(data: str, samples: Sequence[Sample], number: int, panel: Axes) -> Table:
    dimensions = samples[0].vectors.shape[1]
    counts = (1, 2, 3, 4, dimensions // 2, dimensions)
    columns, rows = ["1", "2", "3", "4", "Half", "All"], []
    for name, (space, *published) in SPACES.items():
        learned = [space(s.vectors[s.for_training], s.classes[s.for_training]) for s in samples]
        scores = [
            float(np.mean([accuracy(s, a[:count]) for s, a in zip(samples, learned, strict=True)]))
            for count in counts
        ]
        rows.append([name, *map(beside, scores, published[number])])
        panel.plot(columns, scores, "o-" if name.startswith("Delta") else ".--", label=name)
    panel.set(xlabel="components", ylabel="named correctly, %", ylim=(0, 102))
    title = f"{data}, {dimensions} dimensions: % named correctly (thesis in brackets)"
    return Table(title, ["Components", *columns], rows)
