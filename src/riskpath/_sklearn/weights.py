"""Sample weights, by where GridSearchCV would send them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # public, in spite of its name

from riskpath._core.arrays import Ints

KEYWORD = "sample_weight"


@dataclass(frozen=True, eq=False)
class SampleWeights:
    fit: dict[str, Any] = field(default_factory=dict)
    """By the keyword of the estimator's `fit`."""
    score: Any = None

    def of_rows(self, rows: Ints) -> "SampleWeights":
        fit = {keyword: _safe_indexing(each, rows) for keyword, each in self.fit.items()}
        return SampleWeights(fit, None if self.score is None else _safe_indexing(self.score, rows))

    def for_steps(self, pipeline: Any) -> dict[str, Any]:
        """The keywords for a slice of the pipeline."""
        keywords = _keywords(pipeline)
        return {keyword: each for keyword, each in self.fit.items() if keyword in keywords}

    def for_last_step(self, estimator: Any) -> Any:
        return self.fit.get(_keywords(estimator)[-1])


def are_only_weights(estimator: Any, params: dict[str, Any]) -> bool:
    """Whether the metadata may be tried: without routing, asking where it goes can warn."""
    is_routed = get_config()["enable_metadata_routing"]
    return is_routed or params.keys() <= {"groups", KEYWORD, *_keywords(estimator)}


def routed_weights(estimator: Any, routed: Any, rows: int, several: bool) -> SampleWeights | str:
    """From a search's routed metadata; or why GridSearchCV must deliver it."""
    fit, score = (
        {keyword: each for keyword, each in params.items() if each is not None}
        for params in (routed.estimator.fit, routed.scorer.score)
    )
    if fit.keys() - set(_keywords(estimator)) or score.keys() - {KEYWORD}:
        return "the estimator or the scorer is given metadata that a path cannot pass on"
    if (
        score
        and get_config()["enable_metadata_routing"]
        and (several or type(estimator) is Pipeline)
    ):
        return "weights are routed through a pipeline or to several scorers"
    for given in map(np.asarray, (*fit.values(), *score.values())):
        is_vector = given.shape == (rows,) and given.dtype.kind in "iuf"
        if not (is_vector and np.isfinite(given).all() and given.min() >= 0):
            return "the weights are not one number for each row, from zero up"
    return SampleWeights(fit, score.get(KEYWORD))


def _keywords(estimator: Any) -> list[str]:
    if type(estimator) is not Pipeline:
        return [KEYWORD]
    return [f"{name}__{KEYWORD}" for name, _ in estimator.steps]
