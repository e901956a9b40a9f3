"""Learning one example at a time: mistake bounds, version spaces and queries."""

from riskpath.online._learners import (
    Halving,
    Learner,
    Perceptron,
    StandardOptimal,
    WeightedMajority,
    Winnow,
    force_mistakes,
)
from riskpath.online._version_space import (
    VersionSpace,
    compare_finite_queries,
    compare_threshold_queries,
    query_finite,
    query_threshold,
)

__all__ = [
    "Halving",
    "Learner",
    "Perceptron",
    "StandardOptimal",
    "VersionSpace",
    "WeightedMajority",
    "Winnow",
    "compare_finite_queries",
    "compare_threshold_queries",
    "force_mistakes",
    "query_finite",
    "query_threshold",
]
