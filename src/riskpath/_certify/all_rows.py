"""The certificate that needs no sealed rows: the bound that chose the model."""

from dataclasses import replace

from riskpath._certify.claims import certify_rows
from riskpath._certify.context import CertificateContext
from riskpath._certify.plan import Budget, RequestedClaims, plan_claims
from riskpath._certify.scoring import ScoredRows
from riskpath._core.assurance import Assurance
from riskpath._core.rule import TrainingBound
from riskpath._model.encoding.fingerprints import digest
from riskpath._model.file.saving import model_hash
from riskpath._model.problem import Problem
from riskpath._model.trained import Trained


def certified_on_all_rows(
    model: Trained, problem: Problem, bound: TrainingBound, assurance: Assurance
) -> Trained:
    """The rule's bounds hold for every level of every path at once, so also for its pick."""
    data, classes = problem.data, model.target.classes
    rows = model.answers(data.features, data.targets, len(classes))
    assert bound.errors is None or rows.missed.sum() <= bound.errors, "another model's bound"
    if model.cap is not None:
        assert bound.at_cap is not None
        bound = replace(bound, upper=bound.at_cap(model.cap))
    context = CertificateContext.of(
        problem,
        assurance,
        0,
        split=f"none: the bound is on all {data.rows} rows",
        data_hash=digest(data.features, data.targets),
        model_hash=model_hash(model),
    )
    terms = model.terms(classes)
    plan = plan_claims(problem.loss, RequestedClaims(assurance), terms, Budget(assurance.delta))
    certificate = certify_rows(plan, ScoredRows(rows, terms, 0, model.caps), context, proved=bound)
    return replace(model, certificate=certificate)
