"""Training a layer of rectified units by L-BFGS, each width starting from the last."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from riskpath._core.arrays import Floats
from riskpath._core.dataset import Dataset
from riskpath._core.weights import weighted

# Training ends when ten steps together lower the objective by less than this share.
_PLATEAU, _PATIENCE = 1e-3, 10
_MOST_STEPS = 1000


@dataclass(frozen=True, eq=False)
class Weights:
    """In each matrix, the last column holds the biases."""

    hidden: Floats
    output: Floats
    converged: bool = True

    def widened(self, units: int, rng: np.random.Generator) -> "Weights":
        """New units point anywhere and say little, so the function barely changes."""
        extra, inputs = units - len(self.hidden), self.hidden.shape[1]
        hidden = np.vstack([self.hidden, rng.normal(size=(extra, inputs)) / np.sqrt(inputs)])
        fresh = 0.1 * rng.normal(size=(len(self.output), extra)) / np.sqrt(extra)
        return Weights(hidden, np.hstack([self.output[:, :-1], fresh, self.output[:, -1:]]))


class PenalisedLoss:
    """The objective's mean loss plus ½·penalty·‖weights‖²; biases are free."""

    def __init__(self, design: Floats, data: Dataset, targets: Floats, penalty: float) -> None:
        """`targets` is encoded, as (outputs, rows)."""
        self.design = np.vstack([design.T, np.ones(data.rows)])
        self.targets, self.objective, self.penalty = targets, data.objective, penalty
        self.row_weights = data.weights

    def minimise(self, start: Weights) -> Weights:
        history: list[float] = []

        def watch(intermediate_result: optimize.OptimizeResult) -> None:
            history.append(value := intermediate_result.fun)
            if len(history) > _PATIENCE and history[-_PATIENCE - 1] - value < _PLATEAU * value:
                raise StopIteration

        result = optimize.minimize(
            self.evaluate,
            np.concatenate([start.hidden.ravel(), start.output.ravel()]),
            args=(len(start.hidden),),
            jac=True,
            method="L-BFGS-B",
            callback=watch,
            options={"maxiter": _MOST_STEPS},
        )
        return Weights(*self._unpack(result.x, len(start.hidden)), result.nit < _MOST_STEPS)

    def evaluate(self, flat: Floats, units: int) -> tuple[float, Floats]:
        hidden, output = self._unpack(flat, units)
        active = np.maximum(hidden @ self.design, 0)
        raw = output[:, :-1] @ active + output[:, -1:]
        loss, expected = self.objective.evaluate(raw, self.targets, self.row_weights)
        slopes = self.objective.gradient(expected, self.targets)
        slopes = weighted(slopes, self.row_weights) / slopes.shape[1]
        backwards = output[:, :-1].T @ slopes
        backwards *= active > 0
        gradients = backwards @ self.design.T, np.c_[slopes @ active.T, slopes.sum(axis=1)]
        for gradient, weights in zip(gradients, (hidden, output), strict=True):
            gradient[:, :-1] += self.penalty * weights[:, :-1]
            loss += self.penalty * float(np.square(weights[:, :-1]).sum()) / 2
        return loss, np.concatenate([gradient.ravel() for gradient in gradients])

    def _unpack(self, flat: Floats, units: int) -> tuple[Floats, Floats]:
        hidden, output = np.split(flat, [units * len(self.design)])
        return hidden.reshape(units, -1), output.reshape(-1, units + 1)
