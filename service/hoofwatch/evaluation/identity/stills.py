"""Real stills of known cows, enrolled and looked up through the product's own fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.capture.still import read_still
from hoofwatch.coat.descriptor import Coat, describe
from hoofwatch.coat.elastic import likenesses
from hoofwatch.coat.flank import warp_flank
from hoofwatch.cows.herd import add_cow, set_details
from hoofwatch.cows.matching import Likeness, Verdict, decide, sure_likeness
from hoofwatch.cows.photos import LookUp, enrol_flank, look_up_flank, subject_of
from hoofwatch.errors import InputError
from hoofwatch.evaluation.identity.scratch import scratch_service
from hoofwatch.pipeline.tracker import Models, views_in
from hoofwatch.runtime.service import Service
from hoofwatch.shape.view import View
from hoofwatch.spreadsheet import read_table
from hoofwatch.store.tables.cows import Cow

COLUMNS = {"image": ["image"], "cow": ["cow"]}


@dataclass(frozen=True)
class Still:
    cow: str
    view: View | None  # None if no cow was found in it, which counts against us


@dataclass
class Tally:
    known: int = 0  # look-ups of enrolled cows
    first: int = 0  # of those, right at rank 1
    accepted: int = 0
    wrong: int = 0
    strangers: int = 0  # look-ups of a cow that was left out
    mistaken: int = 0


def fit_stills(folder: Path, models: Models) -> list[Still]:
    """`identities.csv` in the folder says which cow each image shows."""
    listing = folder / "identities.csv"
    if not listing.is_file():
        raise InputError(f"{listing}: no such file")
    stills = []
    for row in read_table(listing.read_bytes(), str(listing), COLUMNS, COLUMNS).rows:
        views = views_in(models, read_still(folder / row["image"]))
        stills.append(Still(row["cow"], subject_of(views)))
    return stills


def enrolments(stills: Sequence[Still]) -> Iterator[tuple[list[Still], list[Still]]]:
    """Each cow's first still and all the rest; then her second, if she has one; and so on."""
    by_cow = defaultdict(list)
    for still in stills:
        by_cow[still.cow].append(still)
    for turn in range(max(map(len, by_cow.values()))):
        enrolled = [hers[turn % len(hers)] for hers in by_cow.values()]
        yield enrolled, [still for still in stills if not any(still is e for e in enrolled)]


def tally(enrolled: Sequence[Still], probes: Sequence[Still], total: Tally) -> None:
    """Look up each probe. Then leave each cow out in turn, and look up all her stills."""
    with scratch_service() as service:
        ids = {still.cow: _enrol(service, still) for still in enrolled}
        for still in probes:
            found, her = _look_up(service, still), ids[still.cow]
            total.known += 1
            if found:
                total.first += next(iter(found.likeness), None) == her
                total.accepted += found.verdict.cow_id == her
                total.wrong += found.verdict.cow_id not in (her, None)
        for cow, cow_id in ids.items():
            _set_status(service, cow_id, "left")
            for still in (*enrolled, *probes):
                if still.cow == cow and (found := _look_up(service, still)):
                    total.strangers += 1
                    total.mistaken += found.verdict.cow_id is not None
            _set_status(service, cow_id, "milking")


def mistaken_for_a_lone_cow(stills: Sequence[Still]) -> tuple[int, int]:
    """How many pairs of two cows' stills match, and of how many. No runner-up can cast doubt."""
    cows, coats, scores = _all_pairs(stills)
    matches = [
        _decide(coats, probe, {"other": known}, scores[probe]).cow_id is not None
        for probe, known in np.argwhere(cows[:, None] != cows)
    ]
    return sum(matches), len(matches)


def tally_held_out(stills: Sequence[Still]) -> Tally:
    """The shipped threshold was chosen with these cows in view, so here it is chosen again.

    Each cow is judged at the lowest one that keeps every pair of the other cows apart.
    """
    fitted = [still for still in stills if still.view]
    places = {id(still): place for place, still in enumerate(fitted)}
    cows, coats, scores = _all_pairs(stills)
    slack = np.array([[sure_likeness((a.markings + b.markings) / 2) for a in coats] for b in coats])
    slack -= scores
    slack[cows[:, None] == cows] = np.inf
    total = Tally()
    for enrolled, probes in enrolments(stills):
        total.known += len(probes)
        known = {still.cow: places[id(still)] for still in enrolled if still.view}
        for place, still in enumerate(fitted):
            others = cows != still.cow
            raised = scores[place] + slack[others][:, others].min(initial=1.0)
            if known.get(still.cow) != place:
                verdict = _decide(coats, place, known, raised)
                total.first += max(known, key=lambda cow: raised[known[cow]]) == still.cow
                total.accepted += verdict.cow_id == still.cow
                total.wrong += verdict.cow_id not in (still.cow, None)
            rest = {cow: at for cow, at in known.items() if cow != still.cow}
            total.strangers += 1
            total.mistaken += _decide(coats, place, rest, raised).cow_id is not None
    return total


def _decide(coats: Sequence[Coat], probe: int, known: dict[str, int], scores: Floats) -> Verdict:
    cows = {cow: float(scores[at]) for cow, at in known.items()}
    markings = {cow: coats[at].markings for cow, at in known.items()}
    return decide(Likeness(cows, compared=len(cows), markings=markings), coats[probe].markings)


def _all_pairs(stills: Sequence[Still]) -> tuple[Ints, list[Coat], Floats]:
    """For the stills that were fitted: their cows, their coats, and each pair's likeness."""
    cows = np.array([still.cow for still in stills if still.view])
    coats = [describe(warp_flank(still.view)) for still in stills if still.view]
    return cows, coats, np.array([likenesses(coat, coats) for coat in coats])


def _enrol(service: Service, still: Still) -> str:
    with service.database.write() as session:
        cow_id = add_cow(service, session, still.cow).id
    if still.view:
        enrol_flank(service, cow_id, warp_flank(still.view), still.view.direction)
    return cow_id


def _look_up(service: Service, still: Still) -> LookUp | None:
    return (
        look_up_flank(service, warp_flank(still.view), still.view.direction) if still.view else None
    )


def _set_status(service: Service, cow_id: str, status: str) -> None:
    with service.database.write() as session:
        set_details(service, session, session.get_one(Cow, cow_id), {"status": status})
