"""Stacking: a network that learns from held-out scores when to trust which member of a blend."""

from dataclasses import replace
from typing import cast

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.metric import Metric
from riskpath._engine.parallel import Progress
from riskpath._model.parts import Part
from riskpath._model.predictors.stacked import opinions
from riskpath._select.blending import Blended, SecondLayer, estimated, held_out_scores
from riskpath._select.choosing import scored
from riskpath._select.options import Options
from riskpath._select.planning import plan_candidates
from riskpath._select.stacking import stack
from riskpath.families._folded.mlp.family import MLP
from riskpath.rules._refits import CrossValidation

# A row's held-out score is lowered by its own absence from the fit. Trees find that leak, and so
# does a network on few rows.
_NETWORK, _FEWEST_ROWS = MLP(repeats=2), 2000


def with_second_layer(
    blended: Blended, data: Dataset, loss: Metric, options: Options, progress: Progress | None
) -> Blended:
    """The blend as it was, if the table does not suit a second layer or that earns no weight."""
    rows, raw = blended.held_out.rows, blended.held_out.raw
    if len(rows) < _FEWEST_ROWS or data.splitter.is_forward:
        return blended
    seen, read = data.without_texts.take(rows).reweighted(), opinions([*blended.scores, raw])
    seen = replace(
        seen,
        features=np.hstack([read, seen.features]),
        categories=np.concatenate([np.zeros(read.shape[1], np.int64), seen.categories]),
    )
    if _NETWORK._refusal(seen) or _NETWORK._reason_to_skip(seen.shape):
        return blended

    rule = CrossValidation()
    candidates, _ = plan_candidates(seen, loss, [rule], replace(options, families=(_NETWORK,)))
    (path,) = scored(candidates, seen, loss, [rule], options, progress)
    index = path.scores[rule.name].pick
    scores = np.array([raw, held_out_scores(path, rule, seen, index).raw])
    found = stack(scores, seen.targets, seen.classes, seen.weights)
    if not found.shares[1]:
        return blended
    network = cast(Part, path.measured.path.predictor(index))
    layer = SecondLayer(network, found.weights, found.offsets, float(found.shares[1]))
    held_out = replace(blended.held_out, raw=np.tensordot(found.weights, scores, 1) + found.offsets)
    estimate = estimated(held_out, loss)
    return replace(blended, held_out=held_out, estimate=estimate, second_layer=layer)
