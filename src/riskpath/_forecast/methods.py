"""The two ways to forecast from a table with no selection behind it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.errors import RiskPathError
from riskpath._core.family import Family
from riskpath._core.notes import Note
from riskpath._engine.parallel import Progress
from riskpath._forecast.plan import MOST_FAMILIES, ForecastPlan
from riskpath._forecast.result import Forecast, forecast_record
from riskpath._forecast.spectral import has_spectrum, spectral_forecast
from riskpath._model.problem import Problem
from riskpath._select.choosing import plan_candidates
from riskpath._select.log_scale import as_fitted
from riskpath._select.options import Options
from riskpath._select.search import search
from riskpath._select.subsets import some_rows
from riskpath.families import KernelRidge, Linear

# Many named paths are ranked on part of the rows, which leaves most of the time for the curve.
_SCOUTED_SHARE, _FEWEST_SCOUTED = 0.5, 200


def scouted_plan(problem: Problem, options: Options, progress: Progress | None) -> ForecastPlan:
    if options.families is None:
        return ForecastPlan(problem, options, [])
    candidates, _ = plan_candidates(problem.data, problem.loss, [options.rule], options)
    if len(candidates) <= MOST_FAMILIES:
        return ForecastPlan(problem, options, [each.plan.family for each in candidates])
    found = search(_scouted(problem.data, options.seed), problem.loss, options, progress)
    return ForecastPlan.of(problem, options, found.paths)


def _scouted(data: Dataset, seed: int) -> Dataset:
    share = max(_SCOUTED_SHARE, _FEWEST_SCOUTED / data.rows)
    if share >= 1 or data.splitter.is_forward:
        return data
    part = data.take(some_rows(data, share, seed)).reweighted()
    has_every_class = len(np.unique(part.targets)) >= max(data.classes, 2)
    has_groups_to_fold = part.groups is None or len(np.unique(part.groups)) >= 5
    return part if has_every_class and has_groups_to_fold else data


def by_spectrum(
    problem: Problem, options: Options, notes: Sequence[Note], progress: Progress | None
) -> Forecast:
    data = as_fitted(problem.data, problem.loss)
    if not data.independent or data.weights is not None:
        raise RiskPathError(
            "The spectrum forecast needs independent rows, without groups, times or weights. "
            "Use the curve method."
        )
    if data.groups is not None:  # a row that is left out must leave no copy behind
        data = replace(data.take(np.unique(data.groups, return_index=True)[1]), groups=None)
        message = (
            f"Repeated rows count once, so the forecast starts from {data.rows:,} distinct rows."
        )
        notes = [*notes, Note("distinct-rows", message)]
    usual = [KernelRidge()] if data.objective.classifies else [Linear(), KernelRidge()]
    variants: list[Family] = []
    for family in options.families or usual:
        if not has_spectrum(family, data):
            raise RiskPathError(
                f"The {family.name} family has no spectrum for this task. Use kernel-ridge, or "
                "linear for regression, or else the curve method."
            )
        if reason := family._refusal(data):
            raise RiskPathError(f"The {family.name} family cannot run: {reason}.")
        variants += family._variants(data.shape).values()
    best = spectral_forecast(data, variants, problem.loss, options.seed, options.n_jobs, progress)
    record = forecast_record(
        best.point,
        best.outlook,
        rows=data.rows,
        measure=problem.loss.loss_measure,
        method="spectrum",
        notes=notes,
    )
    return Forecast(replace(record, families=(best.family,)))
