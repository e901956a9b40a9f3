"""The contract between rules and the engine: what a rule asks for, gets and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset
from riskpath._core.metric import Metric
from riskpath._core.tally import Tally

ScoreKind: TypeAlias = Literal["bound", "estimate", "bits", "oracle"]


class RandomLabels(NamedTuple):
    """Targets to fit in place of the true ones. The tally is of how much larger each row's `loss`
    is on their opposites."""

    labels: Array
    opposites: Array
    loss: Metric


@dataclass(frozen=True, eq=False)
class Probe:
    """A measurement that a rule asks for. Probes with the same key are the same probe."""

    key: str
    train: Ints | None = None
    """The rows to refit on; None if the fit on all the rows answers it."""
    test: Ints | None = None
    random_labels: RandomLabels | None = None


# Out-of-fold predictions that come with the fit: a closed form, or the folds of an `Averaging`.
WITHOUT_REFIT = Probe("without refit")
# An approximation to leave-one-out, from the fit's curvature.
CAVITIES = Probe("cavities")


@dataclass(frozen=True)
class Evidence:
    """What was measured on one path."""

    data: Dataset
    loss: Metric
    levels: Array
    train: Tally
    capacity: Capacity
    probed: Mapping[str, Tally]
    delta: float
    """This path's share of the chance that some bound fails."""


@dataclass(frozen=True)
class Scores:
    """A rule's score for each level, lower being better, and the level that it picks."""

    values: Floats
    kind: ScoreKind
    pick: int
    standard_errors: Floats | None = None


@dataclass(frozen=True)
class TrainingBound:
    """A rule's bound on the level that it picked, from the training rows alone."""

    upper: float
    method: str
    errors: float | None
    """On the training rows, if the bound counted them."""
    at_cap: Callable[[float], float] | None = None
    """A regression's bound holds at every cap at once."""


def first_least(values: Floats) -> int:
    """The simplest level among those whose scores tie with the least, up to rounding."""
    usable = np.where(np.isnan(values), np.inf, values)
    least = usable.min()
    return int(np.argmax(usable <= least + 1e-12 * abs(least)))


@dataclass(frozen=True, kw_only=True)
class Rule(ABC):
    """Settings for a way to choose a level. The hooks are private: they may change."""

    name: ClassVar[str]
    _compares_paths: ClassVar[bool] = True
    """False if its scores are not in the loss's units, so that cross-validation must compare."""
    _holds_out: ClassVar[bool] = False
    """Whether it scores by refits alone, and so serves any family, loss and weights."""
    _cross_validates: ClassVar[bool] = False
    _blends: ClassVar[bool] = False
    """Whether its picks may be blended."""
    _is_bound: ClassVar[bool] = False
    """Whether its scores are proved, and so can be a certificate."""
    _wants_proofs: ClassVar[bool] = False
    """Whether families should take the form about which the most can be proved."""

    @abstractmethod
    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores: ...

    def _obstacle(self, offers: set[str], data: Dataset, loss: Metric) -> str | None:
        """Why the rule cannot serve a family that offers these capacities."""
        return None

    def _is_costly(self, offers: set[str]) -> bool:
        """Whether it should score such a family only when asked, and not beside another rule."""
        return False

    def _estimators(self) -> list["Rule"]:
        """Rules to run beside it, the first giving the estimate; none for the default ones."""
        return []

    def _probes(self, offers: set[str], data: Dataset, seed: int) -> list[Probe]:
        return []
