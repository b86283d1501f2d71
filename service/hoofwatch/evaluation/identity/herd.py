"""A simulated herd walks past an empty gallery, through the service's own code and database."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import select

from hoofwatch.cows.identify import assign_cow
from hoofwatch.cows.roll_call import call_rolls
from hoofwatch.evaluation.identity.scratch import scratch_service
from hoofwatch.herd.milkings import MILKING
from hoofwatch.runtime.service import Service
from hoofwatch.simulation.flanks import draw_flanks, draw_light
from hoofwatch.simulation.hides import Hide, draw_hide
from hoofwatch.simulation.parlour import Exit, draw_milking
from hoofwatch.store.cows import new_cow
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from hoofwatch.store.tags import PAIR_AFTER, add_reads, reader_of
from hoofwatch.tags.pairing import pair_due_reads

NEARLY_BLACK, PATTERNED = (0.0, 0.04), (0.05, 0.9)  # the white share of her flank
CLOCK_ERROR_S, CLOCK_DRIFT_S_A_DAY = 95.0, 20.0
CLOCK_JUMP_S = 3600.0  # halfway through, as when summer time begins

_START = datetime(2025, 3, 1, 6, tzinfo=UTC)
_CAMERA = "lane"


@dataclass(frozen=True)
class Scenario:
    cows: int = 1000
    days: int = 30  # each with one pass a cow
    black_share: float = 0.1
    both_ways: bool = False  # on alternate days
    tags: bool = False  # a herd list of numbers and tags, and a reader


@dataclass(frozen=True)
class Outcome:
    """Shares, as things stand on the last evening."""

    passes: int
    wrong: float
    identified: float
    patterned_identified: float | None
    black_identified: float | None
    duplicated: float  # cows with two records of one flank, or with tags two records at all


def run_herd(scenario: Scenario, seed: int, on_day: Callable[[], object] = lambda: None) -> Outcome:
    farm = _Farm(scenario, np.random.default_rng(seed))
    with scratch_service(clock=lambda: farm.now) as service:
        with service.database.write() as session:
            session.add(Camera(id=_CAMERA, name=_CAMERA, source=""))
            for cow in range(scenario.cows if scenario.tags else 0):
                new_cow(session, farm.now, number=str(cow), tag=_tag_of(cow))
        for day in range(scenario.days):
            farm.milk(service, day)
            on_day()
        return farm.outcome(service)


def _tag_of(cow: int) -> str:
    return f"982{cow + 1:012}"


class _Farm:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.scenario, self.rng, self.now = scenario, rng, _START
        self.black = np.arange(scenario.cows) < scenario.black_share * scenario.cows
        self.directions = ("right", "left") if scenario.both_ways else ("right",)
        self.hides: list[dict[str, Hide]] = []
        for black in self.black:
            white_share = rng.uniform(*(NEARLY_BLACK if black else PATTERNED))
            self.hides.append({side: draw_hide(rng, white_share) for side in self.directions})
        self.truth: dict[str, int] = {}

    def milk(self, service: Service, day: int) -> None:
        start, direction = _START + timedelta(days=day), self.directions[day % len(self.directions)]
        exits, light = draw_milking(self.scenario.cows, direction, self.rng), draw_light(self.rng)
        for exit in exits:
            if exit.filmed:
                self.now = start + timedelta(seconds=exit.start_s + exit.duration_s)
                pass_ = self._pass_of(exit, direction)
                flanks = draw_flanks(self.hides[exit.cow][direction], light, self.rng)
                with service.database.write() as session:
                    session.add(pass_)
                    session.flush()
                    assign_cow(service, session, pass_, flanks)
        if self.scenario.tags:
            self._read_tags(service, exits, start, day)
        self.now += 2 * MILKING
        call_rolls(service)

    def _pass_of(self, exit: Exit, direction: str) -> Pass:
        pass_id = f"{len(self.truth):09}"
        self.truth[pass_id] = exit.cow
        return Pass(
            id=pass_id,
            camera_id=_CAMERA,
            source=_CAMERA,
            observed_at=self.now - timedelta(seconds=exit.duration_s),
            moves_state=True,
            start_s=0.0,
            end_s=exit.duration_s,
            direction=direction,
            traits={},
            model_version="simulated",
        )

    def _read_tags(self, service: Service, exits: list[Exit], start: datetime, day: int) -> None:
        jump_s = CLOCK_JUMP_S * (day >= self.scenario.days / 2)

        def on_its_clock(time_s: float) -> datetime:
            drift_s = CLOCK_DRIFT_S_A_DAY * (day + time_s / 86400)
            return start + timedelta(seconds=time_s + CLOCK_ERROR_S + drift_s + jump_s)

        reads = [(_tag_of(exit.cow), on_its_clock(at)) for exit in exits for at in exit.reads_s]
        with service.database.write() as session:
            add_reads(session, reader_of(session, _CAMERA, self.now).id, reads, self.now)
        self.now += PAIR_AFTER
        pair_due_reads(service)

    def outcome(self, service: Service) -> Outcome:
        """A numbered record is the cow of that number; any other is the cow that began it."""
        query = select(Pass.id, Pass.direction, Cow.id, Cow.number).outerjoin(Cow).order_by(Pass.id)
        with service.database.read() as session:
            rows = session.execute(query).all()
        owners: dict[str, int] = {}
        records = defaultdict(set)
        for pass_id, direction, record, number in rows:
            if record:
                owner = owners.setdefault(record, int(number) if number else self.truth[pass_id])
                records[owner, self.scenario.tags or direction].add(record)
        true = np.array([self.truth[pass_id] for pass_id, *_ in rows])
        given = np.array([owners.get(record, -1) for _, _, record, _ in rows])
        right, black = given == true, self.black[true]
        twice = {owner for (owner, _), hers in records.items() if len(hers) > 1}
        return Outcome(
            passes=len(rows),
            wrong=float(np.mean(~right & (given >= 0))),
            identified=float(right.mean()),
            patterned_identified=None if black.all() else float(right[~black].mean()),
            black_identified=float(right[black].mean()) if black.any() else None,
            duplicated=len(twice) / self.scenario.cows,
        )
