"""How often a gap's check is proved, and how long a million rows take.

python -m benchmarks.audits
"""

import time
from collections import Counter

import numpy as np
from scipy import special

import riskpath as rp

RUNS, ROWS, MANY_ROWS = 200, 2000, 1_000_000


def gap_verdicts(recalls: tuple[float, float]) -> Counter[str]:
    rng, verdicts = np.random.default_rng(0), Counter[str]()
    for _ in range(RUNS):
        truth, group = 1 * (rng.random(ROWS) < 0.4), rng.integers(2, size=ROWS)
        said = 1 * (rng.random(ROWS) < np.where(truth, np.take(recalls, group), 0.1))
        found = rp.certify_predictions(
            truth, said, by=group, checks="recall-gap<=0.1", independent=True
        )
        verdicts[found.checks[0].verdict] += 1
    return verdicts


def seconds(checks: list[str]) -> float:
    rng = np.random.default_rng(0)
    stated = special.expit(2 * rng.normal(size=MANY_ROWS))
    truth, group = 1 * (rng.random(MANY_ROWS) < stated), rng.integers(4, size=MANY_ROWS)
    start = time.process_time()
    rp.certify_predictions(truth, scores=stated, by=group, checks=checks)
    return time.process_time() - start


if __name__ == "__main__":
    for recalls in (0.9, 0.9), (0.9, 0.8):
        print(f"recall-gap<=0.1 at recalls of {recalls}: {dict(gap_verdicts(recalls))}")
    for checks in ["auc>=0.8", "recall-gap<=0.1", "calibration<=0.05"], ["brier-gap<=0.01"]:
        print(f"{checks} on {MANY_ROWS:,} rows: {seconds(checks):.1f} CPU seconds")
