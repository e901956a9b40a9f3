"""What learning curves do next: small quantile networks, fitted on other people's curves.

prior.npz is fitted on the Learning Curve Database (Mohr, Viering, Loog and van Rijn, 2022; MIT
licence). `python -m benchmarks.forecast_prior` rebuilds it. regression_prior.npz is fitted on our
own curves of public regression tables, by `python -m benchmarks.regression_prior`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import TypeAlias

import numpy as np

from riskpath._core.arrays import Floats

# Doublings before the last size.
OFFSETS = np.arange(12) / 2
_FLOOR, _CEILING = 0.005, 1.02
_EXPONENTS = np.geomspace(0.03, 2, 14)

QUANTILES = (0.05, 0.5, 0.95)
# Doublings past the last size.
HORIZONS = np.arange(7.0)
VERDICT_DOUBLINGS = 3
# One output for each horizon, then one for the true change over VERDICT_DOUBLINGS. That is known
# better than either end, since a pilot's luck shifts both ends alike.
OUTPUT_SCALES = np.append(HORIZONS, VERDICT_DOUBLINGS) + 0.3

Layers: TypeAlias = Sequence[Floats]
"""Three pairs of weights and biases."""


def to_odds(rates: Floats) -> Floats:
    """Log-odds, kept finite. Errors fall by factors near 0, and accuracy grows by them near 1."""
    return np.log((rates + _FLOOR) / (_CEILING - rates))


def to_rates(odds: Floats) -> Floats:
    ratio = np.exp(np.clip(odds, -30, 30))
    return np.clip((_CEILING * ratio - _FLOOR) / (1 + ratio), 0, 1)


def odds_slope(rates: Floats) -> Floats:
    return 1 / (rates + _FLOOR) + 1 / (_CEILING - rates)


def on_grid(doublings: Floats, values: Floats, offsets: Floats = OFFSETS) -> Floats:
    """The values at `offsets` before the last size; NaN before the first."""
    grid = doublings[-1] - offsets
    gridded = np.interp(grid, doublings, values)
    starts, ends = np.searchsorted(doublings, [grid - 0.4, grid + 0.4])
    for at in np.flatnonzero(ends - starts >= 4):  # dense points are pooled rather than skipped
        near = slice(starts[at], ends[at])
        distances, nearby = doublings[near] - grid[at], values[near]
        centred = distances - distances.mean()
        slope = centred @ nearby / (centred @ centred + 1e-6)
        gridded[at] = np.clip(nearby.mean() - slope * distances.mean(), nearby.min(), nearby.max())
    return np.where(grid < doublings[0] - 0.1, np.nan, gridded)


def spacing(doublings: Floats) -> float:
    """Doublings between the last few points; closer than the grid is no different."""
    gaps = np.diff(doublings[-4:])
    return float(np.clip(gaps.mean(), 0.5, 3)) if len(gaps) else 3.0


@dataclass(frozen=True, eq=False)
class Windows:
    """The ends of a batch of curves on a fixed grid. Fitting the prior reads the very same ones."""

    rates: Floats
    """(curves, offsets), as is `spread`."""
    spread: Floats
    doublings: Floats
    """log₂ of each curve's last size."""
    spacing: Floats

    def features(self) -> tuple[Floats, Floats]:
        """The prior's inputs, and the unit of log-odds in which it forecasts each curve."""
        odds = to_odds(self.rates)
        steps = odds[:, :-1] - odds[:, 1:]
        known, steps = np.isfinite(steps), np.nan_to_num(steps)
        latest, earlier = steps[:, :2].sum(axis=1), steps[:, 2:4].sum(axis=1)
        bends = np.abs(np.diff(steps[:, :5])) * known[:, 1:5]
        roughness = bends.sum(axis=1) / np.maximum(known[:, 1:5].sum(axis=1), 1)
        noise = np.nan_to_num(self.spread * odds_slope(self.rates))
        unit = 0.01 + (np.abs(latest) + roughness) / 2 + np.abs(earlier) / 5 + noise[:, 0] / 10

        above_last = np.nan_to_num(odds - odds[:, :1])
        changes = [latest, earlier, above_last.min(axis=1), above_last.max(axis=1)]
        sizes = [unit, roughness + 0.002, noise[:, 0] + 0.005, noise[:, :4].mean(axis=1) + 0.005]
        log_spread = np.log(self.spread + 5e-4)
        fitted, exponent, misfit = _power_law(self.rates)
        # The constants only bring each input near zero mean and unit variance.
        columns = [
            np.arcsinh(steps / unit[:, None]),
            np.arcsinh(np.column_stack(changes) * 20) / 2,
            np.log(np.column_stack(sizes)) + 2.5,
            2 * np.nan_to_num(log_spread[:, [1, 2, 4, 6]] - log_spread[:, :1]),
            np.arcsinh((to_odds(fitted) - odds[:, :1]) / unit[:, None]),
            np.log(misfit * odds_slope(self.rates[:, 0]) + 0.002) + 4,
            exponent + 1,
            odds[:, 0] + 1.2,
            4 * self.rates[:, 0] - 1,
            4 * np.nanmax(self.rates, axis=1) - 2,
            known.sum(axis=1) / 4 - 2,
            (np.clip(self.doublings, 4, 17) - 8) / 3,
            np.log2(2 * self.spacing),
            2.0 * (noise.max(axis=1) == 0),
        ]
        return np.clip(np.column_stack(columns), -6, 6), unit


def _power_law(rates: Floats) -> tuple[Floats, Floats, Floats]:
    """Fit c + a·n^−b with a, c ≥ 0 and weights n, averaging over b by how well each fits.

    Returns its values now and three doublings on, the mean of ln b, and the least misfit.
    """
    weights = np.isfinite(rates) * 2**-OFFSETS
    weights /= weights.sum(axis=1, keepdims=True)
    rates = np.nan_to_num(rates)
    shapes = 2 ** np.outer(OFFSETS, _EXPONENTS)
    mean = (weights * rates).sum(axis=1, keepdims=True)
    shape_mean, shape_square = weights @ shapes, weights @ shapes**2
    product = (weights * rates) @ shapes
    a = np.maximum((product - mean * shape_mean) / (shape_square - shape_mean**2 + 1e-12), 0)
    a = np.where(mean < a * shape_mean, product / shape_square, a)
    c = np.maximum(mean - a * shape_mean, 0)
    squares = (weights * rates**2).sum(axis=1, keepdims=True) - c * mean - a * product
    squares = np.maximum(squares, 0) + 1e-10
    shares = (squares.min(axis=1, keepdims=True) / squares) ** 3
    shares /= shares.sum(axis=1, keepdims=True)
    fitted = [(shares * (c + a * 2 ** (-_EXPONENTS * ahead))).sum(axis=1) for ahead in (0, 3)]
    return (
        np.minimum(np.column_stack(fitted), 1),
        shares @ np.log(_EXPONENTS),
        np.sqrt(squares.min(axis=1)),
    )


def activations(layers: Layers, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    first = np.maximum(inputs @ layers[0] + layers[1], 0)
    second = np.maximum(first @ layers[2] + layers[3], 0)
    outputs = second @ layers[4] + layers[5]
    return first, second, outputs.reshape(len(inputs), -1, len(QUANTILES))


@dataclass(frozen=True, eq=False)
class Prior:
    """An ensemble of networks that forecast quantiles of a curve's later errors."""

    networks: Sequence[Layers]
    widening: float
    """What the intervals must be stretched by to cover on data sets that the networks never saw."""
    most_doublings: float = np.inf
    """Of the sizes that it was fitted on. A larger table is taken to be this large."""
    expects_drops: bool = False
    """Whether sudden drops were common in its curves, as when one outlier leaves an RMSE."""

    def forecast(self, windows: Windows) -> tuple[Floats, Floats]:
        """Log-odds of the error as (curves, horizons, quantiles), and their change's quantiles."""
        doublings = np.minimum(windows.doublings, self.most_doublings)
        inputs, unit = replace(windows, doublings=doublings).features()
        outputs = np.mean([activations(layers, inputs)[-1] for layers in self.networks], axis=0)
        outputs = np.sort(outputs) * OUTPUT_SCALES[:, None] * unit[:, None, None]
        outputs += (self.widening - 1) * (outputs - outputs[..., 1:2])
        return to_odds(windows.rates[:, :1, None]) + outputs[:, :-1], outputs[:, -1]


@cache
def shipped_prior(kind: str, *, regression: bool = False) -> Prior:
    """The prior for a curve "measured" elsewhere, a "pilot" of named families, or a "search"."""
    name = "regression_prior.npz" if regression else "prior.npz"
    with (files(__package__) / name).open("rb") as file, np.load(file) as arrays:
        stacked = [arrays[f"{kind}_{layer}"].astype(float) for layer in range(6)]
        networks, widening = list(zip(*stacked, strict=True)), float(arrays[f"{kind}_widening"])
        return Prior(networks, widening, float(arrays.get("most_doublings", np.inf)), regression)
