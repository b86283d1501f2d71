"""What calibrating on a few of a farm's cows does to the accuracy on its other cows."""

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.calibration import Calibration, agreement, fit_calibration

COWS = (10, 15, 30)
BIASES = (0, 2, -2)  # added to every log-odds, as a camera that is off would
DRAWS = 200


def calibration_table(
    probabilities: Floats, mobility: Ints, cows: Ints, seed: int, draws: int = DRAWS
) -> Table:
    """`probabilities` must come from a scorer that never saw these cows."""
    rows = []
    for bias in BIASES:
        seen = Calibration(offsets=(bias,) * 3).apply_all(probabilities)
        rng, as_is = np.random.default_rng(seed), agreement(seen, mobility).accuracy
        gains = [
            sum(_gain(seen, mobility, cows, count, rng) for _ in range(draws)) / draws
            for count in COWS
        ]
        camera = f"Off by {bias:+}" if bias else "As it is"
        rows.append([camera, *(f"{as_is + gain:.1%}" for gain in [0, *gains])])
    title = f"Accuracy on the other cows after calibrating on some, the mean of {draws} draws"
    return Table(title, ["Camera", "Uncalibrated", *(f"{count} cows" for count in COWS)], rows)


def _gain(seen: Floats, mobility: Ints, cows: Ints, count: int, rng: np.random.Generator) -> float:
    """Before and after are of the same walks, so the luck of the draw cancels."""
    used = np.isin(cows, rng.permutation(np.unique(cows))[:count])
    if len(set(mobility[used])) < 2:
        return 0  # the product refuses to calibrate
    after = fit_calibration(seen[used], mobility[used], cows[used]).apply_all(seen[~used])
    before = agreement(seen[~used], mobility[~used])
    return agreement(after, mobility[~used]).accuracy - before.accuracy
