"""Rules that add a heuristic price for complexity to the training loss."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from riskpath._core.arrays import Bools, Floats
from riskpath._core.dataset import Dataset
from riskpath._core.errors import require_positive
from riskpath._core.metric import Metric
from riskpath._core.rule import Evidence, Probe, Rule, Scores, first_least
from riskpath.bounds._vc import kearns_estimate, vapnik_factor


@dataclass(frozen=True, kw_only=True)
class VC(Rule):
    """Kearns's eq. 1 with the constant `c0`; for regression, Vapnik's factor. An estimate."""

    name = "vc"

    c0: float = 1.0

    def __post_init__(self) -> None:
        require_positive("c0", self.c0)

    def _obstacle(self, offers: set[str], data: Dataset, loss: Metric) -> str | None:
        return None if "dimension" in offers else "it has no VC dimension, even a heuristic one"

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        dimension, train = evidence.capacity.dimension, evidence.train
        assert dimension is not None
        if evidence.data.classes:
            values = kearns_estimate(train.mean, evidence.data.rows, dimension, self.c0)
        else:
            # The factor is for squared error, and shown values are in the target's units.
            stretch = np.sqrt(vapnik_factor(evidence.data.rows, dimension))
            usable = _short_of_interpolation(evidence, dimension) & (stretch < np.inf)
            values = np.full(len(stretch), np.inf)
            np.multiply(evidence.loss.shown(train.mean), stretch, values, where=usable)
        return Scores(values, "estimate", first_least(values))


@dataclass(frozen=True, kw_only=True)
class MDL(Rule):
    """Minimum description length: the bits for the model, plus those for its mistakes."""

    name = "mdl"
    _compares_paths = False

    def _obstacle(self, offers: set[str], data: Dataset, loss: Metric) -> str | None:
        return None if "description" in offers else "it has no description length"

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        description, dimension = evidence.capacity.description, evidence.capacity.dimension
        assert description is not None
        mistakes = _label_bits(evidence) if evidence.data.classes else _residual_bits(evidence)
        values = description + mistakes
        if dimension is not None:
            values = np.where(_short_of_interpolation(evidence, dimension), values, np.inf)
        return Scores(values, "bits", first_least(values))


def _short_of_interpolation(evidence: Evidence, dimension: Floats) -> Bools:
    """Beyond this, residuals can vanish, and no factor or code length would outweigh that."""
    return dimension <= evidence.data.rows / 2


def _label_bits(evidence: Evidence) -> Floats:
    """Which rows are wrong, and which other class each has."""
    classes = evidence.data.classes
    rate = np.minimum(evidence.train.mean, 1 - 1 / classes)
    nats = special.entr(rate) + special.entr(1 - rate) + rate * math.log(classes - 1)
    return evidence.data.rows * nats / math.log(2)


def _residual_bits(evidence: Evidence) -> Floats:
    """A Gaussian or Laplace code, at a precision of a billionth of the target's spread."""
    precision = max(1e-9 * float(evidence.data.targets.std()), 1e-300)
    return evidence.data.rows * np.log2(1 + evidence.loss.shown(evidence.train.mean) / precision)
