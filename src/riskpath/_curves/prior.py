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
from riskpath._curves.window import Windows, to_odds

QUANTILES = (0.05, 0.5, 0.95)
# Doublings past the last size.
HORIZONS = np.arange(7.0)
VERDICT_DOUBLINGS = 3
# One output for each horizon, then one for the true change over VERDICT_DOUBLINGS. That is known
# better than either end, since a pilot's luck shifts both ends alike.
OUTPUT_SCALES = np.append(HORIZONS, VERDICT_DOUBLINGS) + 0.3

Layers: TypeAlias = Sequence[Floats]
"""Three pairs of weights and biases."""


def activations(layers: Layers, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    first = np.maximum(inputs @ layers[0] + layers[1], 0)
    second = np.maximum(first @ layers[2] + layers[3], 0)
    outputs = second @ layers[4] + layers[5]
    return first, second, outputs.reshape(len(inputs), -1, len(QUANTILES))


@dataclass(frozen=True, eq=False)
class Prior:
    networks: Sequence[Layers]
    widening: float
    """What the intervals must be stretched by to cover on data sets that the networks never saw."""
    most_doublings: float = np.inf
    """Of the sizes that it was fitted on. A larger table is taken to be this large."""
    expects_drops: bool = False
    """Whether sudden drops were common in its curves, as when one outlier leaves an RMSE."""

    def forecast(self, windows: Windows) -> tuple[Floats, Floats]:
        """In log-odds: (curves, horizons, quantiles), and the change as (curves, quantiles)."""
        doublings = np.minimum(windows.doublings, self.most_doublings)
        inputs, unit = replace(windows, doublings=doublings).features()
        outputs = np.mean([activations(layers, inputs)[-1] for layers in self.networks], axis=0)
        outputs = np.sort(outputs) * OUTPUT_SCALES[:, None] * unit[:, None, None]
        outputs += (self.widening - 1) * (outputs - outputs[..., 1:2])
        return to_odds(windows.rates[:, :1, None]) + outputs[:, :-1], outputs[:, -1]


@cache
def shipped_prior(kind: str, *, regression: bool = False) -> Prior:
    """For a curve "measured" elsewhere, a "pilot" of named families, or a default "search"."""
    name = "regression_prior.npz" if regression else "prior.npz"
    with (files(__package__) / name).open("rb") as file, np.load(file) as arrays:
        stacked = [arrays[f"{kind}_{layer}"].astype(float) for layer in range(6)]
        networks, widening = list(zip(*stacked, strict=True)), float(arrays[f"{kind}_widening"])
        return Prior(networks, widening, float(arrays.get("most_doublings", np.inf)), regression)
