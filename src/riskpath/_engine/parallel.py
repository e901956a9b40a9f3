"""Running a batch of jobs through joblib or on its Dask cluster, with one thread inside each."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, TypeAlias, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from riskpath._core.progress import listener
from riskpath._engine.cache import JobKeys, active_cache

Progress: TypeAlias = Callable[[int, int], None]
_Result = TypeVar("_Result")
_STEPS_A_JOB = 100


class Meter:
    """A batch's progress, in which the jobs that are still running count too."""

    def __init__(self, jobs: int, progress: Progress) -> None:
        self._progress, self._lock = progress, threading.Lock()
        self._steps = [0] * jobs
        progress(0, jobs * _STEPS_A_JOB)

    def advance(self, job: int, share: float) -> None:
        """Never backwards, though a job may go through its main loop more than once."""
        with self._lock:
            if (steps := int(share * _STEPS_A_JOB)) > self._steps[job]:
                self._steps[job] = steps
                self._progress(sum(self._steps), len(self._steps) * _STEPS_A_JOB)

    def __reduce__(self) -> tuple[Any, ...]:
        # In another process it is None: nobody there could be told.
        return type(None), ()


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
    keys = [key_of(function, job) for job in arguments]
    missing = dict(enumerate(arguments))
    for position, key in enumerate(keys):
        if key and (kept := cache.read(key, arguments[position])):
            del missing[position]
            yield position, kept[0]
    for position, result in _finished(function, missing, n_jobs, meter):
        if key := keys[position]:
            cache.write(key, arguments[position], result)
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

        return finished_on_cluster(client, partial(_on_one_thread, function), jobs)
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


@lru_cache(maxsize=1)
def _controller(modules: int) -> Any:
    """Finding the libraries takes milliseconds, and only the import of a module can add one."""
    return ThreadpoolController()


def _one_thread_in(user_api: str) -> Any:
    return _controller(len(sys.modules)).select(user_api=user_api).limit(limits=1)


class _BlasLimit:
    """The limit is process-wide, so the first user sets it and the last one lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limiter: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limiter = _one_thread_in("blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limiter.restore_original_limits()


# A BLAS sums in another order on more threads, which would make results depend on the machine.
one_blas_thread = _BlasLimit()


def _on_one_thread(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """For a cluster's worker. It limits OpenMP too, whose limit belongs to the calling thread."""
    with one_blas_thread(), _one_thread_in("openmp"):
        return function(*arguments)
