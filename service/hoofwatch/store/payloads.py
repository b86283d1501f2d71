"""The `data` of each event. The same models build it and describe it in the OpenAPI document."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from hoofwatch.store.passes import Coverage


class Payload(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class CowLabel(Payload):
    id: str
    number: str | None
    tag: str | None


class LamenessData(Payload):
    episode_id: str = Field(examples=["9f2c41d07be3a6558c10"])
    revision: int = Field(examples=[1])
    """Retries can reorder an episode's events: the highest revision stands."""
    cow: CowLabel | None
    """Null for a severe pass that could not be identified."""
    mobility_score: int = Field(examples=[2])
    lameness_probability: float = Field(examples=[0.91])
    provisional: bool
    """No vet has calibrated the camera."""
    onset_at: datetime
    reasons: list[str] = Field(examples=[["arched back"]])
    pass_id: str | None
    """Null if a person saw her lame and no camera has seen her lately."""
    evidence_url: str
    replaced_by: str | None
    """The `episode_id` of the case that a retracted one turned out to be part of."""


class CowData(Payload):
    cow: CowLabel
    replaces: str | None
    """The id that she had before, if any."""


class ProblemData(Payload):
    problem_id: str | None
    kind: str = Field(examples=["camera_offline"])
    subject: str
    """The id of the camera, reader or webhook; empty for the whole service."""
    message: str = Field(examples=["Exit lane is offline: no picture for 10 s."])
    since: datetime
    resolved_at: datetime | None


class CameraState(Payload):
    id: str
    name: str
    state: Literal["connecting", "online", "offline"]


class HeartbeatData(Payload):
    since: datetime
    coverage: Coverage
    cameras: list[CameraState]
    problems: list[ProblemData]


class DigestCase(LamenessData):
    state: Literal["new_case", "chronic", "stale", "not_in_milk"]


class DigestData(Payload):
    day: date
    cases: list[DigestCase]
    """The most urgent first."""
    coverage: Coverage
    problems: list[ProblemData]
    url: str


class WebhookTestData(Payload):
    webhook_id: str
