"""One flat batch of (family × probe) fits, and the evidence that comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset
from riskpath._core.family import Family, Fit, Path
from riskpath._core.metric import Metric
from riskpath._core.randomness import stream
from riskpath._core.rule import EACH_ROW_LEFT_OUT, EACH_ROWS_CAVITY, Probe
from riskpath._core.tally import Tally
from riskpath._engine.meter import Meter
from riskpath._engine.parallel import Progress, run_jobs
from riskpath._engine.pooling import outputs_of, pool
from riskpath._metrics.error import Error
from riskpath._metrics.means import Absolute
from riskpath._model.adjusting import Outputs

_ALL_ROWS = "all rows"
_WITHOUT_REFIT = (EACH_ROW_LEFT_OUT.key, EACH_ROWS_CAVITY.key)


@dataclass(frozen=True)
class Plan:
    """One path to fit, and the refits wanted of it."""

    label: str
    family: Family
    levels: Array
    probes: Sequence[Probe]


@dataclass(frozen=True)
class Fitted:
    path: Path
    tallies: dict[str, Tally]
    capacity: Capacity = field(default_factory=Capacity)
    remembered: Any = None
    outputs: dict[str, Outputs] = field(default_factory=dict)
    """In place of the tallies until they are pooled, if the loss is not plain."""


@dataclass(frozen=True)
class Measured:
    plan: Plan
    whole: Fitted
    refits: dict[str, Fitted]

    @property
    def train(self) -> Tally:
        return self.whole.tallies[_ALL_ROWS]

    @property
    def probed(self) -> dict[str, Tally]:
        fits = (self.whole, *self.refits.values())
        return {key: tally for fit in fits for key, tally in fit.tallies.items()}

    def held_out(self, data: Dataset, probes: Sequence[Probe], index: int) -> tuple[Ints, Floats]:
        """The rows that the probes held out, and one level's raw outputs for them."""
        data = self.plan.family._seen(data)
        rows: list[Ints] = []
        outputs = []
        for probe in probes:
            if probe.test is None:
                rows.append(np.arange(data.rows))
                level = slice(index, index + 1)
                if probe.key == EACH_ROWS_CAVITY.key:
                    outputs.append(next(self.whole.path.cavities(data, level)).raw)
                else:
                    outputs.append(self.whole.path.left_out(data, slice(None), level)[0])
            else:
                fit = self.refits[probe.key]
                rows.append(probe.test)
                outputs.append(fit.path.raw_at(data.features[probe.test], index, fit.remembered))
        return np.concatenate(rows), np.concatenate(outputs)


def measure(
    data: Dataset,
    plans: Sequence[Plan],
    loss: Metric,
    *,
    seed: int,
    n_jobs: int | None,
    progress: Progress | None = None,
) -> list[Measured]:
    jobs: list[tuple[Any, ...]] = []
    for plan in plans:
        prepared = plan.family._prepare(seen := plan.family._seen(data))
        keys = [probe.key for probe in plan.probes]
        sizes = [len(probe.train) for probe in plan.probes if probe.train is not None]
        most_left_out = 1 - min(sizes, default=data.rows) / data.rows
        shared = (seen, prepared, most_left_out, plan.family, plan.levels, loss)
        rng = stream(seed, plan.label, _ALL_ROWS)
        jobs.append((*shared, rng, None, keys))
        jobs += [
            (*shared, stream(seed, plan.label, probe.key), probe, []) for probe in _refits(plan)
        ]
    # Fits on all the rows are the longest, and must not be left to run alone at the end.
    order = sorted(range(len(jobs)), key=lambda at: jobs[at][-2] is not None)
    meter = None if progress is None else Meter(len(jobs), progress)
    done = run_jobs(_fit, [jobs[at] for at in order], n_jobs, meter=meter)
    fits = (done[at] for at in np.argsort(order))
    measured = [
        Measured(plan, next(fits), {probe.key: next(fits) for probe in _refits(plan)})
        for plan in plans
    ]
    if loss.is_plain:
        return measured
    pooled = run_jobs(_pooled_tallies, [(loss, _outputs(each)) for each in measured], n_jobs, None)
    return [_with_tallies(*each) for each in zip(measured, pooled, strict=True)]


def probed(path: Path, held_out: Dataset, loss: Metric) -> tuple[Tally, Any]:
    """As `Path.probe`, for rows that may have weights."""
    if held_out.weights is None:
        return path.probe(held_out, loss)
    return path.tally_raw(held_out, loss), None


def _outputs(measured: Measured) -> dict[str, Outputs]:
    fits = (measured.whole, *measured.refits.values())
    return {key: each for fit in fits for key, each in fit.outputs.items()}


def _pooled_tallies(loss: Metric, outputs: dict[str, Outputs]) -> dict[str, Tally]:
    held = {key: each for key, each in outputs.items() if key != _ALL_ROWS}
    pooled = pool(loss, list(held.values()))
    tallies = dict(zip(held, pooled.tallies, strict=True))
    return tallies | {_ALL_ROWS: pooled.tally(outputs[_ALL_ROWS])}


def _with_tallies(measured: Measured, tallies: dict[str, Tally]) -> Measured:
    def filled(fit: Fitted) -> Fitted:
        return replace(fit, tallies={key: tallies[key] for key in fit.outputs}, outputs={})

    refits = {key: filled(fit) for key, fit in measured.refits.items()}
    return Measured(measured.plan, filled(measured.whole), refits)


def _refits(plan: Plan) -> list[Probe]:
    return [probe for probe in plan.probes if probe.key not in _WITHOUT_REFIT]


def _fit(
    data: Dataset,
    prepared: Any,
    most_left_out: float,
    family: Family,
    levels: Array,
    loss: Metric,
    rng: np.random.Generator,
    probe: Probe | None,
    wanted: Sequence[str],
) -> Fitted:
    if probe is not None and probe.labels is not None:
        own, opposite = (replace(data, targets=labels) for labels in probe.labels)
        path = family._fit(Fit(own, np.arange(data.rows), levels, prepared, rng))
        near, far = (
            path.tally(each, Error() if data.classes else Absolute()) for each in (own, opposite)
        )
        return Fitted(path, {probe.key: replace(far, sums=far.sums - near.sums)})
    if probe is not None:
        path = family._fit(Fit(data, probe.train, levels, prepared, rng, probe.test, most_left_out))
        held_out = data.take(probe.test)
        if not loss.is_plain:
            outputs = {probe.key: outputs_of(path, held_out, held_out.rows / data.rows)}
            return Fitted(path, {}, outputs=outputs)
        tally, remembered = probed(path, held_out, loss)
        return Fitted(path, {probe.key: tally}, remembered=remembered)
    path = family._fit(Fit(data, None, levels, prepared, rng, None, most_left_out))
    leave_out = EACH_ROW_LEFT_OUT.key in wanted
    if not loss.is_plain:
        outputs = {_ALL_ROWS: outputs_of(path, data)}
        if leave_out:
            outputs[EACH_ROW_LEFT_OUT.key] = outputs_of(path, data, left_out=True)
        return Fitted(path, {}, path.capacity(data), outputs=outputs)
    if data.weights is None:
        train, left_out = path.own_tallies(data, loss, leave_out)
    else:
        train = path.tally_raw(data, loss)
        left_out = path.tally_raw(data, loss, left_out=True) if leave_out else None
    tallies = {_ALL_ROWS: train} | ({EACH_ROW_LEFT_OUT.key: left_out} if left_out else {})
    capacity = family._capacity(path, data)
    if EACH_ROWS_CAVITY.key in wanted:
        tallies[EACH_ROWS_CAVITY.key], free_energy = _tally_cavities(path, data, loss)
        capacity = replace(capacity, free_energy=free_energy)
    return Fitted(path, tallies, capacity)


def _tally_cavities(path: Path, data: Dataset, loss: Metric) -> tuple[Tally, Floats | None]:
    """A level at a time, to cap memory. Also the free energies, if the path has them."""
    tallies, energies = [], []
    for cavity in path.cavities(data):
        tallies.append(loss.tally_scores(cavity.raw[None], path.link, data.targets))
        energies.append(cavity.free_energy)
    return Tally.of_levels(tallies), None if None in energies else np.array(energies)
