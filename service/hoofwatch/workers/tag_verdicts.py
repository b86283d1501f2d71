"""What follows when a tag is paired with a pass: an identity, a name for a coat, or a conflict."""

from collections.abc import Collection
from functools import cache, partial

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hoofwatch.herd.matching import ODDS_AGAINST, ODDS_FOR, PATTERNED, STRANGER, SURE, coat_odds
from hoofwatch.herd.tags import VOTES_COUNTED, agreed_tag, is_shared
from hoofwatch.identity.coat import Coat
from hoofwatch.store.corrections import were_parted
from hoofwatch.store.cows import IS_PRESENT, cow_with_tag, label, new_cow
from hoofwatch.store.gallery import flank_of, gallery_of, move_flank
from hoofwatch.store.problems import open_problems, raise_problem
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tags import TAG_CONFLICT, settle_conflicts
from hoofwatch.workers import gallery
from hoofwatch.workers.coat_index import SIDES, coat_of, coats_of
from hoofwatch.workers.corrections import merge_cows
from hoofwatch.workers.health import passes_moved
from hoofwatch.workers.service import Service

TAGGED_WALKS_COMPARED = 3


class TagJudge:
    """Serves one batch of reads, within one transaction."""

    def __init__(self, service: Service, session: Session, tags: Collection[str]) -> None:
        self._service, self._session = service, session
        holders = session.scalars(select(Cow).where(Cow.tag.in_(tags), IS_PRESENT))
        self._holders = {cow.tag: cow for cow in holders}  # as they were before the batch
        self._in_conflict = {p.subject for p in open_problems(session) if p.kind == TAG_CONFLICT}
        # Each read is weighed against several passes, so these are worked out once.
        self._flank_of, self._coat_of = cache(partial(flank_of, session)), cache(coat_of)
        self._coats, self._tagged = cache(self._gallery_coats), cache(self._tagged_coats)
        self._votes = cache(self._latest_tags)

    def coat_odds(self, pass_: Pass, sighting: Sighting, tag: str) -> float:
        """How much her coat favours this tag."""
        cow = self._session.get(Cow, pass_.cow_id) if pass_.cow_id else None
        if cow and cow.tag:
            return ODDS_FOR if cow.tag == tag else ODDS_AGAINST
        if cow and tag in self._votes(cow.id):
            return ODDS_FOR
        holder = self._holders.get(tag)
        flank = self._flank_of(pass_.id) if holder and sighting.clear else None
        if not (holder and flank):
            return 1.0
        return self._odds(
            flank, self._coats(holder.id, flank.side) or self._tagged(holder.id, flank.side)
        )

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
        cow = self._wearer(tag)
        if flank := self._flank_of(pass_.id) if sighting.clear else None:
            known = self._coats(cow.id, flank.side)
            if self._odds(flank, known) <= ODDS_AGAINST:
                sighting.method, sighting.disputed_cow_id = "conflict", cow.id
                self._alert(cow, f"The tag of {label(cow)} came with a coat that is not hers.")
                return
            # One read may be her neighbour's, so a coat is learned only once it has come twice.
            likeness = gallery.best_likeness(
                self._coat_of(flank), known + self._tagged(cow.id, flank.side)
            )
            rivals = [score for other, score in sighting.candidates.items() if other != cow.id]
            if likeness > max([STRANGER, *rivals]):
                gallery.learn(session, flank, cow.id)
                if not known:
                    self._take_back_slips(cow, flank.side)
        pass_.cow_id, sighting.method = cow.id, "tag"
        passes_moved(self._service, session, [pass_])

    def _count_votes(self, cow: Cow) -> None:
        latest = self._latest_tags(cow.id)
        tag = agreed_tag(latest)
        if cow.present and cow.number is None and is_shared(latest):
            self._dissolve(cow, latest[0])
        if tag is None or not cow.present:
            return
        holder = cow_with_tag(self._session, tag)
        if holder is None:
            cow.tag = tag
        elif self._may_be_one(cow, holder):
            unnamed, named = (holder, cow) if cow.number else (cow, holder)
            merge_cows(self._service, self._session, unnamed, named, "tags")
            for side in SIDES:
                self._take_back_slips(named, side)
        else:
            self._alert(cow, f"The coat of {label(cow)} keeps coming with {self._whose(tag)}.")

    def _dissolve(self, record: Cow, last_tag: str) -> None:
        """Two look-alikes have shared one unnamed record. Each pass goes to its tag's cow."""
        session = self._session
        for flank in gallery_of(session, record.id):
            move_flank(session, flank, None)
        passes = []
        for sighting in session.scalars(_her_sightings(record.id)).all():
            passes.append(session.get_one(Pass, sighting.pass_id))
            passes[-1].cow_id = self._wearer(sighting.tag).id if sighting.tag else None
            sighting.method, sighting.doubt = "tag" if sighting.tag else "unsure", "look_alike"
        passes_moved(self._service, session, passes, [record.id])
        merge_cows(self._service, session, record, self._wearer(last_tag), "tags")

    def _wearer(self, tag: str) -> Cow:
        session = self._session
        return cow_with_tag(session, tag) or new_cow(session, self._service.clock(), tag=tag)

    def _take_back_slips(self, cow: Cow, side: str) -> None:
        """Now that her coat is known, passes that she got from a neighbour's place stand out."""
        session = self._session
        known = self._gallery_coats(cow.id, side)
        if not known or gallery.usual_markings(known) < PATTERNED:
            return
        for sighting in session.scalars(_by_tag_alone(cow.id, side)).all():
            flank = self._flank_of(sighting.pass_id)
            if flank and gallery.best_likeness(self._coat_of(flank), known) < SURE:
                pass_ = session.get_one(Pass, sighting.pass_id)
                pass_.cow_id, sighting.method = None, "unsure"
                passes_moved(self._service, session, [pass_], [cow.id])

    def _may_be_one(self, cow: Cow, holder: Cow) -> bool:
        if (cow.number and holder.number) or were_parted(self._session, cow.id, holder.id):
            return False
        flanks = gallery_of(self._session, cow.id)
        odds = [self._odds(flank, self._coats(holder.id, flank.side)) for flank in flanks]
        return max(odds, default=1.0) > ODDS_AGAINST

    def _latest_tags(self, cow_id: str) -> list[str]:
        query = _her_sightings(cow_id).where(Sighting.tag.is_not(None)).limit(VOTES_COUNTED)
        return [str(sighting.tag) for sighting in self._session.scalars(query)]

    def _gallery_coats(self, cow_id: str, side: str) -> list[Coat]:
        return coats_of(self._session, [cow_id], side).get(cow_id, [])

    def _tagged_coats(self, cow_id: str, side: str) -> list[Coat]:
        sightings = self._session.scalars(_by_tag_alone(cow_id, side))
        flanks = [self._flank_of(sighting.pass_id) for sighting in sightings.all()]
        return [self._coat_of(flank) for flank in flanks if flank]

    def _odds(self, flank: Flank, known: list[Coat]) -> float:
        if not known:
            return 1.0
        coat = self._coat_of(flank)
        markings = max(coat.markings, gallery.usual_markings(known))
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


def _her_sightings(cow_id: str) -> Select[Sighting]:
    hers = select(Sighting).join(Pass, Pass.id == Sighting.pass_id).where(Pass.cow_id == cow_id)
    return hers.order_by(Pass.observed_at.desc())


def _by_tag_alone(cow_id: str, side: str) -> Select[Sighting]:
    hers = _her_sightings(cow_id).where(Sighting.method == "tag", Pass.direction == side)
    return hers.where(Sighting.clear).limit(TAGGED_WALKS_COMPARED)
