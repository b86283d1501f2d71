"""Works out which known cow each listed animal is. A new cow never inherits a history.

Numbers are reused and tags are replaced, so neither alone is an identity. The strongest evidence
is used first, and a case that could go either way is an error for the farmer to settle.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from hoofwatch.cows.herd_list import Animal, RowError
from hoofwatch.herd.animals import PRESENT

DETAILS = ("number", "tag", "name", "group", "status", "born_on", "left_on")
SLIP = timedelta(days=180)  # dates further apart than this are not one date typed twice


@dataclass(frozen=True)
class Known:
    added_on: date
    last_seen_on: date | None
    id: str
    number: str | None
    tag: str | None
    name: str | None
    group: str | None
    status: str
    born_on: date | None
    left_on: date | None

    @property
    def gone(self) -> bool:
        return self.status not in PRESENT


@dataclass(frozen=True)
class Change:
    line: int
    number: str
    cow_id: str | None  # None for a cow to be added
    details: dict[str, Any]
    absorbs: str | None = None  # an unnamed cow that was known by this one's tag


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    unchanged: int = 0
    errors: list[RowError] = field(default_factory=list)


def plan_import(animals: Sequence[Animal], herd: Sequence[Known]) -> Plan:
    matcher = _Matcher(animals, herd)
    plan = Plan()
    for animal in animals:
        cow = matcher.cow_of.get(animal)
        details = _news(animal, cow)
        absorbs = None
        if details.get("status", cow.status if cow else "milking") in PRESENT:
            absorbs = _make_way(plan, matcher, animal, cow)
        if details or absorbs:
            plan.changes.append(
                Change(animal.line, animal.number, cow.id if cow else None, details, absorbs)
            )
        else:
            plan.unchanged += 1
    return plan


def _news(animal: Animal, cow: Known | None) -> dict[str, Any]:
    listed = {name: value for name in DETAILS if (value := getattr(animal, name)) is not None}
    if cow and cow.gone and (animal.status == "left" or (animal.event_on and not animal.gone)):
        listed.pop("status", None)  # she stays sold or dead: a vaguer word or old event is no news
    return {name: value for name, value in listed.items() if not cow or getattr(cow, name) != value}


def _make_way(plan: Plan, matcher: "_Matcher", animal: Animal, cow: Known | None) -> str | None:
    """Deal with the cows that hold her number or tag. Returns an unnamed one that is her."""
    displaced = None
    for holder in matcher.keeping("number", animal.number, cow):
        if holder.born_on and animal.born_on and holder.born_on < animal.born_on:
            displaced = holder
            plan.changes.append(Change(animal.line, animal.number, holder.id, {"status": "left"}))
        else:
            plan.errors.append(RowError(animal.line, _number_is_taken(animal, holder)))
    for holder in matcher.keeping("tag", animal.tag or (cow.tag if cow else None), cow):
        if holder.number is None:
            return holder.id
        if holder is not displaced and holder.number != animal.number:
            message = (
                f"tag {holder.tag} belongs to cow {holder.number}; change or remove hers first"
            )
            plan.errors.append(RowError(animal.line, message))
    return None


def _number_is_taken(animal: Animal, holder: Known) -> str:
    mark = f"was born on {holder.born_on}" if holder.born_on else f"has tag {holder.tag}"
    if not (holder.born_on or holder.tag):
        mark = "is another animal"
    return (
        f"cow {animal.number} in the herd {mark}; if this is she, correct her details first, "
        "and if the number has been reused, record that she has left"
    )


class _Matcher:
    def __init__(self, animals: Sequence[Animal], herd: Sequence[Known]) -> None:
        self.cow_of: dict[Animal, Known] = {}
        self._animal_of: dict[str, Animal] = {}
        self._numbers_in_use = {animal.number for animal in animals if not animal.gone}
        self._holders: dict[tuple[str, str | None], list[Known]] = defaultdict(list)
        for cow in herd:
            for key in (("number", cow.number), ("tag", cow.tag)):
                if key[1]:
                    self._holders[key].append(cow)
        # Those that left go first, so that a number's old holder is not taken for its new one.
        in_order = sorted(animals, key=lambda animal: not animal.gone)
        rules: list[tuple[str, Callable[[Animal, Known], bool]]] = [
            ("number", _same_birth),
            ("number", _same_tag),
            ("tag", self._renumbered),
            ("number", self._nothing_against),
            ("tag", _unnamed),
        ]
        for key_name, is_her in rules:
            for animal in in_order:
                if animal not in self.cow_of:
                    self._match(animal, key_name, is_her)

    def keeping(self, name: str, value: str | None, besides: Known | None) -> Iterator[Known]:
        """The cows in the herd that will still hold this number or tag after the import."""
        for cow in self._holders.get((name, value), ()):
            animal = self._animal_of.get(cow.id)
            gives_it_up = animal and (animal.gone or getattr(animal, name) not in (None, value))
            if cow is not besides and not cow.gone and not gives_it_up:
                yield cow

    def _match(self, animal: Animal, name: str, is_her: Callable[[Animal, Known], bool]) -> None:
        holders = self._holders.get((name, getattr(animal, name)), ())
        free = (cow for cow in holders if cow.id not in self._animal_of and is_her(animal, cow))
        if cow := min(free, key=lambda cow: _distance(animal, cow), default=None):
            self.cow_of[animal], self._animal_of[cow.id] = cow, animal

    def _renumbered(self, animal: Animal, cow: Known) -> bool:
        if cow.number is None or _differ(animal.born_on, cow.born_on):
            return False
        if _same_birth(animal, cow):
            return True
        # Otherwise her collar may have gone to another cow.
        taken = any(self.keeping("number", animal.number, cow))
        return not (cow.gone or animal.gone or taken or cow.number in self._numbers_in_use)

    def _nothing_against(self, animal: Animal, cow: Known) -> bool:
        if _differ(animal.born_on, cow.born_on) or _differ(animal.tag, cow.tag):
            return False
        if cow.gone:
            return animal.gone and not _far_apart(animal.left_on, cow.left_on)
        if animal.left_on is None:
            return True
        if cow.last_seen_on and cow.last_seen_on > animal.left_on:
            return False
        return not (animal.number in self._numbers_in_use and cow.added_on > animal.left_on)


def _same_birth(animal: Animal, cow: Known) -> bool:
    return animal.born_on is not None and animal.born_on == cow.born_on


def _same_tag(animal: Animal, cow: Known) -> bool:
    return (
        bool(animal.tag) and animal.tag == cow.tag and not _far_apart(animal.born_on, cow.born_on)
    )


def _unnamed(animal: Animal, cow: Known) -> bool:
    return cow.number is None and not cow.gone and not animal.gone


def _distance(animal: Animal, cow: Known) -> tuple[bool, ...]:
    return animal.gone != cow.gone, *(
        getattr(animal, name) != getattr(cow, name) for name in DETAILS
    )


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other


def _far_apart(one: date | None, other: date | None) -> bool:
    return one is not None and other is not None and abs(one - other) > SLIP
