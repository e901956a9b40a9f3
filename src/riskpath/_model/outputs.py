"""A model's answers as named columns, which `riskpath predict` writes and an export must match."""

from riskpath._core.arrays import Array, Floats
from riskpath._model.trained import Trained


def output_columns(model: Trained, features: Floats, probabilities: bool) -> dict[str, Array]:
    raw, classes, setting = model.raw(features), model.target.classes, model.setting
    decisions = model.decisions(raw, features)
    columns = {"prediction": model.target.decode(decisions)}
    if probabilities:
        names = (f"probability_{label}" for label in classes)
        columns |= dict(zip(names, model.scores(raw).T, strict=True))
    if setting is not None and setting.use == "set":
        names = (f"in_set_{label}" for label in classes)
        columns |= dict(
            zip(names, setting.for_rows(features).sets(model.scores(raw)).T, strict=True)
        )
    if setting is not None and setting.use == "interval":
        columns["low"], columns["high"] = model.interval(features, decisions)
    return columns
