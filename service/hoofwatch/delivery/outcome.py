"""How one attempt went."""

import re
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

    @property
    def in_words(self) -> str:
        """For a page. What stands in brackets that begin with a backtick is for programmers."""
        return re.sub(r" \(`[^)]*\)", "", self.error or "it arrived").rstrip(".")


TIMED_OUT = Outcome(error=f"no answer within {TIMEOUT_S} s")
