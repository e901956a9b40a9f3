"""A Python caller's table and the columns that go with it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from riskpath._certify.given.draws import SideData
from riskpath._certify.given.outputs import Outputs
from riskpath._core.errors import RiskPathError
from riskpath._table.cell_table import Cells, CellTable
from riskpath._table.examples import Examples
from riskpath._table.formats.frames import as_cells, as_table, require_one_order


def examples_of(
    X: Any, y: Any, *, groups: Any = None, time: Any = None, weights: Any = None, by: Any = None
) -> Examples:
    """A column that is named as `time` or `by` still serves to predict; the others do not."""
    require_one_order(X=X, y=y, groups=groups, time=time, weights=weights, by=by)
    table = as_table(X)
    features = table.without(each for each in (groups, weights) if isinstance(each, str))
    return Examples(
        features,
        as_cells(y, "y", len(table.rows), beside=X),
        groups=side_column(groups, "groups", table, X),
        times=side_column(time, "time", table, X),
        weights=side_column(weights, "weights", table, X),
        by=side_column(by, "by", table, X),
    )


def side_column(given: Any, argument: str, table: CellTable, X: Any) -> Cells | None:
    """A value for each row, or the name of one of the table's columns."""
    if isinstance(given, str):
        return table.column(given)
    return None if given is None else as_cells(given, argument, len(table.rows), beside=X)


def side_data_of(X: Any, rows: int, **given: Any) -> SideData:
    """Each is a value for each row, or the name of one of the columns of X."""
    found: dict[str, Any] = {}
    for argument, each in given.items():
        if isinstance(each, str) and len(getattr(X, "shape", "..")) != 2:
            raise RiskPathError(
                f"{argument} must hold one value for each row, as there is no table."
            )
        if each is not None:
            each = as_table(X).column(each) if isinstance(each, str) else each
            found[argument] = as_cells(each, argument, rows, beside=X)
    return SideData(**found)


def score_columns(scores: Any, argument: str, rows: int) -> tuple[Cells, ...]:
    if not _has_columns(scores):
        return (as_cells(scores, argument, rows),)
    table = as_table(scores)
    # The positions of an array's columns must not pass for the names of classes.
    columns = table.columns if table.named else [replace(c, name=argument) for c in table.columns]
    return tuple(as_cells(each, argument, rows) for each in columns)


def outputs_of(said: Any, argument: str, rows: int, *, may_be_scores: bool = True) -> Outputs:
    """From what may be predictions or scores."""
    if _has_columns(said):
        return Outputs(scores=score_columns(said, argument, rows))
    return Outputs(as_cells(said, argument, rows), may_be_scores=may_be_scores)


def _has_columns(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and np.ndim(given[0]) == 1 and len(given[0]) > 1
    shape: Any = getattr(given, "shape", ())
    return isinstance(given, Mapping) or (len(shape) == 2 and shape[1] > 1)
