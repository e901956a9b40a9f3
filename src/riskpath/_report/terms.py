"""An additive model as text, with every value in full."""

import textwrap

import numpy as np

from riskpath._core.text import aligned, printable
from riskpath._results.terms import NamedTerm, TermSum

_WIDTH = 80


def terms_text(model: TermSum) -> str:
    lead = (
        f"Add to the intercept one value from each table, in the first row and column that fit. "
        f"The sum is {model.total}."
    )
    classes = [printable(each) for each in model.outputs]
    intercept = [["(intercept)", *classes], ["", *map(_number, model.intercepts)]]
    tables = [intercept if classes else [["(intercept)", intercept[1][1]]]]
    for term in model.terms:
        tables += [_single(term, classes)] if len(term.axes) == 1 else _pairs(term, classes)
    blocks = [textwrap.wrap(lead, _WIDTH), *map(aligned, tables)]
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _single(term: NamedTerm, classes: list[str]) -> list[list[str]]:
    axis, values = term.axes[0], term.values
    is_shown = np.ones(len(values), bool)
    if axis.edges is not None and len(axis.edges):  # a row that equals the next says nothing
        is_shown[:-3] = (values[:-3] != values[1:-2]).any(axis=1)
    rows = (
        [f"  {printable(axis.labels[at])}", *map(_number, values[at])]
        for at in np.flatnonzero(is_shown)
    )
    return [[printable(term.name), *(classes or [""])], *rows]


def _pairs(term: NamedTerm, classes: list[str]) -> list[list[list[str]]]:
    """A table for each output, with the first column down the side."""
    down, across = ([printable(label) for label in axis.labels] for axis in term.axes)
    titles = [f"{printable(term.name)}, for {each}" for each in classes] or [printable(term.name)]
    return [
        [
            [title, *across],
            *([f"  {label}", *map(_number, row)] for label, row in zip(down, grid, strict=True)),
        ]
        for title, grid in zip(titles, np.moveaxis(term.values, -1, 0), strict=True)
    ]


def _number(value: float) -> str:
    return f"{value:+.15g}"
