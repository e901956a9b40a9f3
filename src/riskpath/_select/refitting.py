"""The chosen recipe, fitted again on other rows."""

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.errors import RiskPathError
from riskpath._core.family import Fit, Predictor
from riskpath._core.randomness import stream
from riskpath._engine.measure import Plan
from riskpath._engine.parallel import run_jobs
from riskpath._select.log_scale import in_target_units, on_fitted_scale
from riskpath._select.options import Options
from riskpath._select.search import Search


def fit_again(found: Search, options: Options, data: Dataset) -> Predictor:
    data = on_fitted_scale(data, found.unlogging.shift if found.unlogging else None)
    jobs = [(data, each.path.candidate.plan, each.index, options.seed) for each in found.members]
    members = run_jobs(_refit, jobs, options.n_jobs)
    predictor = found.blended.predictor(members) if found.blended else members[0]
    return in_target_units(predictor, found.unlogging)


def _refit(data: Dataset, plan: Plan, index: int, seed: int) -> Predictor:
    if reason := plan.family._obstacle(data.shape):
        raise RiskPathError(f"The {plan.family.name} family cannot be refitted: {reason}.")
    data, rng = plan.family._seen(data), stream(seed, plan.label, "refit")
    fit = Fit(data, np.arange(data.rows), plan.levels, plan.family._prepare(data), rng)
    return plan.family._fit(fit).predictor(index)
