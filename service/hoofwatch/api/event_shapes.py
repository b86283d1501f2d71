"""Lists each webhook and its payload in the OpenAPI document."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Response
from pydantic import BaseModel, create_model

from hoofwatch.api.routes.passes import PassReply
from hoofwatch.store.events import EventType
from hoofwatch.store.payloads import (
    CowData,
    DigestData,
    HeartbeatData,
    LamenessData,
    ProblemData,
    WebhookTestData,
)

SHAPES: dict[EventType, tuple[type[BaseModel], str]] = {
    "lameness.detected": (LamenessData, "A cow has become lame."),
    "lameness.worsened": (LamenessData, "A lame cow is worse."),
    "lameness.recovered": (LamenessData, "A lame cow walks soundly again."),
    "lameness.retracted": (LamenessData, "An alert was dismissed, or undone by a correction."),
    "alert.moved": (LamenessData, "The cow of an open alert was merged, renumbered or tagged."),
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
