"""Gathering all that the HTML report shows into one record."""

import platform
from collections import defaultdict
from dataclasses import replace
from importlib import metadata

from riskpath._core.text import listed
from riskpath._model.model import Model
from riskpath._model.terms import AdditiveModel
from riskpath._results.diagnostics import Effect
from riskpath._results.forecast import ForecastRecord
from riskpath._results.ladder import READABLE_SIZE
from riskpath._results.selection import Origin, Report, SelectionRecord

_PACKAGES = ("riskpath", "numpy", "scipy", "numba", "scikit-learn", "lightgbm", "polars")
_COLUMNS_NAMED = 12
_KINDS = {"number": "Numbers", "category": "Categories", "date": "Dates", "text": "Text"}


def gathered_report(
    record: SelectionRecord,
    model: Model,
    forecast: ForecastRecord | None,
    origin: Origin,
    effects: tuple[Effect, ...],
    has_refit: bool,
) -> Report:
    is_small_tree = model._trained.is_tree and record.best_single.params["leaves"] <= READABLE_SIZE
    additive = AdditiveModel.within(model._trained)
    return Report(
        selection=record,
        certificate=model.certificate,
        has_refit=has_refit,
        forecast=forecast,
        origin=replace(origin, reading=(*origin.reading, *_columns(model))),
        versions=package_versions(),
        effects=effects,
        tree_rules=model.rules() if is_small_tree else None,
        terms=additive.named() if additive else None,
    )


def _columns(model: Model) -> list[tuple[str, str]]:
    names = defaultdict(list)
    for feature in model._trained.encoder.columns:
        names[_KINDS[feature.kind]].append(feature.name)
    used = set(model.columns)
    names["Not used"] = [name for name in model._trained.encoder.offered if name not in used]
    return [(kind, listed(each, most=_COLUMNS_NAMED)) for kind, each in names.items() if each]


def package_versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return versions | {"Python": platform.python_version()}
