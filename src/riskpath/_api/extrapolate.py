"""Forecasting from a learning curve that was measured elsewhere."""

from collections.abc import Sequence
from typing import Any

from riskpath._core.notes import Note
from riskpath._curves.curve import Curve, checked_curve
from riskpath._curves.extrapolation import extrapolate_curve
from riskpath._forecast.result import Forecast, forecast_record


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
    return forecast_from(checked_curve(rows, errors, sd))


def forecast_from(curve: Curve, notes: Sequence[Note] = ()) -> Forecast:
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
