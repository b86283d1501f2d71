"""Discrete Hypothesis Sampling against plain and re-sampling condensation (thesis 7.4.1, 7.4.2)."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hoofwatch.evaluation.studies.findings import Findings, beside, panels
from hoofwatch.evaluation.studies.hypothesis_sampling import HypothesisSampling
from hoofwatch.evaluation.studies.real_clips import on_real_clips
from hoofwatch.evaluation.studies.sampler_trials import Trial, film_cow
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking.variants import Variant
from hoofwatch.resources import SHIPPED_MODELS

PERCENTAGES = (0, 10, 30, 40, 50, 70, 90, 95)
# Fig. 7.19's mean errors at those percentages of re-sampling, for each number of samples.
PUBLISHED_SHARES = {
    250: (4.43, 4.30, 4.19, 4.19, 4.15, 4.18, 4.18, 4.45),
    500: (4.43, 4.31, 4.20, 4.19, 4.15, 4.09, 4.18, 4.31),
    1000: (4.21, 4.19, 4.07, 4.13, 3.97, 4.01, 4.02, 4.11),
}
# Fig. 7.13's for each number of iterations, all with 1,000 samples.
PUBLISHED_ITERATIONS = {1: 10.86, 2: 7.79, 3: 6.65, 5: 6.01, 8: 6.60, 20: 5.71, 50: 6.92}
_MOST = max(PUBLISHED_SHARES)


def condensation(samples: int, percentage: int) -> Variant:
    return Variant(particles=samples, particles_lead=True, resampled_share=percentage / 100)


def hypotheses(samples: int, iterations: int) -> Variant:
    return Variant(particles=samples, particles_lead=True, sampler=HypothesisSampling(iterations))


# Fig. 7.20: each method at the thesis's operating point, its mean error and that error's deviation.
METHODS = {
    "Discrete Hypothesis Sampling, 5 iterations": (hypotheses(_MOST, 5), 6.01, 4.85),
    "Plain condensation": (condensation(_MOST, 0), 4.21, 2.65),
    "Re-sampling condensation, 50%": (condensation(_MOST, 50), 3.97, 2.50),
    "Hoofwatch's setting": (Variant(particles_lead=True), None, None),
}
SHARES = {n: [condensation(n, each) for each in PERCENTAGES] for n in PUBLISHED_SHARES}
ITERATIONS = {
    n: {each: hypotheses(n, each) for each in PUBLISHED_ITERATIONS if n == _MOST or each == 5}
    for n in PUBLISHED_SHARES
}


def run(datasets: Path, models: Path | None, cows: int, seed: int) -> Findings:
    folder, rng = models or SHIPPED_MODELS, np.random.default_rng(seed)
    real = on_real_clips(
        datasets, folder, {name: variant for name, (variant, *_) in METHODS.items()}
    )
    settings = {variant for variant, _, _ in METHODS.values()}.union(*SHARES.values())
    settings = settings.union(*(row.values() for row in ITERATIONS.values()))
    trials = {variant: Trial(folder, variant) for variant in settings}
    for number in range(cows):
        shots = film_cow(folder, number, rng)
        for trial in trials.values():
            trial.run(shots, seed + number)
    errors = {variant: float(np.mean(trial.errors)) for variant, trial in trials.items()}
    tables = [_methods(trials, cows), _shares(errors), _iterations(errors)]
    return Findings([*tables, real], _plot(errors))


def _methods(trials: dict[Variant, Trial], cows: int) -> Table:
    rows = [
        [
            name,
            beside(float(np.mean(trials[variant].errors)), error, 2),
            beside(float(np.std(trials[variant].errors)), deviation, 2),
            f"{100 * np.mean(trials[variant].exchanged):.1f}",
            f"{np.mean(trials[variant].final_errors):.2f}",
            f"{1000 * np.median(trials[variant].step_times_s):.1f}",
        ]
        for name, (variant, error, deviation) in METHODS.items()
    ]
    return Table(
        f"{_MOST:,} samples on {cows} simulated cows: errors in % of the back's length "
        "(thesis in brackets, in pixels)",
        ["Method", "Best sample", "Deviation", "Legs exchanged, %", "Final keypoints", "ms a step"],
        rows,
    )


def _shares(errors: dict[Variant, float]) -> Table:
    rows = [
        [
            f"{samples:,} samples",
            *(beside(errors[c], q, 2) for c, q in zip(SHARES[samples], quoted, strict=True)),
        ]
        for samples, quoted in PUBLISHED_SHARES.items()
    ]
    title = "Condensation: the best sample's error, simulated (thesis in brackets)"
    return Table(title, ["Re-sampled", *(f"{each}%" for each in PERCENTAGES)], rows)


def _iterations(errors: dict[Variant, float]) -> Table:
    rows = [
        [
            f"{samples:,} samples",
            *(
                beside(errors[row[each]], quoted if samples == _MOST else None, 2)
                if each in row
                else ""
                for each, quoted in PUBLISHED_ITERATIONS.items()
            ),
        ]
        for samples, row in ITERATIONS.items()
    ]
    title = "Discrete Hypothesis Sampling: the best sample's error, simulated (thesis in brackets)"
    return Table(title, ["Iterations", *map(str, PUBLISHED_ITERATIONS)], rows)


def _plot(errors: dict[Variant, float]) -> Figure:
    plot, (left, right) = panels(["Condensation", "Discrete Hypothesis Sampling"])
    for samples, row in ITERATIONS.items():
        shares = [errors[variant] for variant in SHARES[samples]]
        left.plot(PERCENTAGES, shares, "o-", label=f"{samples:,} samples")
        right.plot(list(row), [errors[variant] for variant in row.values()], "o-")
    left.set(xlabel="re-sampled, %", ylabel="best sample's error, % of back")
    right.set(xlabel="iterations", xscale="log")
    right.set_xticks(list(PUBLISHED_ITERATIONS), map(str, PUBLISHED_ITERATIONS))
    for panel in (left, right):
        panel.set_ylim(0.9 * min(errors.values()), 1.05 * max(errors.values()))
    left.legend()
    return plot
