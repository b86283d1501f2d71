"""A state machine that does everything people and cameras can do to the record, in any order.

The tests run a short form. For the long one: python -m tests.record.machine --steps 10000
"""

import argparse
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from sqlalchemy import select

from hoofwatch.calibration import calibrating, holds, vet_scores
from hoofwatch.calibration.queries import add_calibration, open_holds
from hoofwatch.cows import corrections, herd
from hoofwatch.cows.moving import move_passes
from hoofwatch.cows.undoing import undo
from hoofwatch.errors import InputError
from hoofwatch.gait.calibration import Calibration
from hoofwatch.health import answers, trims, updates
from hoofwatch.health.edits import RowEdit
from hoofwatch.herd.treatments import FootFinding
from hoofwatch.programme.trim_import import import_trims
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.cows import new_cow
from hoofwatch.store.schema import migrate
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.base import Base
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Episode, Flag, Treatment
from hoofwatch.store.tables.passes import Pass
from tests.record.agreement import Receiver, assert_agreement, assert_derived, assert_same, snapshot
from tests.support.passes import BY_SCORE, Lane

STEPS_A_RUN = 50
ANY = st.integers(0, 59)  # which of whatever there is at the time
SCORES = st.sampled_from([0, 0, 1, 2, 2, 3])
FEET = st.sampled_from(
    [FootFinding("sole_ulcer", "LH"), FootFinding("foot_rot", "RH"), FootFinding("nothing_found")]
)
AND_UNDO = st.booleans()


class Clock:
    def __init__(self):
        self.now = datetime(2027, 3, 5, 5, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(microseconds=1)
        return self.now


def pick(session, query, which):
    if rows := session.scalars(query).all():
        return rows[which % len(rows)]
    raise InputError("there is none to pick")


COWS = select(Cow).filter_by(merged_into=None).order_by(Cow.created_at)
EPISODES = select(Episode).where(~Episode.void).order_by(Episode.detected_at.desc())
PASSES = select(Pass).order_by(Pass.observed_at.desc())


class Record(RuleBasedStateMachine):
    def __init__(self, service, done):
        super().__init__()
        self.service, self.done, self.receiver = service, done, Receiver()
        service.clock = self.clock = Clock()
        with service.database.write() as session:
            for table in reversed(Base.metadata.sorted_tables):
                session.execute(table.delete())
            for number in ("1", "2", None):
                new_cow(session, self.clock(), number=number, tag=number and f"982{number:1>12}")
        self.lane = Lane(service)

    def check(self, step):
        self.done[step] += 1
        self.clock.now += timedelta(seconds=1)
        assert_agreement(self.service, self.receiver)
        assert_derived(self.service)

    def act(self, step, action, and_undo=False):
        """An action that is then undone must leave everything as it was."""
        before = snapshot(self.service) if and_undo else None
        try:
            with self.service.database.write() as session:
                made = len(session.scalars(select(Correction.id)).all())
                action(session)
        except InputError:
            self.done["refused"] += 1
            return
        self.check(step)
        if and_undo:
            with self.service.database.write() as session:
                for correction in session.scalars(select(Correction).order_by("id")).all()[made:][
                    ::-1
                ]:
                    undo(self.service, session, correction, "test")
            self.check("undo at once")
            assert_same(snapshot(self.service), before)

    def pass_by(self, which, score, at):
        """As a tag names her: a little after the pass is stored."""
        self.lane.now = at
        with self.service.database.read() as session:
            cow = pick(session, COWS, which)
        if cow.number and cow.present and which % 2:
            self.lane.walk(cow.number, BY_SCORE[score])
            return
        pass_id = self.lane.walk(None, BY_SCORE[score])
        with self.service.database.write() as session:
            move_passes(self.service, session, [session.get(Pass, pass_id)], cow.id, "tag")

    @initialize(scores=st.tuples(SCORES, SCORES, SCORES))
    def start(self, scores):
        for hours in (24, 12):
            for which, score in enumerate(scores):
                self.pass_by(which, score, self.clock() - timedelta(hours=hours))

    @rule(
        which=ANY,
        score=SCORES,
        gaps=st.lists(st.sampled_from([1, 12, 12, 72]), min_size=1, max_size=3),
    )
    def walk(self, which, score, gaps):
        for hours in gaps:
            self.wait_for(hours)
            self.pass_by(which, score, self.clock())
        self.check("walk")

    @rule(scores=st.lists(st.none() | SCORES, min_size=3, max_size=3), times=st.integers(1, 3))
    def milk(self, scores, times):
        for _ in range(times):
            self.wait_for(12)
            for which, score in enumerate(scores):
                if score is not None:
                    self.pass_by(which, score, self.clock())
        self.check("whole milkings")

    @rule(score=st.sampled_from([2, 3, 3]))
    def nameless_walk(self, score):
        self.lane.walk(None, BY_SCORE[score], observed_at=self.clock())
        self.check("nameless walk")

    @rule(which=ANY, score=SCORES, hours=st.sampled_from([2, 6, 30, 100, 200, 2000]))
    def late_walk(self, which, score, hours):
        self.pass_by(which, score, self.clock() - timedelta(hours=hours))
        self.check("late walk")

    def wait_for(self, hours):
        self.clock.now += timedelta(hours=hours)
        updates.lapse_alerts(self.service)
        updates.catch_up(self.service)

    @rule(days=st.sampled_from([1, 1, 6, 15]))
    def wait(self, days):
        self.wait_for(24 * days)
        self.check("wait")
        assert_agreement(self.service, self.receiver, nothing_held_back=True)

    @rule(which=ANY, number=st.sampled_from("1234"), and_undo=AND_UNDO)
    def name(self, which, number, and_undo):
        def action(session):
            changes = {"number": number, "name": None, "group": f"Pen {which % 2}"}
            changes["calved_on"] = self.clock().date() - timedelta(days=10 * which)
            herd.update_cow(self.service, session, pick(session, COWS, which), changes, "test")

        self.act("name", action, and_undo)

    @rule(which=ANY, into=ANY, and_undo=AND_UNDO)
    def merge(self, which, into, and_undo):
        def action(session):
            cow = pick(session, COWS, which)
            other = pick(session, COWS.where(Cow.id != cow.id), into)
            corrections.merge_cows(self.service, session, cow, other, "test")

        self.act("merge", action, and_undo)

    @rule(which=ANY, count=st.integers(1, 4), and_undo=AND_UNDO)
    def split(self, which, count, and_undo):
        def action(session):
            cow = pick(session, COWS, which)
            hers = session.scalars(PASSES.filter_by(cow_id=cow.id).limit(count))
            corrections.split_cow(self.service, session, cow, [each.id for each in hers], "test")

        self.act("split", action, and_undo)

    @rule(walk=st.integers(0, 5), to=st.none() | ANY, and_undo=AND_UNDO)
    def move(self, walk, to, and_undo):
        def action(session):
            cow = None if to is None else pick(session, COWS, to)
            corrections.reassign_pass(
                self.service, session, pick(session, PASSES, walk), cow, "test"
            )

        self.act("move", action, and_undo)

    def answer(self, answer, episodes, which, and_undo):
        def action(session):
            answer(self.service, session, pick(session, episodes, which), "test")

        self.act(answer.__name__, action, and_undo)

    @rule(which=ANY, and_undo=AND_UNDO)
    def dismiss(self, which, and_undo):
        self.answer(answers.dismiss, EPISODES.filter_by(state="open"), which, and_undo)

    @rule(which=ANY, and_undo=AND_UNDO)
    def acknowledge(self, which, and_undo):
        self.answer(answers.acknowledge, EPISODES.filter_by(state="open"), which, and_undo)

    @rule(which=ANY, and_undo=AND_UNDO)
    def reopen(self, which, and_undo):
        answered = (Episode.state == "dismissed") | Episode.acknowledged_at.is_not(None)
        self.answer(answers.reopen, EPISODES.where(answered), which, and_undo)

    @rule(
        which=ANY,
        days_ago=st.sampled_from([0, 0, 1, 3, 20]),
        feet=st.lists(FEET, min_size=1, max_size=2),
        purpose=st.sampled_from([None, None, "recheck"]),
        and_undo=AND_UNDO,
    )
    def trim(self, which, days_ago, feet, purpose, and_undo):
        def action(session):
            visit = trims.Visit(self.clock() - timedelta(days=days_ago), feet, purpose)
            trims.record_visit(self.service, session, pick(session, COWS, which).id, visit, "test")

        self.act(purpose or "trim", action, and_undo)

    @rule(days_ago=st.sampled_from([0, 2, 30]), and_undo=AND_UNDO)
    def import_trims(self, days_ago, and_undo):
        day = self.clock().date() - timedelta(days=days_ago)
        sheet = f"Cow,Date,Foot,Lesion\n1,{day},LH,SU\n2,{day},,\n".encode()
        before = snapshot(self.service)
        made = import_trims(self.service, sheet, "trims.csv", None, "test").correction_id
        self.check("import trims")
        if made and and_undo:
            with self.service.database.write() as session:
                undo(self.service, session, session.get(Correction, made), "test")
            self.check("undo at once")
            assert_same(snapshot(self.service), before)

    @rule(which=ANY, score=st.sampled_from([2, 3]), and_undo=AND_UNDO)
    def flag(self, which, score, and_undo):
        def action(session):
            answers.flag_cow(self.service, session, pick(session, COWS, which), score, None, "test")

        self.act("flag", action, and_undo)

    @rule(which=ANY, score=SCORES, days_ago=st.sampled_from([None, 0, 2, 20]), and_undo=AND_UNDO)
    def vet_score(self, which, score, days_ago, and_undo):
        def action(session):
            edit = RowEdit(self.service, session, "test")
            if days_ago is None:
                vet_scores.score_pass(edit, pick(session, PASSES, which % 6), score, None)
            else:
                day = self.clock().date() - timedelta(days=days_ago)
                vet_scores.score_cow(edit, pick(session, COWS, which), day, score, None)

        self.act("vet's score", action, and_undo)

    @rule(which=ANY, and_undo=AND_UNDO)
    def remove_opinion(self, which, and_undo):
        def action(session):
            if which % 2:
                flag = pick(session, select(Flag).order_by(Flag.flagged_at), which)
                answers.remove_flag(self.service, session, flag, "test")
            else:
                score = pick(session, select(VetScore).order_by(VetScore.counts_at), which)
                vet_scores.remove_score(RowEdit(self.service, session, "test"), score)

        self.act("remove score or flag", action, and_undo)

    @rule(which=ANY, and_undo=AND_UNDO)
    def remove_trim(self, which, and_undo):
        def action(session):
            trim = pick(session, select(Treatment).order_by(Treatment.treated_at), which)
            trims.remove_treatment(self.service, session, trim, "test")

        self.act("remove trim", action, and_undo)

    @rule(which=ANY, status=st.sampled_from(["sold", "dry", "milking"]), and_undo=AND_UNDO)
    def change_status(self, which, status, and_undo):
        def action(session):
            cow = pick(session, COWS, which)
            herd.update_cow(self.service, session, cow, {"status": status}, "test")

        self.act(status, action, and_undo)

    @rule(hours=st.sampled_from([1, 13, 50]))
    def hold_or_release(self, hours):
        camera_id = self.lane.camera_id
        with self.service.database.write() as session:
            if hold := open_holds(session, camera_id).get(holds.HERD_SHIFT):
                holds.release(self.service, session, hold)
            else:
                since = self.clock() - timedelta(hours=hours)
                holds.start_hold(self.service, session, camera_id, holds.HERD_SHIFT, since)
        self.check("release" if hold else "hold")

    @rule(shift=st.sampled_from([-3.0, 0.0, 2.0]))
    def calibrate(self, shift):
        with self.service.database.write() as session:
            calibration = add_calibration(session, self.lane.camera_id, "one", self.clock())
            calibration.parameters = Calibration(offsets=(shift,) * 3).model_dump(mode="json")
        calibrating.activate(self.service, self.lane.camera_id, calibration.version)
        self.check("calibrate")

    @rule(which=st.integers(0, 3), trims=st.sampled_from([None, "stay", "move"]))
    def undo_later(self, which, trims):
        def action(session):
            standing = select(Correction).filter_by(undone_at=None).order_by(Correction.id.desc())
            undo(self.service, session, pick(session, standing, which), "test", trims)

        self.act("undo later", action)


def run(service, steps, random_seed=0, phases=(Phase.generate,)):
    """Returns how many steps of each kind were taken, which is at least `steps` in all."""
    done = Counter()
    limits = settings(
        max_examples=max(2, min(steps // STEPS_A_RUN, 10)),
        stateful_step_count=STEPS_A_RUN,
        phases=phases,
        deadline=None,
        database=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    while done.total() - done["refused"] < steps:
        start = seed(random_seed + done.total())(lambda: Record(service, done))
        run_state_machine_as_test(start, settings=limits)
    return done


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        farm = Service(Settings(data_dir=folder, database_url=None, min_free_gb=0))
        with farm.database.write() as writing:
            migrate(writing.connection())
        taken = run(farm, given.steps, given.seed)
        print(f"{taken.total() - taken['refused']} steps in {time.process_time():.0f} CPU seconds")
        print(", ".join(f"{step}: {count}" for step, count in taken.most_common()))
