"""How the mean prediction follows one column."""

from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from riskpath._core.table import Label
from riskpath._report.charts import style
from riskpath._report.sentences.names import short_name
from riskpath._results.diagnostics import Effect

_LOOKS = (style.BLUE, "o-"), (style.VERMILION, "s--"), (style.GREEN, "^-."), (style.ORANGE, "D:")
_LABEL_ROOM = 0.42
_FARTHEST_DAY = 2e6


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
