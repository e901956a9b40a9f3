"""Curves that no extrapolation should be sure about."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._core.notes import Note
from riskpath._core.text import counted

_FEWEST_POINTS, _LEAST_SPAN = 4, 2.5
_RECENT_DOUBLINGS, _RECENT_POINTS = 3.1, 5


@dataclass(frozen=True)
class Oddity:
    note: Note
    fall: float
    """The interval must allow the error to fall like rows^−fall."""
    rise: float
    """It must also allow a rise of this share."""


def oddities(rows: Floats, rates: Floats, noise: Floats, *, drops: bool = True) -> list[Oddity]:
    """`noise` is each point's standard error."""
    drop = _sudden_drop(rows, rates, noise) if drops else None
    found = (_too_short(rows), _rising(rows, rates, noise), drop)
    return [oddity for oddity in found if oddity]


def _too_short(rows: Floats) -> Oddity | None:
    if len(rows) < _FEWEST_POINTS:
        fault = f"has only {counted(len(rows), 'point')}"
    elif rows[-1] < _LEAST_SPAN * rows[0]:
        fault = f"runs only from {rows[0]:,.0f} to {rows[-1]:,.0f} rows"
    else:
        return None
    message = (
        f"The learning curve {fault}, too little to show its shape, so the interval is wide. "
        "It takes four or more sizes, the largest several times the smallest."
    )
    return Oddity(Note("few-points", message), fall=0.5, rise=0.25)


def _rising(rows: Floats, rates: Floats, noise: Floats) -> Oddity | None:
    start = _recent(rows)
    least = start + int(rates[start:].argmin())
    if rates[-1] - rates[least] <= max(0.05 * rates[-1], 0.005, 2 * np.hypot(*noise[[least, -1]])):
        return None
    message = (
        f"The error rose between {rows[least]:,.0f} and {rows[-1]:,.0f} rows, so the interval is "
        "wide. Noise, a change in the data or settings that suit only small samples can do that."
    )
    return Oddity(Note("rising-curve", message), fall=0.2, rise=0.2)


def _sudden_drop(rows: Floats, rates: Floats, noise: Floats) -> Oddity | None:
    if len(rows) < 3:
        return None
    falls = -np.diff(np.log(rates + 0.005))
    slopes = falls / np.diff(np.log(rows))
    is_real = -np.diff(rates) > np.maximum(0.02, 3 * np.hypot(noise[1:], noise[:-1]))
    for step in reversed(np.flatnonzero(is_real & (falls > 0.3) & (slopes > 0.5))):
        # A curve that starts steep and flattens is ordinary: a drop follows something flatter.
        if step >= max(1, _recent(rows)) and slopes[step] > 3 * np.median(slopes[:step][-4:]):
            message = (
                f"The error dropped suddenly between {rows[step]:,.0f} and {rows[step + 1]:,.0f} "
                "rows. Such a curve follows no smooth law and may drop again, so the interval is "
                "wide."
            )
            return Oddity(Note("sudden-drop", message), fall=0.8, rise=0.25)
    return None


def _recent(rows: Floats) -> int:
    """The first of the points that still bear on the curve's future."""
    within = int(np.searchsorted(rows, rows[-1] / 2**_RECENT_DOUBLINGS))
    return max(0, min(within, len(rows) - _RECENT_POINTS))
