"""A user's rows with their targets, before any are sealed."""

from dataclasses import dataclass, field

from riskpath._core.errors import RiskPathError
from riskpath._table.cell_table import Cells, CellTable
from riskpath._table.log import Log


@dataclass(frozen=True, eq=False)
class Examples:
    features: CellTable
    target: Cells
    groups: Cells | None = None
    times: Cells | None = None
    weights: Cells | None = None
    by: Cells | None = None
    """Each row's subgroup."""
    dropped: tuple[Cells, ...] = ()
    """Columns that the user keeps from the model."""
    log: Log = field(default_factory=Log)
    """What there is to say about how they were read, so far."""

    def __post_init__(self) -> None:
        if not len(self.target.rows):
            raise RiskPathError("The table has no rows.")
