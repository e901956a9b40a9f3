"""Forecasting from one ridge or kernel-ridge fit, with no refits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.family import LEFT_OUT, Family
from riskpath._core.metric import Metric
from riskpath._core.path import LeftOut
from riskpath._core.randomness import stream
from riskpath._curves.curve import Curve
from riskpath._curves.extrapolation import Outlook
from riskpath._curves.spectral import population_modes, spectral_outlook
from riskpath._engine.fitting import fit_alone
from riskpath._engine.parallel import Progress, run_jobs
from riskpath._forecast.pilot import loss_and_noise, pilot_curve
from riskpath._model.adjusting import delivered_losses


@dataclass(frozen=True)
class Spectral:
    family: str
    point: Curve
    outlook: Outlook


def has_spectrum(family: Family, data: Dataset) -> bool:
    are_alike = data.splitter.assumes == "independent rows" and data.weights is None
    return are_alike and {"spectrum", LEFT_OUT} <= family._offers(data.shape)


def spectral_forecast(
    data: Dataset,
    families: Sequence[Family],
    loss: Metric,
    seed: int,
    n_jobs: int | None,
    progress: Progress | None = None,
) -> Spectral:
    """The spectral forecast of whichever family has the least leave-one-out loss."""
    found = run_jobs(
        _from_one_fit, [(each._seen(data), each, loss, seed) for each in families], n_jobs, progress
    )
    return min(found, key=lambda each: each.point.errors[0])


def _from_one_fit(data: Dataset, family: Family, loss: Metric, seed: int) -> Spectral:
    levels = family._plan(data.shape)
    path = fit_alone(family, data, levels, stream(seed, "spectrum"))
    spectrum = path.capacity(data).spectrum
    assert spectrum is not None
    squared = np.zeros(len(levels))
    for rows in path.blocks(data.rows):
        wanted = data.objective.indicators(data.targets[rows]).T
        squared += np.square(path.left_out(data, rows) - wanted).sum(axis=(1, 2))
    # Squared error is far steadier than a count of mistakes, so picking by it flatters little.
    losses = delivered_losses(loss, LeftOut(path).at(data, int(squared.argmin())))
    error, noise = loss_and_noise(loss, losses, None)
    point = pilot_curve([(data.rows, error, noise)], loss)
    modes = population_modes(spectrum, squared / data.rows, data.rows)
    return Spectral(
        family.name, point, spectral_outlook(modes, point, 1 if data.objective.classifies else 0.5)
    )
