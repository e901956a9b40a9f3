"""A model for those who may not ship their data. docs/model-file.md says what remains in it."""

from dataclasses import replace
from typing import cast

from riskpath._core.errors import RiskPathError
from riskpath._model.parts import Part
from riskpath._model.trained import Trained

# Notes quote cells, and diagnostics hold single rows' values.
_TELLING = ("notes", "diagnostics")


def without_rows(model: Trained) -> Trained:
    """Nothing is taken that decides a prediction, so the certificate still holds."""
    if any(part.holds_training_rows for part in cast(Part, model.predictor).walk()):
        raise RiskPathError("The chosen model contains training rows. Name other families.")
    selection = {key: value for key, value in model.selection.items() if key not in _TELLING}
    return replace(model, fingerprints=None, profile=None, selection=selection)
