"""Charts of one model: its ROC curve, calibration, misses, and each column's effect."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from riskpath._core.table import Label
from riskpath._report.charts import style
from riskpath._report.names import short_name
from riskpath._results.certificate import Roc
from riskpath._results.checks import CalibrationBand
from riskpath._results.diagnostics import Effect, IntervalWidths, Reliability, Residuals

_LOOKS = (style.BLUE, "o-"), (style.VERMILION, "s--"), (style.GREEN, "^-."), (style.ORANGE, "D:")
_LABEL_ROOM = 0.42
_FARTHEST_DAY = 2e6


def draw_roc(ax: Axes, roc: Roc, threshold: float | None) -> None:
    """`threshold` is one of the curve's."""
    # From the highest threshold down, between flagging no row and flagging all.
    alarms, found, most_alarms, least_found = (
        np.concatenate([[0], np.flip(shares), [1]])
        for shares in (
            np.divide(roc.alarms, roc.negatives),
            np.divide(roc.found, roc.positives),
            np.subtract(1, roc.specificity_lower),
            roc.recall_lower,
        )
    )
    # Steps, since nothing is proved between two of the listed thresholds.
    edge = np.repeat(most_alarms, 2)[1:], np.repeat(least_found, 2)[:-1]
    band = np.concatenate([[alarms, found], np.flip(edge, axis=1)], axis=1)
    ax.plot([0, 1], [0, 1], ":", color=style.GREY, linewidth=0.9)
    ax.fill(*band, color=style.BLUE, alpha=0.14, linewidth=0)
    ax.plot(alarms, found, color=style.BLUE, linewidth=1.8, label="estimate")
    ax.plot(*edge, color=style.INK, linewidth=1.1, label="bound")
    if threshold is not None:
        at = len(roc.thresholds) - roc.thresholds.index(threshold)
        mark: dict[str, Any] = {
            "color": style.VERMILION,
            "mec": "white",
            "ms": 8,
            "clip_on": False,
            "zorder": 5,
        }
        ax.plot(alarms[at], found[at], "D", label="the model's threshold", **mark)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.set(xlabel="false alarms (1 − specificity)", ylabel="recall")
    style.value_ticks(ax.xaxis, is_rate=True)
    style.value_ticks(ax.yaxis, is_rate=True)
    ax.legend(loc="lower right", fontsize="small", framealpha=0.8, edgecolor="none")
    style.tidy(ax)


def draw_calibration(ax: Axes, reliability: Reliability, about: str) -> None:
    """`about` names the class that the probabilities are for."""
    ax.errorbar(
        reliability.stated,
        reliability.observed,
        reliability.standard_errors,
        color=style.BLUE,
        marker="o",
        markersize=4,
        linewidth=1.2,
        elinewidth=0.9,
        label="estimate ± standard error",
    )
    # Where a class is rare, all of the points lie in one corner.
    top = min(1.0, max(0.1, 1.25 * max(*reliability.stated, *reliability.observed)))
    _calibration_axes(ax, top, about)


def draw_calibration_band(ax: Axes, band: CalibrationBand, about: str) -> None:
    rows, width = np.array(band.rows), 1 / len(band.rows)
    filled = np.flatnonzero(rows)
    low, high = np.take(band.lower, filled), np.take(band.upper, filled)
    look: dict[str, Any] = {"color": style.BLUE, "alpha": 0.2, "align": "edge", "label": "bound"}
    ax.bar(filled * width, high - low, width, low, **look)
    observed = np.take(band.hits, filled) / rows[filled]
    stated = np.array(band.stated, float)[filled]
    ax.plot(stated, observed, "o", color=style.BLUE, markersize=4, label="estimate")
    _calibration_axes(ax, min(1.0, max(high.max(), (filled.max() + 1) * width)), about)


def _calibration_axes(ax: Axes, top: float, about: str) -> None:
    ax.plot([0, 1], [0, 1], "--", color=style.GREY, linewidth=0.9, label="perfect", zorder=1)
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    label = f"stated probability of {about}"
    ax.set_xlabel(label, **style.as_text(label))
    ax.set_ylabel("how often it came true")
    style.value_ticks(ax.xaxis, is_rate=True)
    style.value_ticks(ax.yaxis, is_rate=True)
    ax.legend(loc="upper left", fontsize="small", frameon=False)
    style.tidy(ax)


def draw_misses_by_prediction(
    ax: Axes, residuals: Residuals, intervals: IntervalWidths | None, target: str
) -> None:
    predicted, (low, mid, high) = residuals.predicted, np.array(residuals.quantiles).T
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    if intervals:
        for reach in (np.negative(intervals.below), intervals.above):
            ax.plot(predicted, reach, "_--", color=style.VERMILION, linewidth=1.1)
    ax.vlines(predicted, low, high, color=style.BLUE, alpha=0.35, linewidth=4)
    ax.plot(predicted, mid, "o", color=style.BLUE, markersize=4.5)
    _label(ax, f"predicted {short_name(target)}", "actual − predicted")


def draw_miss_histogram(ax: Axes, residuals: Residuals, target: str) -> None:
    ax.stairs(residuals.counts, residuals.edges, fill=True, color=style.BLUE, alpha=0.75)
    ax.axvline(0, color=style.INK, linewidth=0.8)
    _label(ax, f"actual − predicted {short_name(target)}", "rows")


def _label(ax: Axes, across: str, up: str) -> None:
    ax.set_xlabel(across, **style.as_text(across))
    ax.set_ylabel(up)
    style.value_ticks(ax.xaxis, is_rate=False)
    style.value_ticks(ax.yaxis, is_rate=False)
    style.tidy(ax)


def shared_limits(effects: Sequence[Effect]) -> tuple[float, float]:
    """One scale for all the charts, so that a small effect looks small."""
    means = [mean for effect in effects for _, line in effect.lines for mean in line]
    low, high = min(means), max(means)
    margin = 0.06 * (high - low) + 1e-9 * max(abs(low), abs(high), 1e-100)
    return low - margin, high + margin


def draw_effect(
    ax: Axes, effect: Effect, classes: Sequence[Label], title: str, limits: tuple[float, float]
) -> None:
    """Categories go down the side, where their names have room. `title` names the prediction."""
    is_sideways, places = effect.kind == "category", range(len(effect.values))
    for (code, means), (colour, look) in zip(effect.lines, _LOOKS, strict=False):
        points = (means, places, look[0]) if is_sideways else (effect.values, means, look)
        name = None if code is None else f" {short_name(classes[code], 16)}"
        ax.plot(*points, color=colour, markersize=5 if is_sideways else 3, label=name)
    style.tidy(ax)
    predictions = ax.xaxis if is_sideways else ax.yaxis
    (ax.set_xlim if is_sideways else ax.set_ylim)(limits)
    predictions.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    style.value_labels(predictions, is_rate=bool(classes))
    predictions.set_label_text(title, **style.as_text(title))
    (_name_categories if is_sideways else _mark_values)(ax, effect)
    if len(effect.lines) > 1:
        for text in ax.legend(fontsize="small", framealpha=0.7, edgecolor="none").get_texts():
            text.set(**style.as_text(text.get_text()))


def _name_categories(ax: Axes, effect: Effect) -> None:
    names = [short_name(label, 18) for label in effect.labels]
    ax.set_yticks(range(len(names)), names, **style.as_text("".join(names)))
    ax.set_ylim(len(names) - 0.5, -0.5)
    left, bottom, width, height = ax.get_position().bounds
    start = max(left, _LABEL_ROOM * (max(map(len, names)) + 2) / 20)
    ax.set_position((start, bottom, left + width - start, height))


def _mark_values(ax: Axes, effect: Effect) -> None:
    name = short_name(effect.name, 36)
    ax.set_xlabel(name, **style.as_text(name))
    first, last = effect.values[0], effect.values[-1]
    if effect.kind == "date" and max(-first, last) < _FARTHEST_DAY:
        days = np.linspace(first, last, 7)[1::2]
        moments = (days * 86_400).astype("datetime64[s]")
        ax.set_xticks(days, np.datetime_as_string(moments, "D"))
        return
    is_whole = all(value.is_integer() for value in effect.values)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], integer=is_whole))
    if first >= 1000 and last < 3000:  # years take no comma
        ax.xaxis.set_major_formatter("{x:g}")
    else:
        style.value_labels(ax.xaxis, is_rate=False)
