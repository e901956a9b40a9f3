"""A certificate as a model file holds it."""

from typing import Any

from riskpath._model.parts import require
from riskpath._report.certificate import Certificate
from riskpath._results.certificate import Claim, Disagreement, Recall, Required, Roc


def restore_certificate(stated: dict[str, Any]) -> Certificate:
    """Refuses one that could not be stated."""
    costs = stated.get("costs")
    sequences: dict[str, Any] = {
        "assumptions": tuple(stated["assumptions"]),
        "costs": None if costs is None else tuple(map(dict, costs)),
        "recalls": tuple(Recall(**recall) for recall in stated.get("recalls", ())),
        "disagreement": (gap := stated.get("disagreement")) and Disagreement(**gap),
        "claims": tuple(_claim(claim) for claim in stated["claims"]),
        "required": (wish := stated.get("required")) and Required(**wish),
        "roc": (curve := stated.get("roc")) and _roc(curve),
    }
    certificate = Certificate(**stated | sequences)
    texts = (certificate.loss, certificate.method, *certificate.assumptions)
    require(all(isinstance(text, str) for text in texts), "the certificate's terms are not text")
    is_sensible = certificate.upper >= 0 and 0 < certificate.confidence < 1 and certificate.n > 0
    require(is_sensible, "the certificate's figures are out of range")
    require(all(0 <= each.lower <= 1 for each in certificate.recalls), "a recall is out of range")
    for claim in certificate.claims:
        require(0 <= claim.lower <= claim.upper, "a claim is out of range")
        require(isinstance(claim.where, str | None), "a subgroup's name is not text")
    require(str(certificate).isprintable(), "the certificate cannot be stated")
    return certificate


def _claim(stated: dict[str, Any]) -> Claim:
    return Claim(**stated | {"classes": tuple(stated.get("classes", ()))})


def _roc(stated: dict[str, Any]) -> Roc:
    given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stated.items()}
    roc = Roc(**given)
    for counts, rows in ((roc.found, roc.positives), (roc.alarms, roc.negatives)):
        fit = all(type(count) is int and 0 <= count <= rows < 10**10 for count in (*counts, rows))
        require(fit and len(counts) == len(roc.thresholds) > 0, "the ROC curve makes no sense")
    require(0 <= roc.delta < 1, "the ROC curve makes no sense")
    return roc
