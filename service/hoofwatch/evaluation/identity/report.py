"""The tables that `hoofwatch evaluate` prints about identity."""

from collections.abc import Mapping, Sequence

import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.coat.descriptor import describe
from hoofwatch.coat.elastic import likenesses, slip
from hoofwatch.evaluation.identity.herd import NEARLY_BLACK, PATTERNED, Outcome, Scenario
from hoofwatch.evaluation.identity.stills import (
    Still,
    Tally,
    enrolments,
    first_walks,
    mistaken_for_a_lone_cow,
    pooled,
    tally,
)
from hoofwatch.evaluation.table import Table
from hoofwatch.simulation.flanks import draw_flanks, draw_light
from hoofwatch.simulation.hides import draw_hide

SIMULATED_COWS = 100


def stills_table(stills: Sequence[Still]) -> Table:
    if any(still.walk for still in stills):
        rows = [
            _tally_row(name, tally(*first_walks(pictures), Tally()), by_cow=True)
            for name, pictures in (("Her first walk", stills), ("Walks pooled", pooled(stills)))
        ]
    else:
        rows, total = [], Tally()
        for turn, (enrolled, probes) in enumerate(enrolments(stills)):
            tally(enrolled, probes, total)
            rows += [_tally_row("Her first still", total)] if turn == 0 else []
        rows.append(_tally_row("Each still in turn", total))
    unfitted = sum(still.view is None for still in stills)
    return Table(
        f"{len(stills)} real stills of {len({still.cow for still in stills})} cows; "
        f"no cow was found in {unfitted}. With only one cow enrolled, "
        f"{_share(*mistaken_for_a_lone_cow(stills))} strangers are taken for her",
        ["Enrolled", "Right at rank 1", "Accepted", "Wrong cow", "Strangers given a cow"],
        rows,
    )


def difficulty_table(stills: Sequence[Still], seed: int) -> Table:
    """The simulation is fair if its pictures slip as far, and match no more cleanly."""
    rng = np.random.default_rng(seed)
    black = round(Scenario.black_share * SIMULATED_COWS)
    shares = [NEARLY_BLACK] * black + [PATTERNED] * (SIMULATED_COWS - black)
    simulated = [
        (str(cow), flank)
        for cow, hide in enumerate(draw_hide(rng, rng.uniform(*share)) for share in shares)
        for _ in range(2)
        for flank in draw_flanks(hide, draw_light(rng), rng, frames=1)
    ]
    real = [(still.cow, still.flank) for still in stills if still.flank is not None]
    columns = [
        "Slip along, across",
        "One cow: median, lowest 10%",
        "Two cows: median, highest 1%, 0.1%",
    ]
    return Table(
        "Pairs of single pictures: slip as a share of her back, and likeness",
        ["Pictures", *columns],
        [["Real stills", *_pairs(real)], ["Simulated, on two days", *_pairs(simulated)]],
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


def _tally_row(name: str, total: Tally, by_cow: bool = False) -> list[str]:
    counts = (total.first, total.accepted.total(), total.wrong)
    first, accepted, wrong = (_share(count, total.known.total()) for count in counts)
    if by_cow and (missed := total.known - total.accepted):
        accepted += "; missed " + ", ".join(f"{count} of {cow}" for cow, count in missed.items())
    return [name, first, accepted, wrong, _share(total.mistaken, total.strangers)]


def _share(count: int, total: int) -> str:
    return f"{count / max(total, 1):.1%} ({count}/{total})"


def _pairs(flanks: Sequence[tuple[str, Image]]) -> list[str]:
    cows, coats = np.array([cow for cow, _ in flanks]), [describe(flank) for _, flank in flanks]
    scores = np.array([likenesses(coat, coats) for coat in coats])
    same, different = np.triu(cows[:, None] == cows, 1), np.triu(cows[:, None] != cows, 1)
    if not (same.any() and different.any()):
        return ["-"] * 3
    return [
        "{:.1%}, {:.1%}".format(
            *np.mean([slip(coats[a], coats[b]) for a, b in np.argwhere(same)], axis=0)
        ),
        "{:.2f}, {:.2f}".format(*np.quantile(scores[same], [0.5, 0.1])),
        "{:.2f}, {:.2f}, {:.2f}".format(*np.quantile(scores[different], [0.5, 0.99, 0.999])),
    ]
