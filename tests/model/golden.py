"""Model files as a release wrote them, with the predictions that they must keep giving.

`python -m tests.model.golden` writes those that are missing. Never rewrite a released one.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np

import riskpath as rp
from riskpath._model.file.archive import FORMAT_VERSION
from tests.samples import dated_frame, mixed_frame, reviews, slope_and_step

FOLDER = Path(__file__).parent / "golden"
CASES = {
    "tree": ("binary", rp.families.Tree(levels=[6])),
    "additive": ("multiclass", rp.families.Additive(levels=[4])),
    "neighbors": ("multiclass", rp.families.Neighbors(levels=[5])),
    "ridge": ("regression", rp.families.Linear(levels=[0.01])),
    "logistic": ("multiclass", rp.families.Linear(levels=[0.01])),
    "boosting": ("binary", rp.families.Boosting(symmetric=False, levels=[8])),
    "forest": ("regression", rp.families.Forest(trees=3, levels=[10])),
    "svm": ("binary", rp.families.SVM(kernel="polynomial", levels=[1])),
    "duels": ("multiclass", rp.families.SVM(gamma=0.2, levels=[3])),
    "polynomial": ("regression", rp.families.Polynomial(levels=[2])),
    "network": ("multiclass", rp.families.Network(levels=[3])),
    "symmetric-boosting": (
        "multiclass",
        rp.families.Boosting(symmetric=True, levels=[2]),
    ),
    "extra-trees": ("regression", rp.families.ExtraTrees(trees=2, folds=2, levels=[10])),
    "mlp": ("binary", rp.families.MLP(units=4, folds=2, levels=[20])),
    "metric": ("binary", rp.families.KernelRidge(levels=[0.01])),
    "synthetic": ("regression", rp.families.KernelRidge(synthetic=True, centres=20, levels=[0.01])),
}
REQUIREMENTS = {
    "threshold": ("binary", "recall>=0.7"),
    "abstention": ("multiclass", "answered-error<=0.2"),
    "sets": ("multiclass", "coverage>=0.9"),
    "intervals": ("regression", "coverage>=0.8"),
}
ROWS = dict.fromkeys(["blend", "shares", *REQUIREMENTS], 300) | {"subgroups": 1000, "stacked": 3000}


def ranges(model, rows):
    """Its intervals or sets, if it has any."""
    if (setting := model._trained.setting) is None or setting.use not in ("set", "interval"):
        return None
    return np.array(model.predict_set(rows) if model.classes else model.predict_interval(rows))


def selections():
    for name, (task, family) in CASES.items():
        yield name, partial(mixed_frame, task), {"families": [family]}
    members, unlabelled = ["tree", "linear"], slope_and_step(50, seed=2)[0]
    blended = {"families": members, "blend": True, "unlabelled": unlabelled}
    yield "blend", slope_and_step, blended
    yield "shares", partial(mixed_frame, "binary"), {"families": members, "blend": True}
    yield "stacked", slope_and_step, {"families": members, "blend": True, "effort": "thorough"}
    yield "all-rows", partial(mixed_frame, "binary"), {"certify": "all-rows"}
    yield "costs", partial(mixed_frame, "binary"), {"families": "linear", "costs": {"yes": 3}}
    weighted = {"families": [rp.families.Neighbors(levels=[5])], "weights": 1 + np.arange(100) % 3}
    yield "weights", partial(mixed_frame, "binary"), weighted
    yield "logarithm", partial(mixed_frame, "regression"), {"families": "linear", "loss": "log"}
    for name, (task, require) in REQUIREMENTS.items():
        yield name, partial(mixed_frame, task), {"families": "linear", "require": require}
    tracked = {"families": "linear", "require": "coverage>=0.8", "time": np.arange(100)}
    yield "tracking", partial(mixed_frame, "regression"), tracked
    in_each = {"require": "recall>=0.6 in each subgroup", "by": "colour", "checks": "auc>=0.7"}
    yield "subgroups", partial(mixed_frame, "binary"), {"families": "linear", **in_each}
    yield "exposure", _claims, {"families": "linear", "exposure": "years"}
    yield "many-classes", _many_classes, {"families": [rp.families.Forest(trees=2, levels=[5])]}
    yield "committee", _signs, {"families": [rp.families.Committee(levels=[3], flips=10_000)]}
    yield "text", partial(reviews, "multiclass"), {"families": [rp.families.Text(levels=[0.001])]}
    yield "dates", _dates_as_text, {"families": [rp.families.Linear(levels=[0.1])]}


def _signs(rows, seed=0):
    frame, values = slope_and_step(rows, seed)
    return 1 * (frame > 0), np.where(values > 1, "high", "low")


def _claims(rows, seed=0):
    frame, values = slope_and_step(rows, seed)
    years = 0.5 + np.arange(rows) % 4
    return frame.assign(years=years), np.rint(years * np.exp(values / 4))


def _many_classes(rows, seed=0):
    frame, _ = slope_and_step(rows, seed)
    return frame, [f"c{rank * 15 // rows}" for rank in frame.iloc[:, 0].rank().astype(int) - 1]


def _dates_as_text(rows, seed=0):
    frame, y = dated_frame(rows, seed=seed)
    return frame.astype({"day": str}), y


def write_missing():
    for name, sample, options in selections():
        path = FOLDER / f"format-{FORMAT_VERSION}" / f"{name}.riskpath"
        if path.exists():
            continue
        model = rp.select(*sample(ROWS.get(name, 100)), **options).model
        if model._trained.tracking:  # as a monitor hands it out, and so recentred
            (watch := rp.Monitor.of(model)).observe(*sample(50, seed=2))
            model = watch.model
        path.parent.mkdir(exist_ok=True)
        model.save(path)
        rows = sample(12, seed=1)[0].round(3)
        expected = {
            "rows": json.loads(rows.to_json(orient="records")),
            "predictions": model.predict(rows).tolist(),
            "probabilities": model.predict_proba(rows).tolist() if model.classes else None,
            "certificate": model.certificate and model.certificate.to_dict(),
        }
        if (found := ranges(model, rows)) is not None:
            expected["ranges"] = found.tolist()
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    write_missing()
