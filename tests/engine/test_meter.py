import pickle

import pytest

from riskpath._core.progress import SCORING, reporting
from riskpath._engine.parallel import Meter, run_jobs


def fit_and_score(steps):
    return sum(reporting(range(steps))) + sum(reporting(range(steps), SCORING))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_progress_rises_within_a_job_and_ends_at_the_total(n_jobs):
    calls = []
    meter = Meter(2, lambda *call: calls.append(call))
    assert run_jobs(fit_and_score, [(4,), (5,)], n_jobs, meter=meter) == [12, 20]
    done = [each for each, _ in calls]
    assert done == sorted(set(done))
    assert len(done) == 1 + 2 * (4 + 5)
    assert calls[-1] == (200, 200)


def test_a_meter_stays_behind_when_its_job_goes_to_another_process():
    assert pickle.loads(pickle.dumps(Meter(1, lambda *call: None))) is None
