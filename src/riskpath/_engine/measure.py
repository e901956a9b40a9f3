"""One flat batch of (family × probe) fits, and the evidence that comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset
from riskpath._core.family import Family, Fit
from riskpath._core.metric import Metric
from riskpath._core.out_of_fold import OutOfFold
from riskpath._core.path import Cavities, Path, Predictions, Rows
from riskpath._core.randomness import stream
from riskpath._core.recency import Recency
from riskpath._core.rule import CAVITIES, WITHOUT_REFIT, Probe
from riskpath._core.tally import Tally
from riskpath._engine.fitting import fit_path
from riskpath._engine.parallel import Meter, Progress, run_jobs
from riskpath._engine.pooling import Summary, pool, summarise

_ALL_ROWS = Probe("all rows")


@dataclass(frozen=True)
class PathPlan:
    """One path to fit, and the measurements wanted of it."""

    label: str
    family: Family
    levels: Array
    probes: Sequence[Probe]
    recency: Recency | None = None


@dataclass(frozen=True)
class Measured:
    plan: PathPlan
    path: Path
    """Fitted on all the rows."""
    capacity: Capacity
    probed: dict[str, Tally]
    predictions: dict[str, Predictions]

    @property
    def train(self) -> Tally:
        return self.probed[_ALL_ROWS.key]

    def out_of_fold(self, data: Dataset, probes: Sequence[Probe], index: int) -> OutOfFold:
        """One level's predictions for the rows that the probes held out."""
        data = self.plan.family._seen(data)
        return OutOfFold.joined([self.predictions[each.key].at(data, index) for each in probes])

    def tallies_within(
        self, data: Dataset, probes: Sequence[Probe], parts: Sequence[tuple[Bools, Metric]]
    ) -> list[Tally]:
        """For each of these growing parts of the rows, the tally of its held-out ones alone."""
        data, tallies = self.plan.family._seen(data), []
        summaries: list[Summary] = []
        before: Bools = np.zeros(data.rows, bool)
        for part, loss in parts:
            for each in (self.predictions[probe.key] for probe in probes):
                if len(places := np.flatnonzero((part & ~before)[each.row_numbers(data)])):
                    summaries.append(summarise(_Some.of(each, data, places), data, loss))
            first, *rest = pool(loss, summaries).tallies
            tallies.append(sum(rest, first))
            before = part
        return tallies


@dataclass(eq=False, kw_only=True)
class _Some(Predictions):
    """Those of a whole's predictions that lie at some places."""

    whole: Predictions
    whole_scored: Dataset
    places: Ints

    @classmethod
    def of(cls, whole: Predictions, data: Dataset, places: Ints) -> Predictions:
        rows = whole.row_numbers(data)
        if len(places) == len(rows):
            return whole
        return cls(
            whole.path, rows[places], whole=whole, whole_scored=data.take(rows), places=places
        )

    def raw(self, scored: Dataset, part: Rows) -> Floats:
        return self.whole.raw(self.whole_scored, self.places[part])


@dataclass(frozen=True)
class _Fitted:
    """What one job returns, by the probes' keys."""

    summaries: dict[str, Summary]
    predictions: dict[str, Predictions] = field(default_factory=dict)
    capacity: Capacity = field(default_factory=Capacity)


def measure(
    data: Dataset,
    plans: Sequence[PathPlan],
    loss: Metric,
    *,
    seed: int,
    n_jobs: int | None,
    progress: Progress | None = None,
) -> list[Measured]:
    jobs: list[tuple[Any, ...]] = []
    for plan in plans:
        prepared = plan.family._prepare(seen := plan.family._seen(data))
        sizes = [len(probe.train) for probe in plan.probes if probe.train is not None]
        most_left_out = 1 - min(sizes, default=data.rows) / data.rows
        shared = (seen, prepared, most_left_out, plan.family, plan.levels, plan.recency, loss)
        also = [probe.key for probe in plan.probes if probe.train is None]
        jobs += [
            (*shared, stream(seed, plan.label, probe.key), probe, also * (probe is _ALL_ROWS))
            for probe in _fits(plan)
        ]
    # Fits on all the rows are the longest, and must not be left to run alone at the end.
    order = sorted(range(len(jobs)), key=lambda at: jobs[at][-2] is not _ALL_ROWS)
    meter = None if progress is None else Meter(len(jobs), progress)
    done = run_jobs(_fit, [jobs[at] for at in order], n_jobs, meter=meter)
    results = (done[at] for at in np.argsort(order))
    by_plan = [_merged([next(results) for _ in _fits(plan)]) for plan in plans]

    tallies: list[Any] = [each.summaries for each in by_plan]
    if loss.is_pooled:
        tallies = run_jobs(_pooled_tallies, [(loss, each) for each in tallies], n_jobs, None)
    return [
        Measured(
            plan, each.predictions[_ALL_ROWS.key].path, each.capacity, probed, each.predictions
        )
        for plan, each, probed in zip(plans, by_plan, tallies, strict=True)
    ]


def _fits(plan: PathPlan) -> list[Probe]:
    return [_ALL_ROWS, *(probe for probe in plan.probes if probe.train is not None)]


def _fit(
    data: Dataset,
    prepared: Any,
    most_left_out: float,
    family: Family,
    levels: Array,
    recency: Recency | None,
    loss: Metric,
    rng: np.random.Generator,
    probe: Probe,
    also: Sequence[str],
) -> _Fitted:
    """`also` names the probes that the fit on all the rows answers."""
    fit = Fit(data, probe.train, levels, prepared, rng, probe.test, most_left_out)
    if (random := probe.random_labels) is not None:
        own, opposite = (replace(data, targets=each) for each in (random.labels, random.opposites))
        path = fit_path(family, replace(fit, data=own, most_left_out=0.0))
        near, far = (path.tally(each, random.loss) for each in (own, opposite))
        return _Fitted({probe.key: replace(far, sums=far.sums - near.sums)})
    path = fit_path(family, fit, recency)
    if probe.train is None:
        fitted, held_out = path.own_predictions()
        offered = {WITHOUT_REFIT.key: held_out, CAVITIES.key: Cavities(path)}
        predictions = {probe.key: fitted} | {key: offered[key] for key in also}
        capacity = Capacity() if recency else family._capacity(path, data)
    else:
        predictions, capacity = {probe.key: path.predictions(probe.test)}, Capacity()
    summaries = {key: summarise(each, data, loss) for key, each in predictions.items()}
    return _Fitted(summaries, predictions, capacity)


def _merged(fits: Sequence[_Fitted]) -> _Fitted:
    """The first is the fit on all the rows."""
    return _Fitted(
        {key: each for fit in fits for key, each in fit.summaries.items()},
        {key: each for fit in fits for key, each in fit.predictions.items()},
        fits[0].capacity,
    )


def _pooled_tallies(loss: Metric, summaries: dict[str, OutOfFold]) -> dict[str, Tally]:
    held = {key: each for key, each in summaries.items() if key != _ALL_ROWS.key}
    pooled = pool(loss, list(held.values()))
    tallies = dict(zip(held, pooled.tallies, strict=True))
    return tallies | {_ALL_ROWS.key: pooled.tally(summaries[_ALL_ROWS.key])}
