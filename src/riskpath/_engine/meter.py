"""A batch's progress, in which the jobs that are still running count too."""

import threading
from collections.abc import Callable
from typing import Any

_STEPS_A_JOB = 100


class Meter:
    def __init__(self, jobs: int, progress: Callable[[int, int], None]) -> None:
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
