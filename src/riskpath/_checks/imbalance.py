"""One class so common that the error rate says little about the others."""

import numpy as np

from riskpath._core.dataset import Dataset
from riskpath._core.metric import Metric
from riskpath._core.notes import Note
from riskpath._core.text import percent, quoted

_LOPSIDED = 0.8


def imbalance_notes(data: Dataset, loss: Metric, target: str) -> list[Note]:
    """From the classes' shares alone, so that it can be said before anything is fitted."""
    if loss.power != 0:
        return []
    counts = np.bincount(data.targets, data.weights)
    if (share := counts.max() / counts.sum()) < _LOPSIDED:
        return []
    common = quoted(loss.terms.classes[int(counts.argmax())])
    message = (
        f"{percent(share)} of the training rows are {common}, so a model can have a low error rate "
        f"and miss most of the others. {_suitable_losses(data, loss)}"
    )
    return [Note("imbalanced", message, target)]


def _suitable_losses(data: Dataset, loss: Metric) -> str:
    rarest = loss.terms.classes[int(np.bincount(data.targets, data.weights).argmin())]
    prices = f"If you know what a miss costs, say so, as in --cost {quoted(f'{rarest}=10')}."
    if data.classes > 2:
        return f"To make every class count equally, use --loss balanced-error (loss=). {prices}"
    return (
        f"To rank rows by their chance of {quoted(rarest)}, use --loss auc (loss=), and to find a "
        f"stated share of them, add --require 'recall>=0.8' (require=). {prices}"
    )
