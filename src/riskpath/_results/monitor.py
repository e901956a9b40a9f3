"""What a monitor remembers of its levels over time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stretch:
    """The losses of one statistic in some successive batches."""

    end: int = 0
    """The monitor's count of rows after the last of them."""
    rows: int = 0
    """Those that the statistic is about."""
    values: int = 0
    """The losses that they gave: one for each row, or for each block."""
    total: float = 0.0
    """The weighted sum of the losses, each divided by the cap."""
    weight: float = 0.0

    def holds(self, rows: int, values: int) -> bool:
        return self.rows >= rows and self.values >= values

    def __add__(self, other: "Stretch") -> "Stretch":
        return self._plus(other, 1)

    def __sub__(self, other: "Stretch") -> "Stretch":
        return self._plus(other, -1)

    def _plus(self, other: "Stretch", sign: int) -> "Stretch":
        return Stretch(
            max(self.end, other.end),
            self.rows + sign * other.rows,
            self.values + sign * other.values,
            self.total + sign * other.total,
            self.weight + sign * other.weight,
        )
