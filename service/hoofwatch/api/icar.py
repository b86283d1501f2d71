"""Cows and episodes as resources of the ICAR Animal Data Exchange standard, version 1."""

from datetime import UTC, datetime
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.herd.calendar import day_start
from hoofwatch.herd.rules import SEVERE
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Episode

SOURCE = "hoofwatch"
TAG_SCHEME = "std.iso.11785"
OWN_SCHEME = "hoofwatch.cow"

_GONE = {"dead": "Dead", "sold": "OffFarm", "left": "OffFarm"}
_LACTATION = {"milking": "Lactating", "dry": "Dry"}
_SEVERITY = {LAME_FROM: "Moderate", SEVERE: "Severe"}

T = TypeVar("T")


class _Icar(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Identifier(_Icar):
    scheme: str
    id: str


class Location(_Icar):
    resource_type: Literal["icarLocationResource"] = "icarLocationResource"
    identifier: Identifier
    name: str | None = None
    time_zone_id: str


class Meta(_Icar):
    source: str = SOURCE
    source_id: str
    modified: datetime
    is_deleted: bool


class Animal(_Icar):
    resource_type: Literal["icarAnimalCoreResource"] = "icarAnimalCoreResource"
    meta: Meta
    location: Identifier
    identifier: Identifier
    alternative_identifiers: list[Identifier]
    specie: Literal["Cattle"] = "Cattle"
    gender: Literal["Female"] = "Female"
    management_tag: str | None = None
    name: str | None = None
    birth_date: datetime | None = None
    status: str | None = None
    lactation_status: str | None = None


class AttentionEvent(_Icar):
    resource_type: Literal["icarAttentionEventResource"] = "icarAttentionEventResource"
    id: str
    meta: Meta
    location: Identifier
    animal: Identifier
    event_date_time: datetime
    alert_end_date_time: datetime | None = None
    category: Literal["Health"] = "Health"
    causes: list[Literal["Lameness"]]
    priority: Literal["Normal", "Urgent"]
    severity: str
    device_attention_score: float
    remark: str


class View(_Icar):
    page_size: int | None = None
    next: str | None = None


class Collection(_Icar, Generic[T]):
    view: View
    member: list[T]


def animal(cow: Cow, location: Identifier) -> Animal:
    main, *others = _identifiers(cow)
    return Animal(
        meta=Meta(source_id=cow.id, modified=cow.changed_at, is_deleted=bool(cow.merged_into)),
        location=location,
        identifier=main,
        alternative_identifiers=others,
        management_tag=cow.number,
        name=cow.name,
        birth_date=day_start(cow.born_on, UTC) if cow.born_on else None,
        status="Alive" if cow.present else _GONE.get(cow.status),
        lactation_status=_LACTATION.get(cow.status),
    )


def attention_event(episode: Episode, cow: Cow, location: Identifier) -> AttentionEvent:
    remarks = [*episode.reasons, *(["uncalibrated camera"] if episode.provisional else [])]
    return AttentionEvent(
        id=episode.id,
        meta=Meta(
            source_id=episode.id,
            modified=max(episode.changed_at, cow.changed_at),
            is_deleted=episode.state in ("dismissed", "retracted"),
        ),
        location=location,
        animal=_identifiers(cow)[0],
        event_date_time=episode.detected_at,
        alert_end_date_time=episode.ended_at,
        causes=["Lameness"],
        priority="Urgent" if episode.mobility_score == SEVERE else "Normal",
        severity=_SEVERITY.get(episode.mobility_score, "Light"),
        device_attention_score=episode.mobility_score,
        remark="; ".join(remarks),
    )


def _identifiers(cow: Cow) -> list[Identifier]:
    by_tag = [Identifier(scheme=TAG_SCHEME, id=cow.tag)] if cow.tag else []
    return [*by_tag, Identifier(scheme=OWN_SCHEME, id=cow.id)]
