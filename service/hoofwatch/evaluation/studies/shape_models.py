"""How closely each kind of shape model redraws shapes from a few components (thesis 4.4)."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from sklearn.decomposition import PCA

from hoofwatch.arrays import Floats
from hoofwatch.evaluation.studies import schemes
from hoofwatch.evaluation.studies.cow_shapes import load_poses, skeletons
from hoofwatch.evaluation.studies.findings import Findings, beside, panels
from hoofwatch.evaluation.studies.schemes import Encoded, Shapes
from hoofwatch.evaluation.table import Table
from hoofwatch.shape import topology
from hoofwatch.shape.rig import SEED_BUILD, pose_shapes, with_rigid_back

SCHEMES: dict[str, Callable[[Shapes], Encoded]] = {
    "PDM": partial(schemes.procrustes, rotate=False),
    "VDM": schemes.open_vectors,
    "Polar, relative angles": partial(schemes.polar, relative=True),
    "Polar, absolute angles": partial(schemes.polar, relative=False),
    "PDM, rotation aligned": partial(schemes.procrustes, rotate=True),
    "PDM, unaligned": schemes.unaligned,
    "VDM, Hoofwatch's": schemes.product_vectors,
}
# Figs. 4.7 to 4.9, for the first four schemes and 1 to 5 components. All are 0 with 6.
PUBLISHED = {
    22.5: [
        (5.17, 3.03, 1.23, 0.69, 0.39),
        (7.35, 4.60, 1.23, 0.72, 0.04),
        (8.60, 6.91, 1.27, 0.73, 0.05),
        (7.93, 5.15, 1.26, 0.72, 0.05),
    ],
    45.0: [
        (9.99, 5.52, 1.62, 1.43, 0.76),
        (13.92, 8.61, 1.50, 0.92, 0.37),
        (17.77, 13.94, 1.46, 1.37, 0.81),
        (16.24, 10.97, 1.45, 1.36, 0.81),
    ],
    90.0: [
        (21.40, 12.40, 5.41, 3.35, 1.52),
        (28.64, 19.66, 4.24, 2.81, 1.04),
        (35.92, 26.45, 3.74, 3.68, 0.92),
        (33.68, 21.91, 3.69, 3.68, 0.92),
    ],
}
_PENDULUM_COMPONENTS, _COW_COMPONENTS = (1, 2, 3, 4, 5), (2, 4, 8, 16, 24)
_ARM, _NOISE = 40.0, 1.0  # pixels; the thesis gives neither
_FREQUENCIES = np.sqrt([1, 2, 5])
_SAMPLES = 2000


def run(datasets: Path, seed: int) -> Findings:
    rng = np.random.default_rng(seed)
    names = [f"Pendulums, {swing:g}°" for swing in PUBLISHED]
    plot, axes = panels([*names, "Real cows' keypoints", "Outlines on those keypoints"])
    tables = []
    for panel, (swing, published) in zip(axes, PUBLISHED.items(), strict=False):
        title = f"Simulated pendulums, {swing:g}°: RMS error in pixels (thesis in brackets)"
        shapes = pendulums(swing, _NOISE, rng)
        tables.append(_compare(title, shapes, _PENDULUM_COMPONENTS, published, panel))
        panel.set_ylabel("RMS error, pixels")
    real = load_poses(datasets)
    for_training = rng.permutation(real.cows.max() + 1)[real.cows] % 2 == 0
    outlines = pose_shapes(with_rigid_back(real.poses), SEED_BUILD)[:, topology.LANDMARKS]
    parents = np.arange(-1, topology.LANDMARKS.stop - 1)
    parents[topology.PART_STARTS[:-1]] = [
        0,
        *[topology.BELLY.start] * 2,
        *[topology.UDDER.stop] * 2,
    ]
    cows = {
        "Real cows' 17 keypoints": skeletons(100 * real.poses, for_training),
        "Simulated outlines on those keypoints": Shapes(
            100 * outlines, parents, topology.PARTS, for_training
        ),
    }
    for panel, (name, shapes) in zip(axes[len(PUBLISHED) :], cows.items(), strict=True):
        title = f"{name}: RMS error in % of the back's length, on cows not trained on"
        tables.append(_compare(title, shapes, _COW_COMPONENTS, [], panel))
        panel.set_ylabel("RMS error, % of back")
    plot.legend(*axes[0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.84, 0.27))
    return Findings(tables, plot)


def pendulums(swing_degrees: float, noise: float, rng: np.random.Generator) -> Shapes:
    """Three arms end to end. The first one's tip slides along a line, and the others turn."""
    angles = np.radians(swing_degrees) * np.sin(rng.uniform(0, 1e3, (_SAMPLES, 1)) * _FREQUENCIES)
    arms = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    arms[:, 0, 0], arms[:, 0, 1] = angles[:, 0], 1
    points = _ARM * np.pad(arms, ((0, 0), (1, 0), (0, 0))).cumsum(axis=1)
    points[:, 1:] += rng.normal(0, noise, arms.shape)
    return Shapes(points, np.array([0, 0, 1, 2]), [slice(0, 4)], np.arange(_SAMPLES) % 2 == 0)


def redrawing_errors(shapes: Shapes, encoded: Encoded, components: int) -> Floats:
    """The RMS distance between each shape's points and the model's, once their centres agree."""
    model = PCA(components, svd_solver="covariance_eigh").fit(encoded.vectors[shapes.for_training])
    gaps = encoded.decode(model.inverse_transform(model.transform(encoded.vectors))) - shapes.points
    errors: Floats = np.sqrt(gaps.var(axis=1).sum(axis=-1))
    return errors


def _compare(
    title: str,
    shapes: Shapes,
    counts: Sequence[int],
    published: Sequence[Sequence[float]],
    panel: Axes,
) -> Table:
    rows = []
    for number, (name, scheme) in enumerate(SCHEMES.items()):
        encoded = scheme(shapes)
        errors = [redrawing_errors(shapes, encoded, n)[~shapes.for_training].mean() for n in counts]
        quoted = published[number] if number < len(published) else [None] * len(counts)
        rows.append([name, *(beside(*pair, 2) for pair in zip(errors, quoted, strict=True))])
        panel.plot(counts, errors, "o-" if number < 4 else ".--", label=name)
    panel.set(xlabel="components", xticks=counts, ylim=0)
    return Table(title, ["Components", *map(str, counts)], rows)
