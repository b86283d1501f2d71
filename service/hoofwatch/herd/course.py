"""A cow's state and her spells of lameness, as a pure function of her timeline.

A `Course` takes entries in time order and never looks ahead or at the clock. So a stored course can
be resumed, and a late entry needs only the entries since the last stored one before it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from hoofwatch.herd import rules as limits
from hoofwatch.herd.rules import Rules, State
from hoofwatch.herd.timeline import Dismissal, Entry, ScoredPass, Trim, in_order
from hoofwatch.herd.trend import Trend

Cause = Literal["lame", "rise", "severe", "worse_after_trim"]
Outcome = Literal["open", "recovered", "dismissed", "retracted"]


@dataclass(slots=True)
class Spell:
    onset_at: datetime
    detected_at: datetime
    # These three date from her detection or her latest worsening.
    cause: Cause
    evidence: ScoredPass
    probabilities: list[float]
    severe: bool = False
    confirmed: bool = True  # false while it rests on one pass, which may be another cow's
    worsened_at: datetime | None = None
    mending_since: datetime | None = None
    ended_at: datetime | None = None
    outcome: Outcome = "open"


@dataclass(slots=True)
class Course:
    trend: Trend = field(default_factory=Trend)
    state: State = "unknown"
    since: datetime | None = None
    provisional: bool = True
    spell: Spell | None = None
    suspect_since: datetime | None = None
    trimmed_at: datetime | None = None
    level_at_trim: float = 0.0
    excused: bool = False  # after a dismissal, until she reads sound: only a rise counts

    def follow(self, entry: Entry, rules: Rules) -> Spell | None:
        """Take in the next entry. Returns the spell that it starts, which later ones update."""
        before = self.spell
        match entry:
            case ScoredPass():
                self._see(entry, rules)
            case Trim():
                self.trimmed_at, self.level_at_trim = entry.at, self.trend.level
            case Dismissal() if self.spell:
                self._end(self.spell, "dismissed", entry.at)
                self.trend.accept_as_usual()
                self.excused = True
        if (state := self._state(entry.at, rules)) != self.state:
            self.state, self.since = state, entry.at
        return self.spell if self.spell is not before else None

    def _see(self, scored: ScoredPass, rules: Rules) -> None:
        self.trend.add(scored)
        self.provisional = scored.provisional
        if self.trend.level < rules.lame_level - rules.clearance:
            self.excused = False
        suspect = self._excess(self.trend.latest[-1], rules) >= -rules.slack
        self.suspect_since = (self.suspect_since or scored.at) if suspect else None

        if self.spell:
            self._review(self.spell, scored, rules)
        elif cause := self._cause(scored, rules):
            self._start(cause, scored, rules)
        elif not self._trimmed_within(limits.QUIET_AFTER_TRIM, scored.at):
            self.trend.learn_usual()

    def _excess(self, level: float, rules: Rules) -> float:
        """How far a level is past lame for this cow, by the absolute test or by her own past."""
        if not self.trend.knows_usual:
            return level - rules.lame_level
        own_limit = max(self.trend.usual + rules.rise, rules.rise_floor)
        return level - (own_limit if self.excused else min(own_limit, rules.lame_level))

    def _cause(self, scored: ScoredPass, rules: Rules) -> Cause | None:
        if self._trimmed_within(limits.QUIET_AFTER_TRIM, scored.at):
            return "worse_after_trim" if self._sharply_worse(rules) else None
        level, latest = self.trend.level, self.trend.latest
        backed = self._excess(min(latest), rules) >= -rules.slack
        severe = latest[-1] >= rules.severe_level and self._excess(latest[-1], rules) >= 0
        if severe and (backed or scored.vouched):
            return "severe"
        if backed and len(latest) == 2 and self._excess(level, rules) >= 0:
            return "lame" if level >= rules.lame_level and not self.excused else "rise"
        return None

    def _start(self, cause: Cause, scored: ScoredPass, rules: Rules) -> None:
        self.spell = Spell(
            onset_at=max(self.suspect_since or scored.at, scored.at - limits.LONGEST_ONSET),
            detected_at=scored.at,
            cause=cause,
            evidence=scored,
            probabilities=self._evidence_for(cause, scored),
            severe=self.trend.latest[-1] >= rules.severe_level,
            confirmed=len(self.trend.latest) == 2,
        )
        self.trimmed_at = None

    def _review(self, spell: Spell, scored: ScoredPass, rules: Rules) -> None:
        at = scored.at
        if cause := self._worsening(spell, at, rules):
            spell.cause, spell.evidence, spell.worsened_at = cause, scored, at
            spell.probabilities = self._evidence_for(cause, scored)
            spell.severe = spell.severe or self.trend.latest[-1] >= rules.severe_level
            self.trimmed_at = None
        if self._excess(self.trend.latest[-1], rules) >= -rules.slack:
            spell.confirmed = True

        excess = self._excess(self.trend.level, rules)
        if excess < -rules.clearance:
            spell.mending_since = spell.mending_since or at
            if not spell.confirmed:
                self._end(spell, "retracted", at)
            elif at - spell.mending_since >= limits.RECOVERED_AFTER:
                self._end(spell, "recovered", at)
        elif excess >= 0:
            spell.mending_since = None

    def _worsening(self, spell: Spell, at: datetime, rules: Rules) -> Cause | None:
        if self._trimmed_within(limits.RECHECK_AFTER_TRIM, at):
            return "worse_after_trim" if self._sharply_worse(rules) else None
        severe = len(self.trend.latest) == 2 and min(self.trend.latest) >= rules.severe_level
        return "severe" if severe and not spell.severe else None

    def _sharply_worse(self, rules: Rules) -> bool:
        """Twice running. A trim alone makes a cow walk badly for some days."""
        limit = max(self.level_at_trim, rules.lame_level - rules.slack) + rules.sharp_rise
        return len(self.trend.latest) == 2 and min(self.trend.latest) >= limit

    def _evidence_for(self, cause: Cause, scored: ScoredPass) -> list[float]:
        """A sudden change makes her earlier passes a poor guide, so the trend starts again."""
        if cause in ("severe", "worse_after_trim"):
            self.trend.probabilities = list(scored.probabilities)
            self.trend.weight = min(self.trend.weight, 2.0)
        return self.trend.probabilities

    def _end(self, spell: Spell, outcome: Outcome, at: datetime) -> None:
        spell.outcome, spell.ended_at = outcome, at
        if outcome == "recovered":
            spell.probabilities = self.trend.probabilities
        self.spell = self.suspect_since = None

    def _trimmed_within(self, period: timedelta, at: datetime) -> bool:
        return self.trimmed_at is not None and at - self.trimmed_at < period

    def _state(self, at: datetime, rules: Rules) -> State:
        if self.trend.last_at is None:
            return "unknown"
        if self.spell is None:
            near = self._excess(self.trend.level, rules) >= -rules.clearance
            return "watch" if near or self.excused else "sound"
        if self.spell.mending_since or self._trimmed_within(limits.RECHECK_AFTER_TRIM, at):
            return "recovering"
        return "chronic" if at - self.spell.onset_at >= limits.CHRONIC_AFTER else "new_case"


def replay(entries: Iterable[Entry], rules: Rules) -> tuple[Course, list[Spell]]:
    """Where a whole timeline leaves a cow, and all her spells."""
    course = Course()
    started = [course.follow(entry, rules) for entry in in_order(entries)]
    return course, [spell for spell in started if spell]
