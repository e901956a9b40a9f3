"""The figure that the theory's plots return, and the look that they share."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BLUE, VERMILION = COLOURS[:2]
GREY = "#6B7480"

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LARGEST_SPELLED = 6.5


class NotebookFigure(Figure):
    """Jupyter shows an ordinary figure only after pyplot has made one."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return NotebookFigure(figsize=(width, height), layout="constrained")


def new_chart(title: str, xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = new_figure(7.2, 4.4)
    axes = figure.subplots()
    axes.set(title=title, xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def power_of_ten(exponent: float, largest: float) -> str:
    """A tick's label. An axis is spelled out only if its `largest` exponent can be."""
    whole = round(exponent)
    if largest <= _LARGEST_SPELLED or whole <= 1:
        return f"{10**whole:,}"
    return f"10{str(whole).translate(_SUPERSCRIPTS)}"
