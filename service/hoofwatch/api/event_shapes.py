"""The payload of each webhook, for the OpenAPI document."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Response
from pydantic import BaseModel, Field, create_model

from hoofwatch.api.cow_filter import CowLabel
from hoofwatch.api.fields import Reply
from hoofwatch.api.routes.passes import PassReply
from hoofwatch.store.events import EventType
from hoofwatch.store.passes import Coverage


class LamenessData(Reply):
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
    pass_id: str
    evidence_url: str


class CowData(Reply):
    cow: CowLabel
    replaces: str | None
    """The id that she had before, if any."""


class ProblemData(Reply):
    problem_id: str | None
    kind: str = Field(examples=["camera_offline"])
    subject: str
    """The id of the camera, reader or webhook; empty for the whole service."""
    message: str = Field(examples=["Exit lane is offline: no picture for 10 s."])
    since: datetime
    resolved_at: datetime | None


class CameraState(Reply):
    id: str
    name: str
    state: Literal["connecting", "online", "offline"]


class HeartbeatData(Reply):
    since: datetime
    coverage: Coverage
    cameras: list[CameraState]
    problems: list[ProblemData]


class DigestCase(LamenessData):
    state: Literal["new_case", "chronic", "stale"]


class DigestData(Reply):
    day: date
    cases: list[DigestCase]
    """The most urgent first."""
    coverage: Coverage
    problems: list[ProblemData]
    url: str


class WebhookTestData(Reply):
    webhook_id: str


SHAPES: dict[EventType, tuple[type[BaseModel], str]] = {
    "lameness.detected": (LamenessData, "A cow has become lame."),
    "lameness.worsened": (LamenessData, "A lame cow is worse."),
    "lameness.recovered": (LamenessData, "A lame cow walks soundly again."),
    "lameness.retracted": (LamenessData, "An alert was dismissed, or undone by a correction."),
    "cow.identified": (CowData, "An unnamed cow has been given her number."),
    "cow.merged": (CowData, "Two records were one cow."),
    "camera.offline": (ProblemData, "A camera sends no pictures."),
    "camera.online": (ProblemData, "A camera is back."),
    "system.problem": (ProblemData, "Something keeps cows from being watched."),
    "system.resolved": (ProblemData, "A problem is over."),
    "pass.recorded": (PassReply, "A cow walked past. Sent only on request."),
    "system.heartbeat": (HeartbeatData, "The service is running. Sent only on request."),
    "herd.digest": (DigestData, "The day's cows to look at. Sent only on request."),
    "webhook.test": (WebhookTestData, "A test send."),
}


def _receiver_of(payload: Any) -> Callable[..., None]:
    def receive(
        event: payload,
        webhook_id: Annotated[str, Header(description="The same on every retry.")],
        webhook_timestamp: Annotated[int, Header(description="Of this attempt, in Unix seconds.")],
        webhook_signature: Annotated[str, Header(description="By Standard Webhooks 1.0.0.")],
    ) -> None:
        """Answer with any 2xx. Anything else is retried, and 410 switches the webhook off."""

    return receive


def _describe_webhooks() -> APIRouter:
    router = APIRouter(generate_unique_id_function=lambda route: route.name)
    for type, (data, summary) in SHAPES.items():
        name = type.title().replace(".", "")
        fields: dict[str, Any] = {"type": Literal[type], "timestamp": datetime, "data": data}
        payload = create_model(name, **fields)
        describe = router.post(type, name=name, summary=summary, response_class=Response)
        describe(_receiver_of(payload))
    return router


router = _describe_webhooks()
