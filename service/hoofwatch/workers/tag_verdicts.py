"""What follows when a tag is paired with a pass: an identity, a name for a coat, or a conflict."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.herd.matching import STRONGEST_ODDS, coat_odds
from hoofwatch.herd.tags import VOTES_COUNTED, agreed_tag
from hoofwatch.store.corrections import were_parted
from hoofwatch.store.cows import IS_PRESENT, cow_with_tag, label, new_cow
from hoofwatch.store.gallery import flank_of, gallery_of, move_flank
from hoofwatch.store.problems import open_problems, raise_problem
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tags import TAG_CONFLICT, settle_conflicts
from hoofwatch.workers import gallery
from hoofwatch.workers.corrections import merge_cows
from hoofwatch.workers.health import passes_moved
from hoofwatch.workers.service import Service

AGAINST = 1 / STRONGEST_ODDS


class TagJudge:
    """Serves one batch of reads, within one transaction."""

    def __init__(self, service: Service, session: Session, tags: Collection[str]) -> None:
        self._service, self._session = service, session
        holders = session.scalars(select(Cow).where(Cow.tag.in_(tags), IS_PRESENT))
        self._holders = {cow.tag: cow for cow in holders}  # as they were before the batch
        self._in_conflict = {p.subject for p in open_problems(session) if p.kind == TAG_CONFLICT}

    def coat_odds(self, pass_: Pass, sighting: Sighting, tag: str) -> float:
        """How much her coat favours this tag."""
        cow = self._session.get(Cow, pass_.cow_id) if pass_.cow_id else None
        if cow and cow.tag:
            return STRONGEST_ODDS if cow.tag == tag else AGAINST
        holder = self._holders.get(tag)
        flank = flank_of(self._session, pass_.id) if holder and sighting.clear else None
        return self._odds_of(flank, holder) if holder and flank else 1.0

    def accept(self, pass_: Pass, sighting: Sighting, tag: str) -> None:
        sighting.tag = tag
        if pass_.cow_id is None:
            if sighting.method == "unsure":
                self._identify(pass_, sighting, tag)
            return
        cow = self._session.get_one(Cow, pass_.cow_id)
        if cow.tag is None:
            self._count_votes(cow)
        elif cow.tag != tag and not pass_.vouched:
            self._withdraw(pass_, sighting, cow)
            self._alert(cow, f"The coat of {label(cow)} came with {self._whose(tag)}.")
        elif cow.tag == tag and cow.id in self._in_conflict:
            settle_conflicts(self._session, cow.id, self._service.clock())

    def _identify(self, pass_: Pass, sighting: Sighting, tag: str) -> None:
        session = self._session
        cow = cow_with_tag(session, tag) or new_cow(session, self._service.clock(), tag=tag)
        flank = flank_of(session, pass_.id) if sighting.clear else None
        if flank and self._odds_of(flank, cow) <= AGAINST:
            sighting.method, sighting.disputed_cow_id = "conflict", cow.id
            self._alert(cow, f"The tag of {label(cow)} came with a coat that is not hers.")
            return
        pass_.cow_id, sighting.method = cow.id, "tag"
        if flank:
            gallery.learn(session, flank, cow.id)
        passes_moved(self._service, session, [pass_])

    def _count_votes(self, cow: Cow) -> None:
        votes = (
            select(Sighting.tag)
            .join(Pass, Pass.id == Sighting.pass_id)
            .where(Pass.cow_id == cow.id, Sighting.tag.is_not(None))
            .order_by(Pass.observed_at.desc())
        )
        tag = agreed_tag([str(tag) for tag in self._session.scalars(votes.limit(VOTES_COUNTED))])
        if tag is None or not cow.present:
            return
        holder = cow_with_tag(self._session, tag)
        if holder is None:
            cow.tag = tag
        elif self._may_be_one(cow, holder):
            unnamed, named = (holder, cow) if cow.number else (cow, holder)
            merge_cows(self._service, self._session, unnamed, named, "tags")
        else:
            self._alert(cow, f"The coat of {label(cow)} keeps coming with {self._whose(tag)}.")

    def _may_be_one(self, cow: Cow, holder: Cow) -> bool:
        if (cow.number and holder.number) or were_parted(self._session, cow.id, holder.id):
            return False
        odds = [self._odds_of(flank, holder) for flank in gallery_of(self._session, cow.id)]
        return max(odds, default=1.0) > AGAINST

    def _odds_of(self, flank: Flank, cow: Cow) -> float:
        coat = gallery.coat_of(flank)
        known = gallery.coats_of(self._session, [cow.id], flank.side).get(cow.id)
        if not known:
            return 1.0
        markings = max(coat.markings, min(other.markings for other in known))
        return coat_odds(gallery.best_likeness(coat, known), markings)

    def _withdraw(self, pass_: Pass, sighting: Sighting, cow: Cow) -> None:
        pass_.cow_id, sighting.method, sighting.disputed_cow_id = None, "conflict", cow.id
        if flank := flank_of(self._session, pass_.id):
            move_flank(self._session, flank, None)
        passes_moved(self._service, self._session, [pass_], [cow.id])

    def _whose(self, tag: str) -> str:
        holder = cow_with_tag(self._session, tag)
        return f"the tag of {label(holder)}" if holder else f"unknown tag {tag}"

    def _alert(self, cow: Cow, what: str) -> None:
        advice = "Check her tag, then correct it or reassign the pass."
        raise_problem(
            self._session, TAG_CONFLICT, cow.id, f"{what} {advice}", self._service.clock()
        )
