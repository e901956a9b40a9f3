"""A requirement that every subgroup meets, by a setting of its own (docs/proofs/audits.md)."""

import math
from dataclasses import replace

import numpy as np

from riskpath._certify.groups import Subgroups
from riskpath._certify.requirement import Outcome, Requirement, scaled
from riskpath._core.arrays import Floats
from riskpath._core.dataset import UNSEEN_CATEGORY
from riskpath._core.errors import RiskPathError
from riskpath._core.metric import Answers, Metric, Terms
from riskpath._core.text import quoted
from riskpath._metrics.shares import Share
from riskpath._metrics.statistics import Count
from riskpath._model.operating_point import SubgroupSetting
from riskpath._model.problem import Problem
from riskpath._table.examples import Examples
from riskpath._table.log import Log

# Of specificity's δ. Negative rows may name a subgroup, and so decide that there is no setting.
_UNMET_SHARE = 0.1


def settle_each(
    requirement: Requirement,
    names: tuple[str, ...],
    rows: Answers,
    terms: Terms,
    delta: float,
    rng: np.random.Generator,
) -> Outcome:
    """Every subgroup gets its setting, or else none does."""
    places = [np.flatnonzero(rows.subgroups == at) for at in range(len(names))]
    found = [
        requirement.settle(rows.take(each), terms, delta / len(names), None, rng) for each in places
    ]
    if not all(each.setting for each in found):
        # More rows of one subgroup come with their share of the others.
        records = (
            replace(scaled(each.record, len(rows) / max(len(own), 1)), short=name, in_each=True)
            for name, own, each in zip(names, places, found, strict=True)
            if each.setting is None
        )
        shortest = max(records, key=lambda record: record.more_rows or math.inf)
        return Outcome(shortest, digits_share=_UNMET_SHARE)
    values = np.array([each.setting.value for each in found if each.setting])
    digits = math.prod(each.digits_share for each in found)
    return Outcome(
        replace(found[0].record, in_each=True),
        SubgroupSetting.of(found[0].record.use, terms.positive, values),
        max(each.loss_upper for each in found),
        found[0].method,
        float(2 * len(rows)) ** len(names) / digits,
        tuple(int(own[each.rows[0]]) for own, each in zip(places, found, strict=True)),
        digits * (1 - _UNMET_SHARE),
    )


def with_other_rows(
    metric: Metric, rows: Answers, within: float, delta: float, rng: np.random.Generator
) -> float | None:
    """A bound on the required loss on all rows, from the one `within` the subgroups.

    None if no row that counts lies outside them. Those that do had no say in the settings.
    """
    assert isinstance(metric, Share) and rows.subgroups is not None
    is_other = rows.subgroups < 0
    others = metric.statistic(rows.take(np.flatnonzero(is_other)))
    if not others.rows:
        return None
    among = metric.counted(rows.outputs(metric.reads), rows.truth)[0]
    share = Count.of(is_other, rows.weights, among).upper(delta / 2, rng)[0]
    return within + share * max(0.0, others.upper(delta / 2, rng)[0] - within)


def subgroup_keys(
    problem: Problem, examples: Examples, training: np.ndarray, subgroups: Subgroups
) -> tuple[int, Floats]:
    """The feature by which the model will know a row's subgroup, and its value in each."""
    by, table = examples.by, examples.features
    assert by is not None
    names = [each.name for each in problem.encoder.columns]
    if by.name not in names or not table.column(by.name).texts.equals(by.texts):
        raise RiskPathError(
            f"A setting for each subgroup needs the model to read {quoted(by.name)}. Give it as "
            "the name of one of the table's columns, and do not drop it."
        )
    codes = subgroups.codes(by.take(training))
    firsts = training[[np.argmax(codes == at) for at in range(len(subgroups.names))]]
    column = names.index(by.name)
    keys = problem.encoder.encode(table.take(firsts), problem.target, Log())[:, column]
    kind = problem.encoder.features[column].kind
    is_lost = np.isnan(keys) | ((keys == UNSEEN_CATEGORY) & (kind == "category"))
    if kind not in ("category", "number") or is_lost.any() or len(set(keys)) < len(keys):
        raise RiskPathError(
            f"The model cannot tell all the values of {quoted(by.name)} apart, so they cannot "
            "each have a setting. Merge the rarest, and read the column as categories."
        )
    return column, keys
