"""A requirement that tracks: its mistake bound, and how it fared in the backtest."""

from dataclasses import dataclass

MOST_DEBT = 75
"""Once the misses are this far beyond their share, only answers that cannot miss are given."""


@dataclass(frozen=True)
class TrackingRecord:
    """All but the first five fields are estimates, and None where no row counted."""

    metric: str
    level: float
    use: str
    """ "threshold", "abstention", "set" or "interval"."""
    slack: int
    """The misses that the bound allows beyond their share, besides those of waiting rows."""
    start: float
    """The threshold or width before any label has arrived."""
    rows: int
    """Those that the backtest answered."""
    observed: float | None
    """The required metric on them."""
    worst_span: float | None
    price_metric: str
    """ "specificity", "recall", "answered", "set-size" or "width"."""
    price: float | None
    fallback_share: float
    """Of the rows that got the answer that cannot miss, because the misses had run too high."""
