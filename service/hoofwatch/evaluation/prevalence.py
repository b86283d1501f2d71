"""Marks the estimate of how much of a herd is lame, on simulated herds whose truth is known."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hoofwatch.errors import InputError
from hoofwatch.evaluation.alerts import COWS, PARTIAL, errors_of, timelines_of
from hoofwatch.evaluation.gait import OutOfFold
from hoofwatch.health.course import Course, replay
from hoofwatch.health.estimate import estimate
from hoofwatch.herd.rules import Rules
from hoofwatch.herd.timeline import level_of
from hoofwatch.simulation.herd import IMPERFECT, MILKINGS_A_DAY, SUDDEN, Herd, draw_passes
from hoofwatch.simulation.score_errors import ScoreErrors

SHARES = (0.05, 0.25, 0.6)
DAYS = 10
CLOSE = 0.04


def report(scored: OutOfFold, herds: int, seed: int) -> Iterator[str]:
    """The lines of a Markdown table."""
    rng, measured = np.random.default_rng(seed), errors_of(scored)
    yield f"{herds} simulated herds of {COWS} cows a row, with the errors of held-out real walks.\n"
    yield (
        "| Errors | Truly lame | Scored 2 or 3 | Estimate | Within 4 points"
        " | Interval holds the truth | Its width |"
    )
    yield "|---" * 7 + "|"
    for name, errors in (
        ("As measured", [measured] * herds),
        ("Of resampled cows", [_resampled(scored, rng) for _ in range(herds)]),
    ):
        for truth in SHARES:
            counted, share, low, high = np.array(
                [_report_herd(each, truth, rng) for each in errors]
            ).T
            close, holds = abs(share - truth) <= CLOSE + 1e-9, (low <= truth) & (truth <= high)
            width = 100 * (high - low).mean()
            yield (
                f"| {name} | {truth:.0%} | {counted.mean():.1%} | {share.mean():.1%}"
                f" | {close.mean():.0%} | {holds.mean():.0%} | {width:.0f} points |"
            )


def _resampled(scored: OutOfFold, rng: np.random.Generator) -> ScoreErrors:
    """The errors that another draw of as many real cows might have shown."""
    while True:
        cows = rng.choice(np.unique(scored.cows), len(set(scored.cows)))
        walks = [np.flatnonzero(scored.scored & (scored.cows == cow)) for cow in cows]
        with suppress(InputError):  # a draw with no severe cow
            errors = errors_of(scored, np.concatenate(walks))
            # A cow that is drawn twice would seem to repeat herself exactly.
            return replace(errors, lasting_share=errors_of(scored).lasting_share)


def _report_herd(errors: ScoreErrors, truth: float, rng: np.random.Generator) -> tuple[float, ...]:
    lame = np.arange(COWS) < round(truth * COWS)
    mobility = np.where(lame, 2 + (rng.random(COWS) < SUDDEN), rng.random(COWS) < IMPERFECT)
    herd = Herd(mobility[:, None].repeat(DAYS * MILKINGS_A_DAY, axis=1), [])
    timelines = timelines_of(draw_passes(herd, errors, rng, partial=PARTIAL))
    return figures_of([replay(timeline, Rules())[0] for timeline in timelines.values()])


def figures_of(courses: list[Course]) -> tuple[float, ...]:
    """The share of these cows that score 2 or 3, the estimate, and the ends of its interval."""
    counted = np.mean([level_of(course.log_odds(Rules())) > 0 for course in courses])
    found = estimate(Counter(course.evidence for course in courses))
    assert found, "a herd has cows"
    return float(counted), found.share, found.low, found.high
