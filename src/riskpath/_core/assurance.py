"""How sure a user wants to be."""

from dataclasses import dataclass
from typing import Any

from riskpath._core.errors import require_share, require_whole


@dataclass(frozen=True)
class Assurance:
    confidence: float
    attempts: int

    @classmethod
    def checked(cls, confidence: Any, attempts: Any) -> "Assurance":
        confidence = require_share("confidence", confidence)
        return cls(confidence, require_whole("attempts", attempts, least=1, most=10**9))

    @property
    def delta(self) -> float:
        """The chance of failure that this run may spend."""
        return (1 - self.confidence) / self.attempts

    @property
    def assumption(self) -> str:
        if self.attempts == 1:
            return "This run was not picked from several by its result."
        return f"This run was picked from at most {self.attempts:,}, all planned beforehand."
