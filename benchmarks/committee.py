"""Flips per second in annealing a committee, against NumPy: single-threaded, warm, in CPU time."""

import argparse
import math
import statistics

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import cpu_seconds
from riskpath.statmech._committees import PackedExamples, random_signs, vote

TARGET = 30
# Members, inputs and rows: from three to twenty rows per weight.
PROBLEMS = [(3, 13, 117), (3, 13, 780), (3, 21, 315), (5, 15, 600), (7, 31, 2170), (9, 51, 9180)]
# With some labels flipped no fit is perfect, so that neither side can stop early.
NOISE = 0.05
FLIPS = 100_000


def numpy_anneal(inputs, labels, members, flips, rng):
    """The same cooling. It keeps every member's fields, so that a flip touches only one row."""
    columns = np.ascontiguousarray((inputs * labels[:, None]).T, dtype=np.int16)
    steps = {1: -2 * columns, -1: 2 * columns}
    weights = random_signs(rng, members, len(columns)).astype(np.int16)
    fields = weights @ columns
    signs, weights = np.sign(fields), weights.tolist()
    votes = signs.sum(axis=0, dtype=np.int16)
    fewest = errors = np.count_nonzero(votes < 0)
    temperatures = np.geomspace(max(3, len(labels) / 30), 0.5, flips)
    proposals = zip(
        rng.integers(members, size=flips).tolist(),
        rng.integers(len(columns), size=flips).tolist(),
        (temperatures * rng.exponential(size=flips)).tolist(),
        strict=True,
    )
    for member, column, allowed in proposals:
        field = fields[member] + steps[weights[member][column]][column]
        sign = np.sign(field)
        vote_after = votes + sign - signs[member]
        proposed = np.count_nonzero(vote_after < 0)
        if proposed - errors <= allowed:
            weights[member][column] *= -1
            fields[member], signs[member], votes, errors = field, sign, vote_after, proposed
            fewest = min(fewest, errors)
    return fewest


def measure(members, columns, rows):
    rng = np.random.default_rng(0)
    inputs = random_signs(rng, rows, columns)
    labels = vote(random_signs(rng, members, columns), inputs)
    labels[: math.ceil(NOISE * rows)] *= -1
    ours, peers = [], []
    PackedExamples(inputs, labels).anneal(members, 100, rng)  # compiles the kernel
    fast = cpu_seconds(
        lambda: ours.append(PackedExamples(inputs, labels).anneal(members, FLIPS, rng)[1])
    )
    slow = cpu_seconds(lambda: peers.append(numpy_anneal(inputs, labels, members, FLIPS, rng)))
    print(
        f"{members} members, {columns:2} inputs, {rows:5,} rows: "
        f"{FLIPS / fast / 1e6:5.1f} million flips a second, NumPy {FLIPS / slow / 1e6:.3f}, "
        f"{slow / fast:4.0f}x; mean errors left {np.mean(ours):.0f} and {np.mean(peers):.0f}",
        flush=True,
    )
    return slow / fast


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with threadpool_limits(1):
        ratios = [measure(*problem) for problem in PROBLEMS]
    print(
        f"Geometric mean {statistics.geometric_mean(ratios):.0f}x NumPy "
        f"(from {min(ratios):.0f} to {max(ratios):.0f}; target {TARGET})"
    )


if __name__ == "__main__":
    main()
