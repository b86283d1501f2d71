"""Runs the service's alert rules on simulated herds, and marks the alerts against the truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Ints
from hoofwatch.evaluation.gait import OutOfFold
from hoofwatch.health.course import Case, replay
from hoofwatch.herd.rules import STRICTNESS, Rules
from hoofwatch.herd.timeline import ScoredPass, log_odds_of
from hoofwatch.simulation.herd import (
    Passes,
    TrueCase,
    add_mild_spells,
    draw_herd,
    draw_passes,
    milking_time,
)
from hoofwatch.simulation.score_errors import ScoreErrors, measured_errors

COWS, DAYS = 300, 90
START = datetime(2025, 1, 6, 5, tzinfo=UTC)
END = START + timedelta(days=DAYS)
OFF_LIST_WITHIN = timedelta(days=14)
IN_TIME = timedelta(days=3)
SEVERE_PASSES = 2
FIRST_WEEK = timedelta(days=7)
PARTIAL = 1 / 3
STEPS = (-0.8, -0.2, 0.2, 1.0)

FIGURES = {
    "new_in_time": "New cases on the list within three days of reaching 2",
    "new_alerted_in_time": "The same, counting only an alert that this case raised",
    "severe_in_time": "Sudden severe cases on the list within two scored passes",
    "day_one_found": "Cows lame on day one that are on the list within a week",
    "mended": "Mended cows off the list within two weeks",
    "true": "Alerts that are true",
    "true_later": "Alerts after the first week that are true",
    "only_alert": "True alerts that are the first of their case",
}

Tally = Counter[tuple[str, bool]]  # for each figure, how often it was met and missed


@dataclass(frozen=True)
class Trial:
    """One herd, by cow."""

    timelines: dict[int, list[ScoredPass]]
    own_passes: dict[int, list[datetime]]  # her scored walks, whoever they were taken for
    cases: dict[int, list[TrueCase]]


def errors_of(scored: OutOfFold, walks: Ints | None = None) -> ScoreErrors:
    """Of the walks that were scored, or of these among them. `scored` has `ANY_PART` changes."""
    chosen = np.flatnonzero(scored.scored) if walks is None else walks
    part = scored.changed["partial"]
    parts = np.dstack([part.probabilities, part.weights])[:, chosen]
    return measured_errors(
        scored.probabilities[:, chosen], scored.mobility[chosen], scored.cows[chosen], parts
    )


def timelines_of(passes: Passes) -> dict[int, list[ScoredPass]]:
    """By the cow that each scored pass was taken for."""
    timelines = defaultdict(list)
    columns = passes.taken_for.tolist(), log_odds_of(passes.probabilities), passes.weights.tolist()
    for at, cow, log_odds, weight in zip(passes.times(START), *columns, strict=True):
        if weight:
            timelines[cow].append(ScoredPass(at, "", log_odds, weight=weight))
    return timelines


def draw_trial(
    errors: ScoreErrors, seed: int, mild_spells: bool = False, partial: float = 0.0
) -> Trial:
    rng = np.random.default_rng(seed)
    herd = draw_herd(COWS, DAYS, rng)
    if mild_spells:
        add_mild_spells(herd, rng)
    passes = draw_passes(herd, errors, rng, partial=partial)
    trial = Trial(timelines_of(passes), defaultdict(list), defaultdict(list))
    for at, cow, weight in zip(passes.times(START), passes.cow, passes.weights, strict=True):
        if weight:
            trial.own_passes[cow].append(at)
    for case in herd.cases:
        trial.cases[case.cow].append(case)
    return trial


def mark(trial: Trial, rules: Rules) -> Tally:
    tally: Tally = Counter()
    for cow, timeline in trial.timelines.items():
        _, found = replay(timeline, rules)
        tally.update(_mark_alerts(found, trial.cases[cow]))
        for case in trial.cases[cow]:
            tally.update(_mark_case(case, found, trial.own_passes[cow]))
    return tally


def share(tally: Tally, figure: str) -> float:
    return tally[figure, True] / count(tally, figure)


def count(tally: Tally, figure: str) -> int:
    return tally[figure, True] + tally[figure, False]


def _time(milking: int) -> datetime:
    return milking_time(START, milking)


def _mark_alerts(found: list[Case], cases: list[TrueCase]) -> Iterable[tuple[str, bool]]:
    """An alert is true if she is lame, or in the few days of decline that end in lameness."""
    alerted = set()
    for alert in found:
        at = alert.detected_at
        case = next((c for c in cases if _time(c.declines_from) <= at < _time(c.lame_until)), None)
        yield "true", case is not None
        if at >= START + FIRST_WEEK:
            yield "true_later", case is not None
        if case:
            yield "only_alert", case not in alerted
            alerted.add(case)


def _mark_case(
    case: TrueCase, found: list[Case], own_passes: list[datetime]
) -> Iterable[tuple[str, bool]]:
    """A case that begins too near the end to be judged is left out."""
    lame_at = _time(case.lame_from)

    def on_list_by(deadline: datetime) -> list[Case]:
        begun = [alert for alert in found if alert.detected_at <= deadline]
        return [alert for alert in begun if not alert.ended_at or alert.ended_at > lame_at]

    mended_at = _time(case.lame_until)
    if mended_at + OFF_LIST_WITHIN <= END:
        still = on_list_by(mended_at)
        yield "mended", all(s.ended_at and s.ended_at <= mended_at + OFF_LIST_WITHIN for s in still)
    if case.lame_from == 0:
        yield "day_one_found", bool(on_list_by(START + FIRST_WEEK))
        return
    if lame_at + IN_TIME <= END:
        listed = on_list_by(lame_at + IN_TIME)
        yield "new_in_time", bool(listed)
        yield "new_alerted_in_time", any(s.detected_at >= _time(case.declines_from) for s in listed)
    passes = [at for at in own_passes if at >= lame_at]
    if case.severe and len(passes) >= SEVERE_PASSES:
        yield "severe_in_time", bool(on_list_by(passes[SEVERE_PASSES - 1]))


def report(errors: ScoreErrors, seeds: Sequence[int], plot: Path) -> str:
    """A Markdown table. Herds are drawn and marked one at a time, to bound the memory."""
    tallies: dict[float, Tally] = {
        step: Counter() for step in sorted({*STEPS, *STRICTNESS.values()})
    }
    with_mild_spells: Tally = Counter()
    with_partial: Tally = Counter()
    for seed in seeds:
        trial = draw_trial(errors, seed)
        for step, tally in tallies.items():
            tally += mark(trial, Rules().stricter_by(step))
        with_mild_spells += mark(draw_trial(errors, seed, mild_spells=True), Rules())
        with_partial += mark(draw_trial(errors, seed, partial=PARTIAL), Rules())
    plot_trade_off(tallies, plot)

    columns: dict[str, Tally] = {name: tallies[step] for name, step in STRICTNESS.items()}
    columns["normal, with spells at 1"] = with_mild_spells
    columns["normal, a third partial"] = with_partial
    lines = [
        f"{len(seeds)} simulated herds of {COWS} cows for {DAYS} days. Score errors are those of"
        f" real held-out walks; {errors.lasting_share:.0%} of their variance stays with the cow.\n",
        f"| Sensitivity | {' | '.join(columns)} | Counted, at normal |",
        "|---" * (len(columns) + 2) + "|",
    ]
    for figure, label in FIGURES.items():
        shares = " | ".join(f"{share(tally, figure):.1%}" for tally in columns.values())
        lines.append(f"| {label} | {shares} | {count(columns['normal'], figure):,} |")
    return "\n".join([*lines, f"\nThe trade-off is plotted in {plot}."])


def plot_trade_off(tallies: dict[float, Tally], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes = figure.subplots()
    true = {step: 100 * share(tally, "true") for step, tally in tallies.items()}
    for name, style in (("new_in_time", "o-"), ("severe_in_time", "s--"), ("day_one_found", "^:")):
        found = [100 * share(tally, name) for tally in tallies.values()]
        axes.plot(list(true.values()), found, style, markersize=4, label=FIGURES[name])
    for name, step in STRICTNESS.items():
        axes.axvline(true[step], color="0.6", linewidth=0.8, zorder=0)
        axes.text(true[step], 1.01, name, ha="center", transform=axes.get_xaxis_transform())
    axes.plot([80, 80, 100], [100, 90, 90], color="0.2", linewidth=0.8, label="Aim")
    axes.set(xlabel="Alerts that are true (%)", ylabel="Cases found (%)", xlim=(None, 100))
    axes.set_ylim(top=100)
    axes.set_title("Simulated herds, with score errors measured on real walks", pad=20)
    axes.legend(loc="lower left", fontsize=9)
    figure.savefig(path, dpi=110)
