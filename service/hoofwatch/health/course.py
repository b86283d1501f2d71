"""A cow's state and her cases of lameness, as a pure function of her timeline.

A case opens when her usual level is itself lame, or by a cumulative sum (CUSUM): each reading adds
how far it lies above her own limit, and the sum never falls below zero. A sudden, large change
reaches the proof in two readings and a slight one takes several, while noise drains away.

A `Course` takes entries in time order and never looks ahead or at the clock. So a stored course can
be resumed, and a late entry needs only the entries since the last stored one before it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from hoofwatch.health.estimate import STRONGEST, evidence_of
from hoofwatch.health.trend import Trend
from hoofwatch.herd.rules import (
    CHRONIC_AFTER,
    LONGEST_ONSET,
    PERSON_STANDS_FOR,
    QUIET_AFTER_TRIM,
    RECHECK_AFTER_TRIM,
    RECOVERED_AFTER,
    SAME_VISIT,
    SEVERE,
    SHOWN_FOR,
    STALE_AFTER,
    Rules,
    State,
)
from hoofwatch.herd.timeline import Dismissal, Entry, Fact, Opinion, Reading, Trim, in_order

FEWEST_PASSES = 2  # that say anything of how she usually walks

Cause = Literal["lame", "rise", "severe", "worse_after_trim", "vet", "flag"]
Progress = Literal["better", "same", "worse"]
Outcome = Literal["open", "recovered", "dismissed", "retracted"]


@dataclass(slots=True)
class Case:
    onset_at: datetime
    detected_at: datetime
    # These date from her detection or her latest worsening; `log_odds` also from her recovery.
    cause: Cause
    pass_id: str | None  # None if a person saw her lame and no camera has seen her lately
    provisional: bool
    log_odds: list[float]
    severe: bool = False
    confirmed: bool = True  # false while it rests on one pass, which may be another cow's
    worsened_at: datetime | None = None
    mending_since: datetime | None = None
    ended_at: datetime | None = None
    outcome: Outcome = "open"
    shown_by: tuple[datetime, str] | None = None  # a recent pass that shows how she is now
    witness: Opinion | None = None  # while it stands, the camera alone cannot take her off the list
    unexplained: bool = False  # she is very lame, and a trim found nothing


@dataclass(slots=True)
class Course:
    """The aliases are the keys under which a course is stored."""

    trend: Trend = field(default_factory=Trend)
    state: State = "unknown"
    since: datetime | None = None
    provisional: bool = True
    last_pass_at: datetime | None = None
    case: Annotated[Case | None, Field(alias="spell")] = None
    calibrations: dict[str, int | None] = field(default_factory=dict)  # by camera
    cusum: Annotated[float, Field(alias="doubt")] = 0.0
    rising_since: Annotated[datetime | None, Field(alias="doubt_since")] = None
    last_level: float | None = None  # of her latest pass, if that was recent
    last_severe: bool = False
    trimmed_at: datetime | None = None
    level_at_trim: float | None = None
    excused: bool = False  # after a dismissal, until she reads sound: only a rise counts
    last_pass_id: str | None = None
    opinion: Opinion | None = None  # the latest
    wait: timedelta = RECHECK_AFTER_TRIM  # from `trimmed_at` until a case returns to the list
    lesion_at: datetime | None = None  # the latest trim that found one
    before_trim: tuple[datetime, float] | None = None  # her level then; a recheck leaves it be

    def follow(self, entry: Entry, rules: Rules) -> Case | None:
        """Take in the next entry. Returns the case that it starts, which later ones update."""
        before = self.case
        match entry:
            case Reading():
                self._see(entry, rules)
            case Opinion():
                self._hear(entry, rules)
            case Trim():
                self._treat(entry, rules)
            case Dismissal() if self.case:
                self._end(self.case, "dismissed", entry.at)
                self.trend.accept_as_usual()
                self.excused = True
        if (state := self._state(entry.at, rules)) != self.state:
            self.state, self.since = state, entry.at
        if self.case is None or self.case is before:
            return None
        if self.case.cause != "worse_after_trim":
            self.before_trim = None  # that trim was no treatment of this case
        return self.case

    def log_odds(self, rules: Rules) -> list[float]:
        """Her scores as they are reported. In a case, `lame_level` stands for an even chance."""
        if self.opinion and not self._was_filmed_lately(self.opinion.at):
            return self.opinion.log_odds
        some, lame, severe = self.trend.log_odds
        if self.case:
            filmed = [some - rules.lame_level, lame - rules.lame_level, severe]
            witness = self.case.witness
            return list(map(max, filmed, witness.log_odds)) if witness else filmed
        return [some, min(lame, rules.lame_level) if self.excused else lame, severe]

    @property
    def evidence(self) -> int:
        """What she adds to the estimate of how much of the herd is lame."""
        if self.opinion and not self._was_filmed_lately(self.opinion.at):
            return STRONGEST if self.opinion.lame else -STRONGEST
        if self.case and self.case.witness:
            return STRONGEST
        if self.excused and not self.case:
            return -STRONGEST
        return evidence_of(self.trend.level, self.trend.weight)

    @property
    def scored_at(self) -> datetime | None:
        """When a camera or a person last scored her."""
        times = self.last_pass_at, self.trend.last_at, self.opinion.at if self.opinion else None
        return max(filter(None, times), default=None)

    @property
    def is_provisional(self) -> bool:
        """Whether her score rests on an uncalibrated camera alone."""
        return (
            self.provisional
            and self.trend.last_at is not None
            and not (self.case and self.case.witness)
        )

    def progress(self, rules: Rules) -> Progress | None:
        """Against how she walked before her last trim, once the trim itself no longer shows."""
        if not (self.before_trim and self.trend.last_at):
            return None
        treated_at, before = self.before_trim
        if self.trend.last_at - treated_at < QUIET_AFTER_TRIM:
            return None
        rise = self.trend.level - before
        return "same" if abs(rise) < rules.progress else "worse" if rise > 0 else "better"

    @property
    def recheck_at(self) -> datetime | None:
        """When a trimmed case returns to the list, unless she is seen to mend first."""
        if self.state == "recovering" and self.case and not self.case.mending_since:
            return self.trimmed_at and self.trimmed_at + self.wait
        return None

    def _limit(self, rules: Rules) -> float:
        """The level above which a pass suggests that she has got worse."""
        usual, passes = self.trend.usual, self.trend.usual_passes
        if passes < FEWEST_PASSES:
            return rules.lame_level + rules.margin / FEWEST_PASSES
        return max(rules.rise + rules.carried * usual + rules.unsure / passes, rules.lowest_limit)

    def _line(self, rules: Rules) -> float:
        """The level that parts lame from not for this cow, by either test."""
        return min(self._limit(rules), rules.lame_level)

    def _is_usually_lame(self, rules: Rules) -> bool:
        usual, passes = self.trend.usual, self.trend.usual_passes
        if passes < FEWEST_PASSES or self.excused:
            return False
        return usual - rules.margin / math.sqrt(passes) >= rules.lame_level

    def _see(self, reading: Reading, rules: Rules) -> None:
        unseen_for = reading.at - (self.last_pass_at or self.trend.last_at or reading.at)
        self._forget_the_incomparable(reading)
        self.trend.add(reading)
        self.provisional = any(each.provisional for each in reading.passes)
        self.last_pass_at, self.last_pass_id = reading.passes[-1].at, reading.pass_id
        witness = self.case.witness if self.case else None
        if self.case and witness and reading.at - witness.at >= PERSON_STANDS_FOR:
            self.case.witness = witness = None
        if self.trend.usual < rules.lame_level - rules.clearance:
            self.excused = False

        mended_unseen = unseen_for >= CHRONIC_AFTER and reading.above(rules.lame_level) < 0
        if self.case and mended_unseen and not witness:
            self._recover(self.case, reading.at, rules)
        elif self.case:
            self._review(self.case, reading, rules)
        elif self._trimmed_within(QUIET_AFTER_TRIM, reading.at):
            self.cusum, self.rising_since = 0.0, None
            if self._sharply_worse(reading, rules):
                self._start("worse_after_trim", reading, rules)
        else:
            self._weigh(reading, rules)
        self.last_level, self.last_severe = reading.level, reading.severe

    def _hear(self, opinion: Opinion, rules: Rules) -> None:
        case, at = self.case, opinion.at
        if not opinion.lame:
            if case and at - (case.witness.at if case.witness else case.detected_at) < SAME_VISIT:
                return  # two views of one walk, and the lame one counts
            self.opinion = opinion
            self._clear_unless_filmed_lame(at, rules)
            return
        self.opinion = opinion
        severe = opinion.mobility_score == SEVERE
        if case is None:
            case = self.case = Case(at, at, opinion.source, None, False, [])
            stays_treated = opinion.source == "vet" and self._trimmed_within(SAME_VISIT, at)
        elif (severe and not case.severe) or (opinion.source, self.state) == ("flag", "recovering"):
            case.worsened_at, stays_treated = at, False
        else:
            case.witness, case.confirmed, case.mending_since = opinion, True, None
            return
        case.witness, case.confirmed, case.mending_since = opinion, True, None
        case.cause, case.provisional, case.severe = opinion.source, False, case.severe or severe
        case.log_odds = self.log_odds(rules)
        if shown := opinion.pass_id or (self._was_filmed_lately(at) and self.last_pass_id):
            case.pass_id, case.shown_by = shown, (at, shown)
        if not stays_treated:
            self.trimmed_at = None

    def _treat(self, trim: Trim, rules: Rules) -> None:
        case, at = self.case, trim.treated_at
        since_lesion = abs(at - self.lesion_at) if self.lesion_at else timedelta.max
        if not trim.found and since_lesion <= (timedelta() if trim.is_recheck else SAME_VISIT):
            return  # another foot explains her lameness
        if self.trimmed_at and at < self.trimmed_at:
            return
        filmed = self._was_filmed_lately(trim.at)
        if trim.found:
            self.lesion_at = at
        if not trim.is_recheck:
            self.before_trim = (at, self.trend.level) if filmed else None
        elif not trim.found:
            self._clear_unless_filmed_lame(trim.at, rules)
        if case and self.case:
            case.unexplained = not trim.found and self.log_odds(rules)[-1] > 0
            if case.unexplained:
                self.trimmed_at = None
                return
            if self._is_filmed_lame(trim.at, rules):
                case.witness = None  # the camera sees it too, so it can tell when she mends
        self.trimmed_at, self.wait = at, min(trim.wait, RECHECK_AFTER_TRIM)
        self.level_at_trim = self.trend.level if self.trend.last_at else None

    def _clear_unless_filmed_lame(self, at: datetime, rules: Rules) -> None:
        """A person has found her sound."""
        if self.case:
            self.case.witness = None
            if not self._is_filmed_lame(at, rules):
                self._recover(self.case, at, rules)

    def _was_filmed_lately(self, at: datetime) -> bool:
        return self.trend.last_at is not None and at - self.trend.last_at <= STALE_AFTER

    def _is_filmed_lame(self, at: datetime, rules: Rules) -> bool:
        return self._was_filmed_lately(at) and self.trend.level >= self._line(rules)

    def _forget_the_incomparable(self, reading: Reading) -> None:
        for each in reading.passes:
            version = each.calibration_version
            if self.calibrations.setdefault(each.camera_id, version) != version:
                self.calibrations[each.camera_id], self.trend = version, Trend()
                self.before_trim = None
        if not self._was_filmed_lately(reading.at):
            self.cusum, self.rising_since = 0.0, None
            self.last_level, self.last_severe = None, False

    def _weigh(self, reading: Reading, rules: Rules) -> None:
        step = min(reading.above(self._limit(rules)), rules.one_pass * rules.proof)
        self.cusum = max(0.0, self.cusum + step)
        self.rising_since = (self.rising_since or reading.at) if self.cusum else None
        proven = self.cusum >= rules.proof
        vouched = any(each.vouched for each in reading.passes)
        uncontradicted = step > 0 and (vouched or self.last_level is None)
        if reading.severe and (proven or uncontradicted):
            self._start("severe", reading, rules)
        elif proven:
            self._start("rise" if self.trend.settled else "lame", reading, rules)
        else:
            self.trend.learn_usual(reading)
            if self._is_usually_lame(rules) and reading.level >= rules.lame_level:
                self._start("lame", reading, rules)

    def _start(self, cause: Cause, reading: Reading, rules: Rules) -> None:
        onset_at = max(self.rising_since or reading.at, reading.at - LONGEST_ONSET)
        self.case = Case(onset_at, reading.at, cause, reading.pass_id, self.provisional, [])
        self.case.confirmed = onset_at < reading.at or cause != "severe"
        self._mark_change(self.case, cause, reading, rules)

    def _mark_change(self, case: Case, cause: Cause, reading: Reading, rules: Rules) -> None:
        if cause != "lame" or self.trend.level < rules.lame_level:
            # Her earlier passes have just been shown to be a poor guide.
            self.trend.log_odds, self.trend.weight = list(reading.log_odds), 2.0
        self.trimmed_at = case.mending_since = None
        case.cause, case.pass_id, case.provisional = cause, reading.pass_id, self.provisional
        case.log_odds = self.log_odds(rules)
        case.severe = case.severe or reading.severe
        case.shown_by = reading.at, reading.pass_id

    def _review(self, case: Case, reading: Reading, rules: Rules) -> None:
        at = reading.at
        # A rise that has not become lameness in all that time is just how she now walks.
        line = rules.lame_level if at - case.onset_at >= CHRONIC_AFTER else self._line(rules)
        if cause := self._worsening(case, reading, rules):
            case.worsened_at = at
            self._mark_change(case, cause, reading, rules)
        case.confirmed = case.confirmed or reading.above(line) > 0
        if reading.above(line) > 0 or not case.shown_by or at - case.shown_by[0] > SHOWN_FOR:
            case.shown_by = at, reading.pass_id
        clear_by = line - self.trend.level
        if clear_by >= rules.clearance and not case.witness:
            case.mending_since = case.mending_since or at
            if not case.confirmed:
                self._end(case, "retracted", at)
            elif at - case.mending_since >= RECOVERED_AFTER:
                self._recover(case, at, rules)
        elif clear_by < rules.clearance - rules.setback:
            case.mending_since = None

    def _recover(self, case: Case, at: datetime, rules: Rules) -> None:
        self._end(case, "recovered", at)
        case.log_odds = self.log_odds(rules)
        learned_while_lame = self.trend.usual > rules.lame_level - rules.rise
        still_raised = self.trend.level > self._limit(rules) - rules.clearance
        if learned_while_lame or still_raised or not self.trend.settled:
            self.trend.accept_as_usual()

    def _worsening(self, case: Case, reading: Reading, rules: Rules) -> Cause | None:
        if self._trimmed_within(self.wait, reading.at):
            return "worse_after_trim" if self._sharply_worse(reading, rules) else None
        return "severe" if reading.severe and self.last_severe and not case.severe else None

    def _sharply_worse(self, reading: Reading, rules: Rules) -> bool:
        """Twice running. A trim alone makes a cow walk badly for some days."""
        before = rules.lame_level if self.level_at_trim is None else self.level_at_trim
        limit = max(before, rules.lame_level) + rules.sharp_rise
        return self.last_level is not None and min(self.last_level, reading.level) >= limit

    def _end(self, case: Case, outcome: Outcome, at: datetime) -> None:
        case.outcome, case.ended_at = outcome, at
        self.case, self.cusum, self.rising_since = None, 0.0, None
        if self.opinion and self.opinion.lame:
            self.opinion = replace(self.opinion, mobility_score=1)

    def _trimmed_within(self, period: timedelta, at: datetime) -> bool:
        return self.trimmed_at is not None and at - self.trimmed_at < period

    def _state(self, at: datetime, rules: Rules) -> State:
        if self.scored_at is None:
            return "unknown"
        if self.case is None:
            return (
                "watch" if self.excused or self._is_filmed_lame(self.scored_at, rules) else "sound"
            )
        if self.case.mending_since or self._trimmed_within(self.wait, at):
            return "recovering"
        return "chronic" if at - self.case.onset_at >= CHRONIC_AFTER else "new_case"


def replay(facts: Sequence[Fact], rules: Rules) -> tuple[Course, list[Case]]:
    """Where a whole timeline leaves a cow, and all her cases."""
    course = Course()
    started = [course.follow(entry, rules) for entry in in_order(facts)]
    return course, [case for case in started if case]
