"""Whether a change in the scores is the camera's or the floor's doing, and not the cows'."""

import math
import statistics
from collections.abc import Sequence
from typing import Literal

FEWEST_COWS = 15
HERD_SHIFT = 1.2  # the median cow's rise in log-odds that counts; one mobility score is about 3
SURE, LIKELY = 3.8, 2.0  # z values of a sign test; SURE is high because every pass repeats the test

PASSES_TO_LEARN_VIEW = 15
PASSES_TO_JUDGE_VIEW = 9
LEAST_MOVE = (0.2, 0.05, 2.5)  # in the logarithm of her size, in picture heights, in degrees

Viewpoint = Sequence[float]  # back length, ground height and tilt, as in `pipeline.finished`
UsualView = Sequence[Sequence[float]]  # for each of those, its median and how far it may stray


def herd_verdict(rises: Sequence[float]) -> Literal["shifted", "usual", "unsure"]:
    """`rises` says, for each cow in one milking, how much worse she walked than lately."""
    if len(rises) < FEWEST_COWS:
        return "unsure"
    middle = statistics.median(rises)
    if abs(middle) >= HERD_SHIFT:
        return "shifted" if abs(_sign_test(rises, 0)) >= SURE else "unsure"
    within = min(-_sign_test(rises, HERD_SHIFT), _sign_test(rises, -HERD_SHIFT)) >= LIKELY
    return "usual" if within else "unsure"


def _sign_test(values: Sequence[float], middle: float) -> float:
    """The sign test's z for values lying above `middle`."""
    return sum((value > middle) - (value < middle) for value in values) / math.sqrt(len(values))


def learn_view(viewpoints: Sequence[Viewpoint]) -> UsualView:
    usual = []
    for values, least in zip(
        zip(*map(_measures, viewpoints), strict=True), LEAST_MOVE, strict=True
    ):
        middle = statistics.median(values)
        scatter = statistics.median(abs(value - middle) for value in values)
        usual.append([middle, max(least, 3 * scatter)])
    return usual


def strays(viewpoint: Viewpoint, usual: UsualView) -> list[int]:
    """For each measure: 1 if it is too high, -1 if too low, and 0 if it is as usual."""
    return [
        (value > middle + leeway) - (value < middle - leeway)
        for value, (middle, leeway) in zip(_measures(viewpoint), usual, strict=True)
    ]


def view_verdict(latest: Sequence[Sequence[int]]) -> Literal["moved", "usual", "unsure"]:
    """From the `strays` of the latest passes, of which all but one must agree."""
    enough = PASSES_TO_JUDGE_VIEW - 1
    if any(abs(sum(measure)) >= enough for measure in zip(*latest, strict=True)):
        return "moved"
    return "usual" if sum(not any(stray) for stray in latest) >= enough else "unsure"


def _measures(viewpoint: Viewpoint) -> tuple[float, float, float]:
    back_length, ground_height, tilt_deg = viewpoint
    return math.log(back_length), ground_height, tilt_deg
