"""The farm's own figures: what a case costs it, and the share of lame cows that it aims below."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy.orm import Session

from hoofwatch.store.tables.reports import Goals

_ONLY_ROW = 1


class FarmGoals(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, from_attributes=True, use_attribute_docstrings=True
    )

    case_cost: float | None = Field(default=None, ge=0, le=1e9, examples=[250])
    """Of one case of lameness, in lost milk, fertility and treatment."""
    currency: Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]{1,8}$")] | None = Field(
        default=None, examples=["EUR"]
    )
    target_percent: float | None = Field(default=None, ge=0, le=100, examples=[10])
    """The most of the herd that should be lame. Mobility reports state it."""


def goals_of(session: Session) -> FarmGoals:
    return FarmGoals.model_validate(session.get(Goals, _ONLY_ROW) or {})


def change_goals(session: Session, changes: dict[str, Any]) -> FarmGoals:
    return FarmGoals.model_validate(session.merge(Goals(id=_ONLY_ROW, **changes)))
