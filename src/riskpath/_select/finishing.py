"""From a chosen predictor to the model that is delivered. Nothing here reads a sealed row."""

from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset
from riskpath._core.family import Predictor
from riskpath._core.text import round_up
from riskpath._core.weights import quantile
from riskpath._model.adjusting import Calibrated, Outputs
from riskpath._model.calibration import Calibration
from riskpath._model.problem import Problem
from riskpath._model.profile import Profile
from riskpath._model.trained import Trained
from riskpath._model.weighing import CalibratedWeighing

_CAP_QUANTILE = 0.99


@dataclass(frozen=True)
class Choice:
    """What a search hands over."""

    predictor: Predictor
    estimate: float
    """Of its loss, as shown to the user."""
    held_out: tuple[Ints, Floats] | None
    """Training rows, and their raw scores under the predictor's link from fits without them.
    A row may occur more than once. None if the rule held nothing out."""

    def outputs(self, data: Dataset) -> Outputs:
        assert self.held_out is not None
        rows, raw = self.held_out
        return Outputs(raw, self.predictor.link, data.targets[rows], data.weights_of(rows))


def finished_model(problem: Problem, choice: Choice) -> Trained:
    data, predictor = problem.data, choice.predictor
    profile = Profile.of(data, problem.encoder.columns)
    model = Trained(
        problem.encoder,
        problem.target,
        predictor,
        problem.fingerprints,
        profile=profile,
        positive=problem.loss.terms.positive,
    )
    if not data.classes:
        return replace(model, cap=_cap(problem, choice))
    if choice.held_out is None:
        return model
    held, loss = choice.outputs(data), problem.loss
    if loss.is_plain:
        calibration = Calibration.fit(held.targets, held.raw, held.link, held.weights)
        return replace(model, calibration=calibration)
    fitted = Calibrated.fit(loss, held)
    weighing = CalibratedWeighing.of(loss, fitted.prices)
    return replace(model, calibration=fitted.calibration, weighing=weighing)


def _cap(problem: Problem, choice: Choice) -> float:
    """A round number that about 99% of the held-out absolute errors stay below."""
    targets, weights = problem.data.targets, None
    if choice.held_out is not None:
        rows, raw = choice.held_out
        misses, weights = np.abs(raw[:, 0] - targets[rows]), problem.data.weights_of(rows)
    else:  # the training errors are stretched to the rule's estimate
        misses = np.abs(choice.predictor.raw(problem.data.features)[:, 0] - targets)
        training = max(float(np.sqrt(np.mean(misses**2))), 1e-300)
        misses *= max(1.0, choice.estimate / training)
    spread = float(np.ptp(targets))
    cap = quantile(misses, _CAP_QUANTILE, weights)
    # A cap of nothing would certify nothing, however the model fared on its rare misses.
    return round_up(cap if cap > 1e-9 * spread else spread)
