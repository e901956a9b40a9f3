"""How a fit on rows in time order treats their age."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Trend: TypeAlias = Literal["none", "learned", "linear"]


@dataclass(frozen=True)
class Recency:
    trend: Trend = "none"
    """With "none" the fit sees the time's calendar, but not the time. With "learned" it sees the
    time as any other column. With "linear" it also starts from a line, which runs on past the last
    row where trees would level off."""
    half_life: float | None = None
    """The share of the fit's rows over which a row's weight halves. None weighs all ages alike."""

    @property
    def settings(self) -> dict[str, str | float]:
        """Those that depart from the default, for labels and `params`."""
        trend = {} if self.trend == "none" else {"trend": self.trend}
        return {**trend, **({} if self.half_life is None else {"half_life": self.half_life})}
