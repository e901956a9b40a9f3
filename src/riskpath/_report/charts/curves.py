"""Charts of the loss: along a family's complexity path, and along the learning curve."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from riskpath._core.arrays import Floats
from riskpath._report.charts import style
from riskpath._report.leaderboard import rule_bound_limits
from riskpath._report.names import short_name
from riskpath._results.forecast import ForecastRecord
from riskpath._results.selection import ScoredPath, SelectionRecord

_BOUND_LINES = {"srm": (style.VERMILION, "-."), "occam": (style.ORANGE, ":")}
_RATE_TICKS = (0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)
ROW_POINTS = 10
"""The height of one row of picks."""
_TIMES_AHEAD = 16


def draw_titled_path(ax: Axes, record: SelectionRecord, key: str) -> Axes:
    rows = draw_path(ax, record, key)
    ax.set_title(key, pad=ROW_POINTS * rows + 8)
    ax.legend(fontsize="small", framealpha=0.8, edgecolor="none")
    return ax


def draw_path(ax: Axes, record: SelectionRecord, key: str) -> int:
    """Returns how many rows the picks take."""
    path, estimating = record.paths[key], record.estimate_rule
    levels, scores = np.array(path.levels, float), path.scores[estimating]
    estimates, marker = _floats(scores.values), "o" if len(levels) < 3 else ""
    training = _floats(path.train_loss)
    ax.plot(levels, training, "--", color=style.GREY, marker=marker, lw=1.2, label="training")
    label = f"{estimating} estimate"
    if scores.standard_errors:
        noise, label = _floats(scores.standard_errors), f"{label} ± standard error"
        band = estimates - noise, estimates + noise
        ax.fill_between(levels, *band, color=style.BLUE, alpha=0.18, linewidth=0)
    ax.plot(levels, estimates, color=style.BLUE, marker=marker, linewidth=1.8, label=label)
    least_bounds = []
    for rule, each in path.scores.items():
        if each.kind == "bound":
            colour, dashes = _BOUND_LINES.get(rule, (style.GREEN, "-."))
            bound = np.fmin(_floats(each.values), 1 if record.classes else np.inf)
            label = f"{rule} bound{rule_bound_limits(record)}"
            ax.plot(levels, bound, dashes, color=colour, marker=marker, label=label)
            least_bounds.append(bound.min())

    _level_axis(ax, levels, path.level_name)
    _loss_axis(ax, record, estimates, least_bounds)
    style.tidy(ax)
    pick = path.picked_by(record.rule)
    ax.plot(levels[pick], estimates[pick], "o", color=style.BLUE, mec="white", ms=7, zorder=5)
    return _mark_picks(ax, path, record.rule)


def _level_axis(ax: Axes, levels: Floats, name: str) -> None:
    low, high = levels.min(), levels.max()
    if low > 0 and high >= 8 * low:
        ax.set_xscale("log")
        style.log_ticks(ax.xaxis, low, high)
    if levels[0] > levels[-1]:
        ax.invert_xaxis()
    ax.set_xlabel(f"{name} (simple → complex)")


def _loss_axis(
    ax: Axes, record: SelectionRecord, estimates: Floats, least_bounds: list[float]
) -> None:
    finite = estimates[np.isfinite(estimates)]
    best = float(finite.min()) if len(finite) else 0.0
    # The simplest levels can be so bad that they would flatten the part that matters.
    top = 1.12 * min(finite.max(initial=0), 4 * best or np.inf) or 0.1
    label = record.estimate_measure
    style.value_ticks(ax.yaxis, record.metric.is_rate)
    top = max(top, 1.3 * max(least_bounds, default=0))
    if least_bounds and record.classes:
        top = min(1.03, top)
        if top > 0.4 and top > 5 * best:
            ax.set_yscale("function", functions=(lambda y: np.sqrt(np.abs(y)), np.square))
            ax.set_yticks([tick for tick in _RATE_TICKS if tick <= top])
            style.value_labels(ax.yaxis, is_rate=True)
            label += " (square-root scale)"
    elif not record.classes:
        label += f" of {short_name(record.target)}"
    ax.set_ylim(0, top)
    ax.set_ylabel(label, **style.as_text(label))


def _mark_picks(ax: Axes, path: ScoredPath, deciding: str) -> int:
    rules_at = defaultdict(list)
    for rule, scores in path.scores.items():
        rules_at[scores.pick].append(rule)
    width = ax.bbox.width * 72 / ax.figure.dpi
    ax.get_xlim()  # settles the limits that the transform needs
    places = {
        level: ax.transLimits.transform(ax.transScale.transform((level, 0)))[0]
        for level in rules_at
    }
    taken: list[list[tuple[float, float]]] = []
    for level, rules in sorted(rules_at.items(), key=lambda pick: deciding not in pick[1]):
        text, place = ", ".join(rules), places[level] * width
        length = 4.6 * len(text) + 10
        to_left = place + length > width and place > width / 2
        span = (place - length, place + 4) if to_left else (place - 4, place + length)
        free = (all(span[1] < start or end < span[0] for start, end in row) for row in taken)
        row = next((at for at, is_free in enumerate(free) if is_free), len(taken))
        if row == len(taken):
            taken.append([])
        taken[row].append(span)
        _mark(ax, level, text, ROW_POINTS * (row + 0.6), to_left, deciding in rules)
    return len(taken)


def _mark(ax: Axes, level: float, text: str, height: float, to_left: bool, decides: bool) -> None:
    colour = style.BLUE if decides else style.GREY
    top = ax.get_xaxis_transform()
    raised = top + ScaledTranslation(0, height / 72, ax.figure.dpi_scale_trans)
    ax.axvline(level, color=colour, linewidth=0.6, alpha=0.9 if decides else 0.35)
    ax.plot(level, 1, "v", color=colour, markersize=4.5, transform=raised, clip_on=False)
    ax.annotate(
        text,
        (level, 1),
        (-5 if to_left else 5, height),
        xycoords=top,
        textcoords="offset points",
        ha="right" if to_left else "left",
        va="center",
        color=colour,
        fontsize=8,
    )


def _floats(values: Sequence[float | None]) -> Floats:
    return np.array(values, dtype=float)


def draw_forecast(ax: Axes, forecast: ForecastRecord) -> Axes:
    curve, band = forecast.curve, forecast.band
    start, end = curve.rows[-1], _TIMES_AHEAD * forecast.rows
    if forecast.timing == "series":
        end = forecast.rows + forecast.rows // 4
    if forecast.method == "spectrum":  # theory gives the smaller sizes too
        start = max(1, start / 4)
    sizes = np.geomspace(start, end, 60)
    low, mid, high = (
        np.interp(np.log(sizes), np.log(band.rows), line)
        for line in (band.low, band.mid, band.high)
    )
    measured = ax.errorbar(
        curve.rows,
        curve.errors,
        curve.spread if any(curve.spread) else None,
        color=style.INK,
        marker="o",
        markersize=3.5,
        linewidth=1.2,
        elinewidth=0.7,
        label="measured" + (f" ± {curve.spread_is}" if any(curve.spread) else ""),
    )
    shown = [
        measured,
        *ax.plot(sizes, mid, color=style.BLUE, linestyle="--", linewidth=1.8, label="forecast"),
        ax.fill_between(sizes, low, high, color=style.BLUE, alpha=0.16, lw=0, label="90% interval"),
    ]
    if (spectrum := forecast.spectrum) and forecast.method != "spectrum":
        label = f"{spectrum.family}, by its spectrum"
        shown += ax.plot(spectrum.rows, spectrum.errors, ":", color=style.GREEN, label=label)
    now = forecast.now
    ax.vlines(now.rows, 0, now.mid, color=style.GREY, linewidth=0.7)
    ax.annotate(
        "now", (now.rows, 0), (3, 3), textcoords="offset points", color=style.GREY, size="small"
    )

    first = min(start, curve.rows[0]) / 1.2
    ax.set(xscale="log", xlim=(first, end), xlabel="training rows")
    ax.set_ylabel(f"{forecast.measure} (estimate)")
    # From zero, so that a small gain looks small, and with room at the top for the legend.
    ax.set_ylim(0, max(ax.get_ylim()[1], (1.15 + 0.1 * len(shown)) * high.max()))
    style.log_ticks(ax.xaxis, first, end)
    style.value_ticks(ax.yaxis, forecast.is_rate)
    ax.legend(handles=shown, loc="upper right", fontsize="small", frameon=False)
    style.tidy(ax)
    return ax
