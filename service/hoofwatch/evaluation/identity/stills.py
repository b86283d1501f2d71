"""Real stills of known cows, enrolled and looked up through the product's own fit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from hoofwatch.arrays import Image
from hoofwatch.capture.still import read_still
from hoofwatch.coat.descriptor import describe
from hoofwatch.coat.elastic import likenesses
from hoofwatch.coat.flank import warp_flank
from hoofwatch.coat.pooling import pool_flanks
from hoofwatch.cows.herd import add_cow, set_details
from hoofwatch.cows.matching import Likeness, decide
from hoofwatch.cows.photos import LookUp, enrol_flank, look_up_flank, subject_of
from hoofwatch.errors import InputError
from hoofwatch.evaluation.identity.scratch import scratch_service
from hoofwatch.pipeline.tracker import Models, views_in
from hoofwatch.runtime.service import Service
from hoofwatch.shape.view import View
from hoofwatch.spreadsheet import read_table
from hoofwatch.store.tables.cows import Cow

COLUMNS = {"image": ["image"], "cow": ["cow"], "walk": ["walk"]}

Split = tuple[list["Still"], list["Still"]]  # those to enrol, and those to look up


@dataclass(frozen=True, eq=False)
class Still:
    cow: str
    walk: str  # empty if the listing does not say
    view: View | None = None  # None if no cow was found in it, which counts against us
    flank: Image | None = None


@dataclass
class Tally:
    known: Counter[str] = field(default_factory=Counter)  # look-ups of each enrolled cow
    accepted: Counter[str] = field(default_factory=Counter)
    first: int = 0  # right at rank 1
    wrong: int = 0
    strangers: int = 0  # look-ups of a cow that was left out
    mistaken: int = 0


def fit_stills(folder: Path, models: Models, grey: bool = False) -> list[Still]:
    """`identities.csv` in the folder says which cow each image shows, and may say in which walk."""
    listing = folder / "identities.csv"
    if not listing.is_file():
        raise InputError(f"{listing}: no such file")
    stills = []
    for row in read_table(listing.read_bytes(), str(listing), COLUMNS, ("image", "cow")).rows:
        photo = read_still(folder / row["image"])
        if grey:
            photo = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        view = subject_of(views_in(models, photo))
        stills.append(Still(row["cow"], row["walk"], view, warp_flank(view) if view else None))
    return stills


def enrolments(stills: Sequence[Still]) -> Iterator[Split]:
    """Each cow's first still and all the rest; then her second, if she has one; and so on."""
    by_cow = defaultdict(list)
    for still in stills:
        by_cow[still.cow].append(still)
    for turn in range(max(map(len, by_cow.values()))):
        enrolled = [hers[turn % len(hers)] for hers in by_cow.values()]
        yield enrolled, [still for still in stills if still not in enrolled]


def first_walks(stills: Sequence[Still]) -> Split:
    """Each cow's first walk, and her later ones."""
    first = {still.cow: still.walk for still in sorted(stills, key=lambda s: s.walk, reverse=True)}
    enrolled = [still for still in stills if still.walk == first[still.cow]]
    return enrolled, [still for still in stills if still not in enrolled]


def pooled(stills: Sequence[Still]) -> list[Still]:
    """One picture for each walk, as a camera would make it."""
    walks = defaultdict(list)
    for still in stills:
        if still.view:
            walks[still.cow, still.walk].append((still.view, warp_flank(still.view)))
    return [
        Still(cow, walk, frames[0][0], pool_flanks([flank for _, flank in frames])[0])
        for (cow, walk), frames in walks.items()
    ]


def tally(enrolled: Sequence[Still], probes: Sequence[Still], total: Tally) -> Tally:
    """Look up each probe. Then leave each cow out in turn, and look up all her stills."""
    with scratch_service() as service:
        with service.database.write() as session:
            ids = {cow: add_cow(service, session, cow).id for cow in {s.cow: 0 for s in enrolled}}
        for still in enrolled:
            if still.view and still.flank is not None:
                enrol_flank(service, ids[still.cow], still.flank, still.view.direction)
        for still in probes:
            found, her = _look_up(service, still), ids[still.cow]
            total.known[still.cow] += 1
            if found:
                total.first += next(iter(found.likeness), None) == her
                total.accepted[still.cow] += found.verdict.cow_id == her
                total.wrong += found.verdict.cow_id not in (her, None)
        for cow, cow_id in ids.items():
            _set_status(service, cow_id, "left")
            for still in (*enrolled, *probes):
                if still.cow == cow and (found := _look_up(service, still)):
                    total.strangers += 1
                    total.mistaken += found.verdict.cow_id is not None
            _set_status(service, cow_id, "milking")
    return total


def mistaken_for_a_lone_cow(stills: Sequence[Still]) -> tuple[int, int]:
    """How many pairs of two cows' stills match, and of how many. No runner-up can cast doubt."""
    coats = [(still.cow, describe(still.flank)) for still in stills if still.flank is not None]
    matches = [
        decide(Likeness(coat.markings, {"other": score}, known=1, compared=1)).cow_id is not None
        for cow, coat in coats
        for score in likenesses(coat, [each for other, each in coats if other != cow])
    ]
    return sum(matches), len(matches)


def _look_up(service: Service, still: Still) -> LookUp | None:
    if still.view is None or still.flank is None:
        return None
    return look_up_flank(service, still.flank, still.view.direction)


def _set_status(service: Service, cow_id: str, status: str) -> None:
    with service.database.write() as session:
        set_details(service, session, session.get_one(Cow, cow_id), {"status": status})
