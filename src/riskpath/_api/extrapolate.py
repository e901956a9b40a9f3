"""Forecasting from a learning curve that was measured elsewhere."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskpath._core.errors import RiskPathError
from riskpath._core.notes import Note
from riskpath._core.table import Column
from riskpath._core.text import counted, listed, quoted
from riskpath._curves.curve import Curve, checked_curve
from riskpath._curves.extrapolation import extrapolate_curve
from riskpath._forecast.result import Forecast, forecast_record
from riskpath._model.encoding.target import numbers_of
from riskpath._table.cell_table import CellTable
from riskpath._table.log import Log
from riskpath._table.readings.learning import read_alone

# Words in a column's name. The first role that matches wins, so "error sd" is a deviation.
_ROLES = {
    "sd": {"sd", "std", "stdev", "stddev", "deviation"},
    "accuracy": {"accuracy", "acc"},
    "error": {"error", "errors", "err", "loss", "rmse", "mae", "mse"},
    "rows": {"rows", "n", "m", "size", "sizes", "samples", "examples"},
}
_ADVICE = (
    "A measured curve has the columns rows, error (or accuracy) and perhaps sd; leave out others "
    "with --drop. For a table of examples, name its target with --target."
)


def extrapolate(rows: Any, errors: Any, sd: Any = None) -> Forecast:
    """Forecast any learner's error at other sizes, from a curve that you measured.

    Args:
        rows: The numbers of training rows, in any order. Repeats of a size are averaged.
        errors: The error at each. If none is above 1 they are taken for error rates, and
            otherwise for a loss whose best value is 0.
        sd: The standard deviation among the runs behind each error, if known.

    Returns:
        The forecast, which is an estimate.

    Example:
        >>> found = rp.extrapolate([100, 200, 400, 800, 1600], [0.40, 0.31, 0.25, 0.20, 0.165])
        >>> found.verdict
        'more data will help'
    """
    return _forecast_from(checked_curve(rows, errors, sd))


def _forecast_from(curve: Curve, notes: Sequence[Note] = ()) -> Forecast:
    return Forecast(
        forecast_record(
            curve,
            extrapolate_curve(curve),
            rows=round(curve.rows[-1]),
            measure="error rate" if curve.is_rate else "error",
            method="extrapolation",
            notes=notes,
        )
    )


def forecast_from_table(cells: CellTable, log: Log) -> Forecast:
    """From a curve in a file, whose columns are told apart by their names."""
    table, notes = read_alone(cells, log), log.notes
    roles = _roles(table.columns, table.named, notes)
    values = {role: numbers_of(column) for role, column in roles.items()}
    if "accuracy" in values:
        whole = 100 if np.nanmax(values["accuracy"], initial=0) > 1 else 1
        values["error"] = 1 - values["accuracy"] / whole
        if "sd" in values:
            values["sd"] = values["sd"] / whole
        name = roles["accuracy"].name
        notes.append(Note("accuracy", f"The error is taken as {whole} − {quoted(name)}.", name))
    elif "%" in roles["error"].name and np.nanmax(values["error"], initial=0) > 1:
        values |= {role: values[role] / 100 for role in ("error", "sd") if role in values}

    is_measured = ~np.isnan(values["error"])
    if skipped := int(np.count_nonzero(~is_measured)):
        notes.append(Note("missing-error", f"Left out {counted(skipped, 'size')} with no error."))
    parts = (values[role][is_measured] for role in ("rows", "error", "sd") if role in values)
    return _forecast_from(checked_curve(*parts), notes)


def _roles(columns: Sequence[Column], named: bool, notes: list[Note]) -> dict[str, Column]:
    if not named and len(columns) in (2, 3):
        return dict(zip(("rows", "error", "sd"), columns, strict=False))
    roles: dict[str, Column] = {}
    for column in columns:
        words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name).lower()))
        role = next((role for role, names in _ROLES.items() if words & names), None)
        if role in roles:
            both = listed([roles[role].name, column.name])
            raise RiskPathError(f"Two columns could hold the {role}: {both}. {_ADVICE}")
        if role:
            roles[role] = column
    if not roles and len(columns) == 2:  # names that we don't know, as in another language
        size, error = (quoted(column.name) for column in columns)
        message = f"Read as a learning curve: {size} as the rows, and {error} as the error."
        notes.append(Note("curve-columns", f"{message} For a table of examples, add --target."))
        return dict(zip(("rows", "error"), columns, strict=True))
    if "error" in roles:
        roles.pop("accuracy", None)
    if "rows" not in roles or not {"error", "accuracy"} & set(roles):
        names = listed([column.name for column in columns])
        raise RiskPathError(f"The file has the columns {names}. {_ADVICE}")
    # A column of model names would mean several curves, which must not be averaged unawares.
    for column in columns:
        if column.is_coded and column not in roles.values() and np.ptp(column.values):
            raise RiskPathError(
                f"Column {quoted(column.name)} may tell several curves apart. Give one curve at "
                "a time, or average them with --drop."
            )
    return roles
