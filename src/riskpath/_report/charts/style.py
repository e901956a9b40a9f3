"""Colours, ticks and labels that every chart shares, and a chart as SVG for a page."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib import font_manager, rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from riskpath._core.errors import RiskPathError

# Okabe and Ito's colours, which stay distinct under colour blindness. Lines differ in dash too.
BLUE, VERMILION, ORANGE, GREEN = "#0072B2", "#D55E00", "#E69F00", "#009E73"
GREY, INK = "#6B7480", "#1C2530"

_WIDE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)
_SETTINGS: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "riskpath",
    "font.size": 9,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in (("color", GREY), ("labelcolor", INK))
    },
}
# Left, bottom, right and top, in inches: fixed, so that charts side by side line up.
_MARGINS = 0.68, 0.48, 0.16, 0.1
_FONT = re.compile(r"font-family: [^;]*;?")


def users_axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise RiskPathError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=GREY, alpha=0.18, linewidth=0.6)
    ax.set_axisbelow(True)


def as_text(text: str) -> dict[str, Any]:
    """Properties under which users' text is never taken for a formula, and finds its glyphs."""
    families = list(rcParams["font.family"])
    if not text.isascii():
        installed = set(font_manager.get_font_names())
        families += [name for name in _WIDE_FONTS if name in installed]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def log_ticks(axis: Axis, low: float, high: float) -> None:
    steps = (1, 2, 5) if high < 40 * low else (1, 3) if high < 500 * low else (1,)
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=6))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: compact(value))


def value_ticks(axis: Axis, is_rate: bool) -> None:
    axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    value_labels(axis, is_rate)


def value_labels(axis: Axis, is_rate: bool) -> None:
    axis.set_major_formatter(lambda value, _: f"{100 * value:g}%" if is_rate else compact(value))


def compact(value: float) -> str:
    for least, unit, letter in ((1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k")):
        if least <= abs(value) < 1e12:
            return f"{value / unit:g}{letter}"
    return f"{value:,g}".replace("e-0", "e-")


def chart(
    draw: Callable[[Axes], object],
    name: str,
    description: str,
    size: tuple[float, float] = (3.7, 2.6),
    headroom: float = 0.0,
    *,
    fitted: bool = False,
) -> Markup:
    """`name` must be unique in the page. `fitted` makes the margins follow the labels."""
    (width, height), (left, bottom, right, top) = size, _MARGINS
    text = io.StringIO()
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="tight" if fitted else None)
        inner = width - left - right, height - bottom - top - headroom
        box = left / width, bottom / height, inner[0] / width, inner[1] / height
        draw(figure.add_subplot() if fitted else figure.add_axes(box))
        figure.savefig(text, format="svg", transparent=True)
    return _inline(ElementTree.fromstring(text.getvalue()), name, description)


def _inline(root: ElementTree.Element, name: str, description: str) -> Markup:
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
    for element in list(root.iter()):
        element[:] = [child for child in element if child.tag not in ("metadata", "style")]
        attributes = {key.rpartition("}")[2]: value for key, value in element.items()}
        if element.tag == "g":
            attributes.pop("id", None)
        # Charts share the page's identifiers, so each takes a prefix.
        for key, lead in (("id", ""), ("href", "#"), ("clip-path", "url(#")):
            if key in attributes:
                attributes[key] = attributes[key].replace(lead, f"{lead}{name}-", 1)
        if "style" in attributes:
            attributes["style"] = _FONT.sub("", attributes["style"])
        element.attrib = attributes
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))
