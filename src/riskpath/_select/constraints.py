"""What the user asks of the model's shape: monotone columns, and an exposure."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.errors import RiskPathError
from riskpath._core.metric import Metric
from riskpath._core.table import Table
from riskpath._core.text import quoted
from riskpath._model.encoding.encoder import Encoder
from riskpath._model.encoding.target import numbers_of
from riskpath._model.problem import Problem
from riskpath._model.trained import require_exposures
from riskpath._table.cell_table import Cells, CellTable, shown_cells
from riskpath._table.log import Log

_DIRECTIONS = {"up": 1, "down": -1}


@dataclass(frozen=True)
class Constraints:
    monotone: Mapping[str, str] = field(default_factory=dict)
    """By column: "up" or "down"."""
    exposure: str | None = None

    @classmethod
    def checked(cls, monotone: Any, exposure: Any, loss: Metric | None) -> "Constraints":
        monotone = {} if monotone is None else monotone
        if not isinstance(monotone, Mapping):
            raise RiskPathError('monotone takes columns and directions, as in {"income": "up"}.')
        for name, way in monotone.items():
            if not (isinstance(way, str) and way in _DIRECTIONS):
                raise RiskPathError(
                    f"The monotone direction of {quoted(name)} must be up or down, not {way!r}."
                )
        if not isinstance(exposure, str | None):
            raise RiskPathError("exposure must be the name of a column, which new rows need too.")
        # Only a mean that is fitted on one exposure holds for another.
        if exposure is not None and loss is not None and not loss.aims_at_mean:
            raise RiskPathError(
                f"An exposure goes with the loss poisson, tweedie or squared, not '{loss.name}'."
            )
        return cls({str(name): way for name, way in monotone.items()}, exposure)

    def on(self, given: CellTable, table: Table) -> "Constraints":
        """Under the table's own names, if they suit its columns. `table` is `given` as read."""
        monotone = {given.column(name).name: way for name, way in self.monotone.items()}
        exposure = None if self.exposure is None else given.column(self.exposure).name
        if len(monotone) < len(self.monotone):
            raise RiskPathError("A column is given two monotone directions.")
        for name in monotone:
            if table.column(name).is_coded:
                raise RiskPathError(
                    f"The model cannot be monotone in {quoted(name)}: it holds labels, which have "
                    "no order. If they do have one, write them as numbers."
                )
        if exposure is not None and table.column(exposure).kind != "number":
            raise RiskPathError(f"The exposure {quoted(exposure)} must hold positive numbers.")
        if exposure is not None and monotone.get(exposure) == "down":
            raise RiskPathError(f"Predictions rise with the exposure {quoted(exposure)}.")
        return Constraints(monotone, exposure)

    def encoder(self, encoder: Encoder) -> Encoder:
        """A monotone date has no seasons, and an exposure is taken however large it is."""
        features = (
            replace(each, limits=None) if each.name == self.exposure else each
            for each in encoder.features
            if not (each.cycle and each.name in self.monotone)
        )
        return replace(encoder, features=tuple(features))

    def applied(self, data: Dataset, encoder: Encoder, positive: int | None) -> Dataset:
        names = [each.name for each in encoder.features]
        if self.exposure is not None:
            data = replace(data, exposure=names.index(self.exposure))
        if self.monotone and data.classes > 2:
            raise RiskPathError(
                f"Monotone constraints are for numbers or two classes, not {data.classes} classes."
                " If the target is a count, say so with --loss poisson or --task regression."
            )
        signs = np.array([_DIRECTIONS.get(self.monotone.get(name, ""), 0) for name in names])
        # The raw output is the log-odds of the second class.
        return replace(data, monotone=-signs if positive == 0 else signs) if signs.any() else data


def require_amounts(problem: Problem, features: CellTable, target: Cells) -> None:
    """Refuses negative counts and unusable exposures in any row, so that sealing hides none."""
    if problem.data.objective.link == "log":
        is_negative = numbers_of(problem.target.read(target, Log())) < 0
        if is_negative.any():
            raise RiskPathError(
                f"The loss '{problem.loss.name}' is for counts and amounts, which cannot be "
                f"negative, but {quoted(target.name)} has {shown_cells(target, is_negative)}."
            )
    if problem.data.exposure is not None:
        name = problem.encoder.features[problem.data.exposure].name
        cells = features.column(name)
        require_exposures(cells, problem.encoder.readings[name].read(cells, Log()).values)
