"""The tables that `hoofwatch evaluate` prints about identity."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.evaluation.identity.herd import PATTERNED, Outcome, Scenario
from hoofwatch.evaluation.identity.stills import (
    Still,
    Tally,
    enrolments,
    mistaken_for_a_lone_cow,
    tally,
)
from hoofwatch.evaluation.studies.findings import Table
from hoofwatch.identity.coat import describe
from hoofwatch.identity.elastic import likeness
from hoofwatch.identity.flank import warp_flank
from hoofwatch.simulation.flanks import draw_flanks, draw_hide, draw_light

SIMULATED_COWS = 100


def stills_table(stills: Sequence[Still]) -> Table:
    rows, total = [], Tally()
    for turn, (enrolled, probes) in enumerate(enrolments(stills)):
        tally(enrolled, probes, total)
        if turn == 0:
            rows.append(_tally_row("Her first", total))
    rows.append(_tally_row("Each in turn", total))
    unfitted = sum(still.view is None for still in stills)
    return Table(
        f"{len(stills)} real stills of {len({still.cow for still in stills})} cows, one enrolled "
        f"for each; no cow was found in {unfitted}. With only one cow enrolled, "
        f"{_share(*mistaken_for_a_lone_cow(stills))} strangers are taken for her",
        ["Still enrolled", "Right at rank 1", "Accepted", "Wrong cow", "Strangers given a cow"],
        rows,
    )


def difficulty_table(stills: Sequence[Still], seed: int) -> Table:
    """The simulation is fair if its cows are no more like themselves, and no less like others."""
    rng = np.random.default_rng(seed)
    hides = [draw_hide(rng, rng.uniform(*PATTERNED)) for _ in range(SIMULATED_COWS)]
    simulated = [
        (str(cow), flank)
        for cow, hide in enumerate(hides)
        for _ in range(2)
        for flank in draw_flanks(hide, draw_light(rng), rng, frames=1)
    ]
    real = [(still.cow, warp_flank(still.view)) for still in stills if still.view]
    return Table(
        "Likeness between single pictures",
        [
            "Pictures",
            "One cow: median",
            "One cow: lowest tenth",
            "Two cows: median",
            "Two cows: highest hundredth",
        ],
        [
            ["Real stills", *_likenesses(real)],
            ["Simulated patterned cows, two days", *_likenesses(simulated)],
        ],
    )


def herd_table(outcomes: Mapping[str, tuple[Scenario, Outcome]]) -> Table:
    rows = []
    for name, (scenario, outcome) in outcomes.items():
        shares = (
            outcome.wrong,
            outcome.identified,
            outcome.patterned_identified,
            outcome.black_identified,
            outcome.duplicated,
        )
        size = [f"{scenario.cows:,}", f"{outcome.passes:,}"]
        rows.append([name, *size, *("-" if share is None else f"{share:.2%}" for share in shares)])
    columns = ["Lane", "Cows", "Passes", "Wrong cow", "Identified", "Patterned", "Nearly black"]
    return Table("Simulated herds, from an empty gallery", [*columns, "Cows duplicated"], rows)


def _tally_row(name: str, total: Tally) -> list[str]:
    of_known = (_share(count, total.known) for count in (total.first, total.accepted, total.wrong))
    return [name, *of_known, _share(total.mistaken, total.strangers)]


def _share(count: int, total: int) -> str:
    return f"{count / max(total, 1):.1%} ({count}/{total})"


def _likenesses(flanks: Sequence[tuple[str, Image]]) -> list[str]:
    same: list[float] = []
    different: list[float] = []
    coats = [(cow, describe(flank)) for cow, flank in flanks]
    for (cow, coat), (other_cow, other) in combinations(coats, 2):
        (same if cow == other_cow else different).append(likeness(coat, other))
    quantiles = (*np.quantile(same, [0.5, 0.1]), *np.quantile(different, [0.5, 0.99]))
    return [f"{quantile:.2f}" for quantile in quantiles]
