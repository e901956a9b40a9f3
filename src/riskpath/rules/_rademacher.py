"""Capacity measured as the knack for fitting random labels."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.errors import require_whole
from riskpath._core.metric import Metric
from riskpath._core.randomness import stream
from riskpath._core.rule import Evidence, Probe, RandomLabels, Rule, Scores, first_least
from riskpath._metrics.error import Error
from riskpath._metrics.means import Absolute


@dataclass(frozen=True, kw_only=True)
class Rademacher(Rule):
    """The training loss plus the Rademacher complexity, from refits on `draws` random labellings.

    An estimate: a trainer need not find the best fit to noise, as the bound would require.
    """

    name = "rademacher"

    draws: int = 3

    def __post_init__(self) -> None:
        require_whole("draws", self.draws, least=1, most=1000)

    def _obstacle(self, offers: set[str], data: Dataset, loss: Metric) -> str | None:
        return "the rule knows no prices for mistakes" if loss.power is None else None

    def _probes(self, offers: set[str], data: Dataset, seed: int) -> list[Probe]:
        return [
            Probe(
                f"random labels {draw}",
                np.arange(data.rows),
                None,
                _drawn(data, stream(seed, "rademacher", str(draw))),
            )
            for draw in range(self.draws)
        ]

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        gains = np.array([evidence.probed[probe.key].mean for probe in probes])
        values = evidence.loss.shown(evidence.train.mean) + np.maximum(gains.mean(axis=0), 0)
        return Scores(values, "estimate", first_least(values))


def _drawn(data: Dataset, rng: np.random.Generator) -> RandomLabels:
    """How much better the labels fitted are matched than their opposites is the complexity.

    For values the labels are the median ± a spread, and the difference of absolute errors is then
    twice the correlation with the prediction capped at that spread.
    """
    if data.classes:
        labels = rng.integers(data.classes, size=data.rows)
        opposites = (labels + rng.integers(1, data.classes, size=data.rows)) % data.classes
        return RandomLabels(labels, opposites, Error())
    median = np.median(data.targets)
    offsets = rng.choice([-1, 1], data.rows) * np.abs(data.targets - median).mean()
    return RandomLabels(median + offsets, median - offsets, Absolute())
