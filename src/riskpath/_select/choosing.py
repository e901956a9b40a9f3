"""Scoring every path by every rule, and finding each rule's favourite."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.errors import RiskPathError
from riskpath._core.metric import Metric
from riskpath._core.rule import Evidence, Rule, Scores, first_least
from riskpath._engine.measure import Measured, measure
from riskpath._engine.parallel import Progress
from riskpath._select.options import Options
from riskpath._select.planning import Candidate
from riskpath.rules._catalogue import panel


@dataclass(frozen=True)
class Scored:
    candidate: Candidate
    measured: Measured
    scores: dict[str, Scores]


def rules_for(deciding: Rule, loss: Metric, data: Dataset) -> tuple[Rule, list[Rule]]:
    """As `panel`. Theory prices plain mistakes, so only held-out rows can score weighted ones."""
    estimating, rules = panel(deciding)
    if loss.power is not None and data.weights is None:
        return estimating, rules
    if not deciding._holds_out:
        what = f"on the loss '{loss.name}'" if loss.power is None else "with sample weights"
        raise RiskPathError(
            f"The {deciding.name} rule cannot select {what}. Use cv, cv-1se or holdout."
        )
    return estimating, [rule for rule in rules if rule._holds_out]


def scored(
    candidates: Sequence[Candidate],
    data: Dataset,
    loss: Metric,
    rules: Sequence[Rule],
    options: Options,
    progress: Progress | None,
) -> list[Scored]:
    plans = [candidate.plan for candidate in candidates]
    measured = measure(
        data, plans, loss, seed=options.seed, n_jobs=options.n_jobs, progress=progress
    )
    return [
        score_path(candidate, measurements, data, loss, rules)
        for candidate, measurements in zip(candidates, measured, strict=True)
    ]


def score_path(
    candidate: Candidate, measured: Measured, data: Dataset, loss: Metric, rules: Sequence[Rule]
) -> Scored:
    levels, capacity = candidate.plan.levels, measured.capacity
    evidence = Evidence(
        data, loss, levels, measured.train, capacity, measured.probed, candidate.delta
    )
    scores = {
        rule.name: rule._score(evidence, candidate.probes[rule.name])
        for rule in rules
        if rule.name in candidate.probes
    }
    return Scored(candidate, measured, scores)


def favourite(paths: Sequence[Scored], rule: Rule, estimating: Rule) -> Scored | None:
    """The path whose pick the rule likes best; a tie goes to the earlier path."""
    served = [path for path in paths if rule.name in path.scores]
    if not served:
        return None
    judge = rule.name if rule._compares_paths else estimating.name
    values = [path.scores[judge].values[path.scores[rule.name].pick] for path in served]
    return served[first_least(np.array(values))]
