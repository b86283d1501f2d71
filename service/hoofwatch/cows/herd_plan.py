"""Works out which known cow each listed animal is. A new cow never inherits a history.

Numbers are reused and tags are replaced, so neither alone is an identity. The strongest evidence
is used first, and a case that could go either way is an error for the farmer to settle.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from hoofwatch.cows.list_rows import DETAILS, SLIP, Animal, Remark
from hoofwatch.herd.animals import PRESENT, number_key
from hoofwatch.herd.cow_table import as_typed

LISTS_LAG = timedelta(days=90)  # how long after she left a list may still have her in the herd
LEAVES_WITHIN = timedelta(days=30)  # how long after the date of her sale she may still be seen
LONGEST_CALVING_INTERVAL = timedelta(days=600)  # past this, a calving may have been missed


@dataclass(frozen=True)
class Known:
    added_on: date
    last_seen_on: date | None
    id: str
    listed: bool  # the last list to name her had her in the herd
    number: str | None
    tag: str | None
    name: str | None
    group: str | None
    status: str
    born_on: date | None
    left_on: date | None
    lactation: int | None
    calved_on: date | None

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
    errors: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    listed: dict[str, bool] = field(default_factory=dict)  # the cows whose `listed` changes


def plan_import(animals: Sequence[Animal], herd: Sequence[Known], today: date) -> Plan:
    matcher = _Matcher(animals, herd, today)
    plan = Plan()
    for animal in animals:
        cow = matcher.cow_of.get(animal)
        details = _news(plan, animal, cow)
        if cow and cow.listed == animal.gone:
            plan.listed[cow.id] = not animal.gone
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


def _news(plan: Plan, animal: Animal, cow: Known | None) -> dict[str, Any]:
    listed = {name: value for name in DETAILS if (value := getattr(animal, name)) is not None}
    if cow is None:
        return listed
    if cow.number and cow.number.startswith("0") and cow.number.lstrip("0") == animal.number:
        del listed["number"]  # a spreadsheet has dropped her zeros
    listed = _with_calving(listed, animal, cow)
    if cow.gone and (animal.status == "left" or (animal.event_on and not animal.gone)):
        listed.pop("status", None)  # she stays sold or dead: a vaguer word or old event is no news
    elif cow.gone and cow.listed and not animal.gone:
        listed.pop("status", None)
        message = (
            f"cow {animal.number} has been marked as {cow.status} since the last list, and stays so"
        )
        plan.notes.append(animal.remark(message))
    elif cow.gone and animal.said_present:
        listed.setdefault("status", "milking")
    return {name: value for name, value in listed.items() if getattr(cow, name) != value}


def _with_calving(listed: dict[str, Any], animal: Animal, cow: Known) -> dict[str, Any]:
    """A new calving brings her into milk and into her next lactation. An old list undoes none."""
    since = animal.calved_on - cow.calved_on if animal.calved_on and cow.calved_on else None
    if (since and since < -SLIP) or (cow.calved_on and animal.status == "youngstock"):
        stale = ("lactation", "calved_on", *(() if animal.gone else ("status",)))
        return {name: value for name, value in listed.items() if name not in stale}
    is_counted = animal.lactation is not None and cow.lactation is not None
    is_next = is_counted and (animal.lactation or 0) > (cow.lactation or 0)
    is_same = not is_next if is_counted else (since or SLIP) <= SLIP
    if animal.calving_is_rough and cow.calved_on and is_same:
        del listed["calved_on"]  # or it would move each day that the same list was sent
        return listed
    is_first = cow.status == "youngstock" and (animal.lactation or animal.calved_on)
    if not (is_first or (since > SLIP if since is not None else is_next)):
        return listed
    follows = is_first or (since and since < LONGEST_CALVING_INTERVAL)
    lactation = cow.lactation + 1 if follows and cow.lactation is not None else None
    status = cow.status if cow.gone else "milking"
    return {"status": status, "lactation": lactation, "calved_on": None} | listed


def _make_way(plan: Plan, matcher: "_Matcher", animal: Animal, cow: Known | None) -> str | None:
    """Deal with the cows that hold her number or tag. Returns an unnamed one that is her."""
    displaced = None
    if cow is None and (other := matcher.spelt_otherwise(animal)):
        message = (
            f"the herd has a cow {other.number}; if this is she, write her number alike in both, "
            f"and if not, list both or add {animal.number} by hand first"
        )
        plan.errors.append(animal.remark(message))
    for holder in matcher.keeping("number", animal.number, cow):
        if holder.born_on and animal.born_on and holder.born_on + SLIP < animal.born_on:
            displaced = holder
            plan.changes.append(Change(animal.line, animal.number, holder.id, {"status": "left"}))
        else:
            plan.errors.append(animal.remark(_number_is_taken(animal, holder)))
    for holder in matcher.keeping("tag", animal.tag or (cow.tag if cow else None), cow):
        if holder.number is None:
            return holder.id
        if holder is not displaced and holder.number != animal.number:
            message = (
                f"tag {holder.tag} belongs to cow {holder.number}; change or remove hers first"
            )
            plan.errors.append(animal.remark(message))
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
    def __init__(self, animals: Sequence[Animal], herd: Sequence[Known], today: date) -> None:
        self._today = today
        self.cow_of: dict[Animal, Known] = {}
        self._animal_of: dict[str, Animal] = {}
        self._numbers_in_use = {animal.number for animal in animals if not animal.gone}
        self._holders: dict[tuple[str, str | None], list[Known]] = defaultdict(list)
        for cow in herd:
            number = cow.number and as_typed(cow.number)
            for key in (
                ("number", number),
                ("tag", cow.tag),
                ("like", number and number_key(number)),
            ):
                if key[1]:
                    self._holders[key].append(cow)
        # Those that left go first, so that a number's old holder is not taken for its new one.
        in_order = sorted(animals, key=lambda animal: not animal.gone)
        rules: list[tuple[str, Callable[[Animal, Known], bool]]] = [
            ("number", _same_birth),
            ("number", _same_tag),
            ("tag", self._renumbered),
            ("number", self._nothing_against),
            ("number", self._not_yet_struck_off),
            ("like", self._respelt),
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

    def spelt_otherwise(self, animal: Animal) -> Known | None:
        """An unlisted cow in the herd who may be her, as a spreadsheet drops leading zeros."""
        alike = self._holders.get(("like", number_key(animal.number)), ())
        unlisted = (cow for cow in alike if cow.id not in self._animal_of and not cow.gone)
        return next(
            (cow for cow in unlisted if cow.number != animal.number and not _conflict(animal, cow)),
            None,
        )

    def _match(self, animal: Animal, name: str, is_her: Callable[[Animal, Known], bool]) -> None:
        value = number_key(animal.number) if name == "like" else getattr(animal, name)
        holders = self._holders.get((name, value), ())
        free = (cow for cow in holders if cow.id not in self._animal_of and is_her(animal, cow))
        if cow := min(free, key=lambda cow: _distance(animal, cow), default=None):
            self.cow_of[animal], self._animal_of[cow.id] = cow, animal

    def _renumbered(self, animal: Animal, cow: Known) -> bool:
        if cow.number is None or _born_apart(animal, cow):
            return False
        if _same_birth(animal, cow):
            return True
        # Otherwise her collar may have gone to another cow.
        taken = any(self.keeping("number", animal.number, cow))
        return not (cow.gone or animal.gone or taken or cow.number in self._numbers_in_use)

    def _nothing_against(self, animal: Animal, cow: Known) -> bool:
        if _conflict(animal, cow):
            return False
        if cow.gone:
            return animal.gone and not _far_apart(animal.left_on, cow.left_on)
        if animal.left_on is None:
            return True
        is_reused = animal.number in self._numbers_in_use
        grace = timedelta() if is_reused else LEAVES_WITHIN
        if cow.last_seen_on and cow.last_seen_on > animal.left_on + grace:
            return False
        return not (is_reused and cow.added_on > animal.left_on)

    def _not_yet_struck_off(self, animal: Animal, cow: Known) -> bool:
        """She was marked as gone by hand, and the herd program has yet to hear of it."""
        if not (cow.gone and cow.listed and cow.left_on) or animal.gone or _conflict(animal, cow):
            return False
        if _differ(animal.name, cow.name) or (animal.calved_on or date.min) > cow.left_on:
            return False
        if animal.lactation is not None and animal.lactation < (cow.lactation or 0):
            return False
        is_marked = (animal.name and cow.name) or (animal.born_on and cow.born_on)
        return bool(is_marked) or self._today - cow.left_on < LISTS_LAG

    def _respelt(self, animal: Animal, cow: Known) -> bool:
        if cow.number in self._numbers_in_use or _conflict(animal, cow):
            return False
        is_namesake = bool(animal.name) and animal.name == cow.name and cow.gone == animal.gone
        return is_namesake or _same_birth(animal, cow)


def _conflict(animal: Animal, cow: Known) -> bool:
    return _born_apart(animal, cow) or _differ(animal.tag, cow.tag)


def _born_apart(animal: Animal, cow: Known) -> bool:
    """Further than a correction would move a date: by days, by a year, or day for month."""
    one, other = animal.born_on, cow.born_on
    if not (one and other) or abs(one - other) <= SLIP:
        return False
    is_swapped = (one.year, one.month, one.day) == (other.year, other.day, other.month)
    is_a_year_out = (one.month, one.day) == (other.month, other.day) and abs(
        one.year - other.year
    ) == 1
    return not (is_swapped or is_a_year_out)


def _same_birth(animal: Animal, cow: Known) -> bool:
    return animal.born_on is not None and animal.born_on == cow.born_on


def _same_tag(animal: Animal, cow: Known) -> bool:
    return bool(animal.tag) and animal.tag == cow.tag and not _born_apart(animal, cow)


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
