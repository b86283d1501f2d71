"""Real stills of known cows, enrolled and looked up through the product's own fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hoofwatch.capture.still import read_still
from hoofwatch.errors import InputError
from hoofwatch.evaluation.identity.scratch import scratch_service
from hoofwatch.herd.matching import decide
from hoofwatch.identity.coat import describe
from hoofwatch.identity.elastic import likeness
from hoofwatch.identity.flank import warp_flank
from hoofwatch.shape.view import View
from hoofwatch.spreadsheet import read_table
from hoofwatch.store.tables.cows import Cow
from hoofwatch.workers.herd import add_cow, set_details
from hoofwatch.workers.photos import LookUp, enrol_flank, look_up_flank
from hoofwatch.workers.pipeline import Models, views_in
from hoofwatch.workers.service import Service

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
        stills.append(Still(row["cow"], views[0] if views else None))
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
    coats = [(still.cow, describe(warp_flank(still.view))) for still in stills if still.view]
    matches = [
        decide({other_cow: likeness(coat, other)}, coat.markings).cow_id is not None
        for cow, coat in coats
        for other_cow, other in coats
        if cow != other_cow
    ]
    return sum(matches), len(matches)


def _enrol(service: Service, still: Still) -> str:
    with service.database.write() as session:
        cow_id = add_cow(service, session, still.cow).id
    if still.view:
        enrol_flank(service, cow_id, warp_flank(still.view), still.view.side)
    return cow_id


def _look_up(service: Service, still: Still) -> LookUp | None:
    return look_up_flank(service, warp_flank(still.view), still.view.side) if still.view else None


def _set_status(service: Service, cow_id: str, status: str) -> None:
    with service.database.write() as session:
        set_details(service, session, session.get_one(Cow, cow_id), {"status": status})
