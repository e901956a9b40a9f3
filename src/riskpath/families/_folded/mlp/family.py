"""A multilayer perceptron for tables, by epochs of training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from riskpath._core.arrays import Array, Floats
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.errors import RiskPathError, require_positive, require_whole
from riskpath._core.family import Fit, Learner
from riskpath.families._folded.family import AveragedFamily
from riskpath.families._folded.mlp.learner import Trainer
from riskpath.families._levels import given_or, store_levels, whole_levels

# For classes only: its noise shows in a value that could be predicted closely.
_DROPOUT = 0.2
_CLASS_DECAY, _VALUE_DECAY, _USUAL_STEPS = 0.8, 0.4, 10
_MOST_DECAY = 10


@dataclass(frozen=True, kw_only=True)
class MLP(AveragedFamily):
    """Two hidden layers of `units` rectified units. A level is the epochs of training.

    Numbers are scaled by their quartiles, softly clipped, and read beside learned waves of them.
    The model is the mean of `folds` × `repeats` networks, which stop together as boosted trees do.
    `decay` is the weight decay; None lowers it as the rows grow. `steps` is roughly the most
    gradient steps that a network takes, unless `levels` are given; None follows the units and rows.
    Either way, the path ends between 8 and 150 epochs.
    """

    name = "mlp"
    _level_name = "epochs"

    units: int = 64
    decay: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        store_levels(self, whole=True, most=100_000)
        require_whole("units", self.units, least=1, most=2048)
        if self.steps is not None:
            require_whole("steps", self.steps, least=1, most=10**9)
        if self.decay is not None and require_positive("decay", self.decay) > _MOST_DECAY:
            raise RiskPathError(f"decay must be at most {_MOST_DECAY}, not {self.decay!r}.")

    def _plan(self, shape: Shape) -> Array:
        """Wider networks are asked for where there is time, so they may also train for longer."""
        usual = 600 * max(1, self.units / 64) * max(1, shape.rows / 10_000) ** 0.5
        epochs = round((self.steps or usual) / _steps_an_epoch(shape))
        epochs = min(150, max(8, epochs))
        return given_or(self, whole_levels(epochs, growth=1.5)[1:])

    def _patience(self, shape: Shape) -> Callable[[int], float]:
        return lambda best: 1.3 * best + 30 / _steps_an_epoch(shape)

    def _shown(self, shape: Shape) -> dict[str, Any]:
        usual = _CLASS_DECAY if shape.classes else _VALUE_DECAY
        usual *= min(1, _USUAL_STEPS / _steps_an_epoch(shape)) ** 0.5
        return {"units": self.units, "decay": self.decay or float(f"{usual:.2g}")}

    def _learner(self, fit: Fit, train: Dataset, held_out: Floats) -> Learner:
        shape = fit.data.shape
        decay, batch = self._shown(shape)["decay"], _batch(shape)
        return Trainer(
            train,
            held_out,
            fit.rng,
            units=self.units,
            batch=batch,
            decay=decay,
            dropout=_DROPOUT if shape.classes else 0,
        )


def _batch(shape: Shape) -> int:
    return 128 if shape.rows < 1000 else 256 if shape.rows < 8000 else 512


def _steps_an_epoch(shape: Shape) -> float:
    return max(1, 0.8 * shape.rows / _batch(shape))
