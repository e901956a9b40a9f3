"""How a predictor's raw outputs, on the last axis, become values, classes and probabilities."""

from typing import Literal, TypeAlias

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.weights import weighted

# identity: one value. log: its logarithm. logistic: one log-odds. softmax and shares: one score
# for each class.
Link: TypeAlias = Literal["identity", "log", "logistic", "softmax", "shares"]

# Within this, the square of a loss is still finite.
_LARGEST_LOG = 300.0


def share_link(classes: int) -> Link:
    """The link of a model that averages targets."""
    return "shares" if classes else "identity"


def output_count(link: Link, classes: int) -> int:
    return 1 if link in ("identity", "log", "logistic") else classes


def decide(raw: Floats, link: Link) -> Array:
    """Values or class codes; a tie goes to the first class."""
    if link == "identity":
        return raw[..., 0]
    if link == "log":
        return np.exp(raw[..., 0].clip(-_LARGEST_LOG, _LARGEST_LOG))
    if link == "logistic":
        return (raw[..., 0] > 0).astype(np.int64)
    if raw.shape[-1] == 2:  # far quicker than an argmax over so short an axis
        return (raw[..., 1] > raw[..., 0]).astype(np.int64)
    return raw.argmax(axis=-1)


def decide_by_cost(raw: Floats, link: Link, matrix: Floats) -> Array:
    """The class codes with the least expected cost, `matrix` being (true, predicted)."""
    return cheapest(probabilities(raw, link), matrix)


def cheapest(probs: Floats, matrix: Floats) -> Array:
    return decide(-(probs @ matrix), "softmax")


def to_logs(values: Floats, shift: int) -> Floats:
    """ln(value + shift), for a shift of 0 or 1."""
    return np.log1p(values) if shift else np.log(values)


def from_logs(logs: Floats, shift: int) -> Floats:
    return np.maximum(np.expm1(logs), 0) if shift else np.exp(logs)


def probabilities(raw: Floats, link: Link) -> Floats:
    if link == "logistic":
        raw = np.concatenate([np.zeros_like(raw), raw], axis=-1)
    if link == "shares":
        weights = np.maximum(raw, 0)
        weights[_across(np.add, weights)[..., 0] == 0] = 1
    else:
        weights = np.exp(raw - _across(np.maximum, raw))
    return weights / _across(np.add, weights)


def _across(operation: np.ufunc, scores: Floats) -> Floats:
    """Reduces the last axis to one entry, which NumPy is slow to do if there are just two."""
    if scores.shape[-1] == 2:
        return operation(scores[..., 0], scores[..., 1])[..., None]
    return operation.reduce(scores, axis=-1, keepdims=True)


def brier_sums(raw: Floats, link: Link, targets: Ints, weights: Floats | None = None) -> Floats:
    """For each level, the squared error of the class probabilities, summed over the rows."""
    if link == "logistic":
        misses = np.tanh(raw[..., 0] / 2) + (1 - 2 * targets)
        return np.vecdot(weighted(misses, weights), misses) / 2
    # With the classes first, NumPy's loops run along the rows.
    scores = np.ascontiguousarray(np.moveaxis(raw, -1, 0))
    if link == "shares":
        probs = scores.clip(0, 1)
    else:
        probs = np.exp(np.maximum(scores - scores.max(axis=0), -50))
        probs /= probs.sum(axis=0)
    probs -= (targets == np.arange(len(scores))[:, None])[:, None]
    return np.vecdot(weighted(probs, weights), probs).sum(axis=0)
