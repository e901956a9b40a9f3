"""All that selection may read."""

from dataclasses import dataclass

from riskpath._core.arrays import Array
from riskpath._core.dataset import Dataset
from riskpath._core.metric import Answers, Metric
from riskpath._core.notes import Doubt, Note
from riskpath._model.encoding.encoder import Encoder
from riskpath._model.encoding.fingerprints import Fingerprints
from riskpath._model.encoding.target import Target


@dataclass(frozen=True, eq=False)
class Problem:
    data: Dataset
    encoder: Encoder
    target: Target
    loss: Metric
    given_targets: Array
    """`data`'s targets as they were before any wild ones were limited."""
    fingerprints: Fingerprints
    doubts: list[Doubt]
    """Signs that the rows are not independent draws."""
    notes: list[Note]
    """What the checks found."""
    without_target: int
    """How many training rows were left out because they have no target."""

    @property
    def known(self) -> Answers:
        """All that a baseline may learn from."""
        data = self.data
        exposures = None if data.exposure is None else data.features[:, data.exposure]
        return Answers(data.targets, weights=data.weights, exposures=exposures)
