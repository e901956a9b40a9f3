"""Running a batch of jobs through joblib or on its Dask cluster, with one thread inside each."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

import joblib

from riskpath._core.progress import listener
from riskpath._engine.cache import Entry, JobKeys, active_cache
from riskpath._engine.meter import Meter
from riskpath._engine.threads import one_blas_thread as one_blas_thread

Progress: TypeAlias = Callable[[int, int], None]
_Result = TypeVar("_Result")


def run_jobs(
    function: Callable[..., _Result],
    arguments: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: Progress | None = None,
    *,
    on_result: Callable[[int, _Result], None] | None = None,
    meter: Meter | None = None,
) -> list[_Result]:
    """`function(*each)` for each tuple, in order; on threads, unless joblib is told otherwise.

    A job's first argument, and any that several jobs share, goes to a cluster's worker once for
    all batches, so it must not change.
    `on_result` is called here, not on the worker, with each job's position and result as it ends.
    `progress` counts whole jobs; a `meter` also hears from those that run in this process.
    """
    results: dict[int, _Result] = {}
    if progress is not None:
        progress(0, len(arguments))
    with one_blas_thread():
        for position, result in _kept_or_finished(function, arguments, n_jobs, meter):
            results[position] = result
            if meter is not None:
                meter.advance(position, 1)
            if on_result is not None:
                on_result(position, result)
            if progress is not None:
                progress(len(results), len(arguments))
    return [results[position] for position in range(len(arguments))]


def active_cluster() -> Any:
    """The Dask client that `joblib.parallel_config` names, or None."""
    client = getattr(joblib.parallel.get_active_backend()[0], "client", None)
    if not type(client).__module__.startswith(("distributed", "dask")):
        return None
    from riskpath._engine.cluster import is_inside_a_worker

    return None if is_inside_a_worker() else client


def _kept_or_finished(
    function: Callable[..., _Result],
    arguments: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    meter: Meter | None,
) -> Iterator[tuple[int, _Result]]:
    if (cache := active_cache.get()) is None:
        yield from _finished(function, dict(enumerate(arguments)), n_jobs, meter)
        return
    key_of = JobKeys()
    missing: dict[int, Entry | None] = {}
    for position, job in enumerate(arguments):
        if (key := key_of(function, job)) is None:
            missing[position] = None
            continue
        try:
            result = cache.entry(key, job).read()
        except KeyError:
            missing[position] = cache.entry(key, job)
        else:
            cache.reused += 1
            yield position, result
    jobs = {position: arguments[position] for position in missing}
    for position, result in _finished(function, jobs, n_jobs, meter):
        if (entry := missing[position]) is not None:
            entry.write(result)
        yield position, result


def _finished(
    function: Callable[..., _Result],
    jobs: dict[int, tuple[Any, ...]],
    n_jobs: int | None,
    meter: Meter | None,
) -> Iterator[tuple[int, _Result]]:
    if not jobs:
        return iter(())
    if (client := active_cluster()) is not None:
        from riskpath._engine.cluster import finished_on_cluster

        positions, done = list(jobs), finished_on_cluster(client, function, list(jobs.values()))
        return ((positions[at], result) for at, result in done)
    backend = joblib.parallel.get_active_backend(prefer="threads")[0]
    parallel = joblib.Parallel(
        n_jobs,
        prefer="threads",
        batch_size=1,
        pre_dispatch="all",
        return_as="generator_unordered" if backend.supports_return_generator else "list",
    )
    return parallel(
        joblib.delayed(_limited)(position, meter, function, *job) for position, job in jobs.items()
    )


def _limited(
    position: int, meter: Meter | None, function: Callable[..., _Result], *arguments: Any
) -> tuple[int, _Result]:
    token = active_cache.set(None)  # a job is kept whole, so the jobs inside it need not be
    listening = listener.set(None if meter is None else partial(meter.advance, position))
    try:
        with one_blas_thread():  # a worker in another process has a BLAS of its own
            return position, function(*arguments)
    finally:
        listener.reset(listening)
        active_cache.reset(token)
