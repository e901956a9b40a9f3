"""Bounds against the rows, drawn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from riskpath._core.arrays import Floats
from riskpath._core.errors import MOST_ROWS
from riskpath._core.figure import COLOURS, GREY, new_chart, power_of_ten
from riskpath._core.text import amount, confidence_percent

_SIZES = 120
_COLOURS = (*COLOURS, "#882255", "#999933", "#332288")
_MARKERS = "os^vDPX<>"
_FEWEST_ROWS = 10
# Shares of the largest loss: a bound this near to what is observed has said all that it will,
# and errors below the second need a logarithmic axis.
_CLOSE, _SMALL = 0.02, 0.02


@dataclass(frozen=True)
class LimitCurve:
    """A limit `at` any number of rows. It falls to `floor`, and from `ceiling` up is vacuous."""

    name: str
    rigorous: bool
    floor: float
    ceiling: float
    at: Callable[[int], float]


def bounds_figure(
    curves: Sequence[LimitCurve],
    delta: float,
    *,
    span: tuple[int, int] | None = None,
    rows: int | None = None,
    target: float | None = None,
) -> Figure:
    """Draw the limits against the rows. `rows` and `target` are marked, and in view by default."""
    ceiling, floor = max(c.ceiling for c in curves), min(c.floor for c in curves)
    low, high = span or _span(curves, rows, target)
    sizes = _sizes(low, high, floor / ceiling)
    loss = "error" if ceiling == 1 else "loss"
    title = f"Limits on the true {loss}"
    if any(curve.rigorous for curve in curves):
        title += f"; each bound has {confidence_percent(round(1 - delta, 15))} confidence"
    figure, axes = new_chart(title, "rows m", f"true {loss}, at most")

    def shown(value: float) -> str:
        return f"{amount(100 * value)}%" if ceiling == 1 else amount(value)

    values = np.array([[curve.at(size) for size in sizes] for curve in curves])
    for number, index in enumerate(np.argsort(-values[:, -1], kind="stable")):
        _draw_curve(axes, curves[index], sizes, values[index], number)
    if floor > 0:
        axes.axhline(floor, color="black", linewidth=1, label=f"observed {loss}, {shown(floor)}")
    if target is not None:
        axes.axhline(target, color=GREY, linestyle="-.", label=f"target, {shown(target)}")
    if rows is not None:
        axes.axvline(rows, color=GREY, linestyle=":", label=f"{rows:,} rows")

    _row_ticks(axes, low, high)
    least = min(value for value in (values.min(), floor, target, ceiling) if value)
    if least < _SMALL * ceiling:
        axes.set(yscale="log", ylim=(least / 1.5, ceiling))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        axes.set_ylim(0, min(ceiling, 1.1 * max(values.max(), target or 0)) or ceiling)
    axes.yaxis.set_major_formatter(lambda value, _: shown(value))
    figure.legend(loc="outside lower center", ncols=2 if len(curves) == 1 else 3, frameon=False)
    return figure


def _span(curves: Sequence[LimitCurve], rows: int | None, target: float | None) -> tuple[int, int]:
    """Powers of ten, from where every curve is vacuous to where every one has settled."""

    def is_settled(curve: LimitCurve, size: int) -> bool:
        enough = curve.floor + _CLOSE * curve.ceiling
        if target is not None and target > curve.floor:
            enough = min(enough, target)
        return curve.at(size) <= enough

    def says_nothing(size: int) -> bool:
        return all(curve.at(size) >= curve.ceiling for curve in curves)

    low = _FEWEST_ROWS
    while 1000 * low <= MOST_ROWS and says_nothing(10 * low):
        low *= 10
    high = 100 * low
    while high < MOST_ROWS and not all(is_settled(curve, high) for curve in curves):
        high *= 10
    if rows is not None:
        low = min(low, 10 ** math.floor(math.log10(max(rows - 1, 1))))
        high = min(MOST_ROWS, max(high, 10 ** math.ceil(math.log10(rows + 1))))
    return low, high


def _sizes(low: int, high: int, rate: float) -> list[int]:
    """Sizes at which `rate` is nearly a whole number of errors: between them, limits zigzag."""
    sizes = np.geomspace(low, high, _SIZES).round()
    if rate > 0:
        errors = np.ceil(rate * sizes)
        sizes = np.where(errors > 1, np.minimum(np.floor(errors / rate), MOST_ROWS), sizes)
    return sorted({low, *map(int, sizes)})


def _draw_curve(
    axes: Axes, curve: LimitCurve, sizes: Sequence[int], values: Floats, number: int
) -> None:
    kind = "bound" if curve.rigorous else "heuristic"
    if min(values) >= curve.ceiling:
        kind += ", vacuous"
    axes.plot(
        sizes,
        values,
        color=_COLOURS[number % len(_COLOURS)],
        linestyle="-" if curve.rigorous else "--",
        linewidth=2,
        marker=_MARKERS[number % len(_MARKERS)],
        markersize=5,
        markevery=(0.03 * (number % 5), 0.15),
        label=f"{curve.name} ({kind})",
    )


def _row_ticks(axes: Axes, low: int, high: int) -> None:
    axes.set(xscale="log", xlim=(low, high))
    axes.xaxis.set_minor_locator(NullLocator())
    if high >= 100 * low:
        axes.xaxis.set_major_formatter(
            lambda value, _: power_of_ten(math.log10(value), math.log10(high))
        )
    else:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.0f}")
