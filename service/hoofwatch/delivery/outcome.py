"""How one attempt went."""

from dataclasses import dataclass

TIMEOUT_S = 20


@dataclass(frozen=True)
class Outcome:
    status: int | None = None
    error: str | None = None
    retry_after_s: float | None = None

    @property
    def delivered(self) -> bool:
        return self.error is None


TIMED_OUT = Outcome(error=f"no answer within {TIMEOUT_S} s")
