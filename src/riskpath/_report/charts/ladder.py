"""The chart of the ladder: the estimated loss against the size of the model."""

import math
from collections import defaultdict

from matplotlib.axes import Axes

from riskpath._report.charts import style
from riskpath._report.ladder import main_rungs, rung_name
from riskpath._results.ladder import Rung, lowest_within
from riskpath._results.selection import SelectionRecord

_LOOKS = (style.GREY, "o"), (style.GREEN, "^"), (style.ORANGE, "s"), (style.BLUE, "D")
THEORY_RULES = "vc", "mdl", "sm"
# A model that nobody could read is drawn this many times further out than the largest other.
_BEYOND = 2.5


def draw_ladder(ax: Axes, record: SelectionRecord) -> None:
    rungs, top = record.ladder, record.ladder[-1]
    picked: defaultdict[Rung, list[str]] = defaultdict(list)
    for rule in filter(record.ladder_picks.__contains__, THEORY_RULES):
        picked[record.ladder_picks[rule]].append(rule)
    largest = max(rung.size for rung in (*rungs, *picked) if rung.parts)

    def point(rung: Rung) -> tuple[float, float]:
        return rung.size if rung.parts else _BEYOND * largest, rung.estimate

    least = [min(each.estimate for each in rungs[: at + 1]) for at in range(len(rungs))]
    ax.step([point(rung)[0] for rung in rungs], least, where="post", color=style.GREY, lw=0.9)
    families = dict.fromkeys(rung.family for rung in (*rungs, *picked) if rung.parts)
    looks = {family: _LOOKS[at % len(_LOOKS)] for at, family in enumerate(families)}
    named = main_rungs(record)
    for rung in dict.fromkeys([*rungs, *picked]):
        colour, mark = looks.get(rung.family, (style.INK, "*"))
        size, label = (7 if rung.parts else 11, rung_name(rung)) if rung in named else (3.5, None)
        ax.plot(*point(rung), mark, color=colour, markersize=size, label=label)
    chosen = top if record.simplest is None else rungs[lowest_within(rungs, record.simplest)]
    ax.plot(*point(chosen), "o", mfc="none", mec=style.VERMILION, markersize=14, label="delivered")
    if record.simplest is not None and math.isfinite(most := top.estimate * (1 + record.simplest)):
        label = f"{100 * record.simplest:g}% above the best"
        ax.axhline(most, color=style.VERMILION, linestyle=":", linewidth=1, label=label)
    for at, (rung, rules) in enumerate(picked.items()):
        ax.annotate(
            ", ".join(rules),
            point(rung),
            (4, 16 + 11 * at),
            textcoords="offset points",
            color=style.INK,
            arrowprops={"arrowstyle": "-", "color": style.GREY, "linewidth": 0.6, "relpos": (0, 0)},
        )
    _label_axes(ax, record, largest)


def _label_axes(ax: Axes, record: SelectionRecord, largest: int) -> None:
    ax.set_xscale("log")
    style.log_ticks(ax.xaxis, 1, largest)
    ticks = {tick: style.compact(tick) for tick in ax.get_xticks() if 1 <= tick <= 1.2 * largest}
    if not (top := record.ladder[-1]).parts:
        ticks[_BEYOND * largest] = f"… {style.compact(float(f'{top.size:.2g}'))}"
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.margins(x=0.08, y=0.12)
    ax.set(xlabel="things to look at", ylabel=f"estimated {record.estimate_measure}")
    style.value_ticks(ax.yaxis, record.metric.is_rate)
    ax.legend(fontsize="small", framealpha=0.8, edgecolor="none", labelspacing=0.8)
    style.tidy(ax)
