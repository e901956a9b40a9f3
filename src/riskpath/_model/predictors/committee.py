"""A majority vote of perceptrons whose weights and inputs are ±1."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Array, Floats
from riskpath._core.links import Link
from riskpath._model.expression import Expression, beside
from riskpath._model.parts import Part, require, require_array


def input_signs(features: Floats, reference: Floats) -> Array:
    """1 where a column has its reference value, else −1; then a constant, if that makes it odd."""
    signs = np.ones((len(features), len(reference) | 1), np.float32)
    signs[:, : len(reference)][features[:, : len(reference)] != reference] = -1
    return signs


@dataclass(frozen=True, eq=False)
class CommitteePredictor(Part):
    kind = "committee"

    reference: Floats
    """For each column, the value that counts as +1."""
    weights: Array
    """(members, inputs), int8."""

    @property
    def link(self) -> Link:
        return "shares"

    def raw(self, features: Floats) -> Floats:
        """The share of members that vote for each class."""
        fields = input_signs(features, self.reference) @ self.weights.T.astype(np.float32)
        share = (fields > 0).mean(axis=1)
        return np.column_stack([1 - share, share])

    def exported(self, features: Expression) -> Expression:
        signs = features.take(np.arange(columns := len(self.reference))).equals(self.reference)
        weights = self.weights.T.astype(np.float64)
        fields = (signs.cast() * 2 - 1).linear(weights[:columns], weights[columns:].sum(axis=0))
        share = (fields > 0).cast().sum() / len(self.weights)
        return beside([share * -1 + 1, share])

    def check(self, columns: int, classes: int) -> None:
        require(classes == 2, "a committee needs two classes")
        require_array("reference", self.reference, np.float64, columns)
        require_array("weights", self.weights, np.int8, None, columns | 1)
        require(len(self.weights) % 2, "the number of members is even")
        require((np.abs(self.weights) == 1).all(), "a weight is not ±1")
