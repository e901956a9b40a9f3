"""A model from its file, checked. docs/model-file.md describes the format."""

import zipfile
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from riskpath._core.arrays import Array
from riskpath._core.calendar import PERIODS
from riskpath._core.errors import RiskPathError
from riskpath._core.files import opened
from riskpath._core.path import Predictor
from riskpath._core.table import Kind
from riskpath._core.text import printable
from riskpath._model.calibration import Calibration, CostMatrix, StatedCost
from riskpath._model.encoding.encoder import Encoder, Feature
from riskpath._model.encoding.fingerprints import Fingerprints
from riskpath._model.encoding.packed_text import MOST_WIDTH
from riskpath._model.encoding.target import Target
from riskpath._model.file import archive
from riskpath._model.file.migrations import former_hash, upgraded
from riskpath._model.file.records import restore_certificate, restore_reading, tupled
from riskpath._model.file.saving import content_hash, model_hash
from riskpath._model.operating_point import OperatingPoint, SubgroupSetting
from riskpath._model.parts import InconsistentError, Part, require, require_part, require_predictor
from riskpath._model.predictors import (
    additive,
    committee,
    composite,
    derived,
    kernel,
    linear,
    mlp,
    neighbors,
    standardizer,
    text,
    trees,
)
from riskpath._model.profile import InputProfile
from riskpath._model.spread import Spread
from riskpath._model.tracking import USES, Recentred, Tracking
from riskpath._model.trained import Trained

_SomePart = TypeVar("_SomePart", bound=Part)
_MODULES = (
    additive,
    committee,
    composite,
    derived,
    kernel,
    linear,
    mlp,
    neighbors,
    standardizer,
    text,
    trees,
)
_OTHER_PARTS = (
    Fingerprints,
    InputProfile,
    Calibration,
    CostMatrix,
    StatedCost,
    Spread,
    OperatingPoint,
    SubgroupSetting,
    Tracking,
    Recentred,
)
_PARTS: dict[str, type[Part]] = {
    each.kind: each
    for each in chain(_OTHER_PARTS, *(vars(module).values() for module in _MODULES))
    if isinstance(each, type)
    and issubclass(each, Part)
    and hasattr(each, "kind")
    and not each.foreign
}


def read_model(path: Path) -> Trained:
    with opened(path, dash_is_piped=False) as file:
        try:
            return _restore(*archive.unpack(file))
        except RiskPathError as error:
            reason = str(error)
        except InconsistentError as error:
            reason = f"it is inconsistent ({error})"
        except zipfile.BadZipFile:
            reason = "it is truncated, damaged or not a riskpath model file"
        except Exception as error:  # zip, JSON and array readers each fail in many ways
            reason = f"it is damaged ({type(error).__name__}: {printable(error)[:80]})"
    raise RiskPathError(f"Cannot open the model '{printable(path)}': {reason}.")


def _restore(record: dict[str, Any], arrays: dict[str, Array]) -> Trained:
    former, record = former_hash(record, arrays), upgraded(record, arrays)
    encoder = _restore_encoder(record)
    target = _restore_target(record)

    predictor = _restore_part(record["predictor"], arrays)
    shape = len(encoder.features), len(target.classes)
    require_predictor(predictor, encoder.width, len(target.classes))

    cap = record["cap"]
    require(cap is None if target.classes else 0 < cap < 1e200, "the cap does not suit the task")
    stated = record["certificate"]
    certificate = None if stated is None else restore_certificate(stated)
    model = Trained(
        encoder,
        target,
        cast(Predictor, predictor),
        _optional_part(Fingerprints, record, arrays, *shape),
        cap,
        dict(record["selection"]),
        certificate,
        calibration=_optional_part(Calibration, record, arrays, *shape),
        cost_matrix=_optional_part(CostMatrix, record, arrays, *shape),
        positive=record["positive"],
        spread=_optional_part(Spread, record, arrays, *shape),
        setting=_optional_part(OperatingPoint, record, arrays, *shape),
        profile=_optional_part(InputProfile, record, arrays, len(encoder.columns), 0),
        tracking=_optional_part(Tracking, record, arrays, *shape),
        loss_limits={name: float(each) for name, each in record.get("loss_limits", {}).items()},
        side_columns=dict(record["side_columns"]),
        other_caps=dict(record.get("other_caps", {})),
        former_hashes=dict(record["former_hashes"]),
    )
    if former is not None:
        model = replace(model, former_hashes={content_hash(model): former})
    require(set(model.side_columns) <= {"groups", "weights", "time"}, "a column has no role")
    require(all(0 < each < 1e200 for each in model.other_caps.values()), "a cap is out of range")
    require(_all_of(str, model.side_columns.values()), "a column has no name")
    require(_all_of(str, model.former_hashes.values()), "a hash is not text")
    require(
        target.classes or not (model.calibration or model.cost_matrix), "a part is out of place"
    )
    is_class = type(model.positive) is int and 0 <= model.positive < len(target.classes)
    require(model.positive is None or is_class, "the positive class is unknown")
    if model.tracking:
        uses = USES[model.tracking.metric]
        require(model.setting and model.setting.use in uses, "the requirement has no setting")
    if (costs := model.costs) is not None:
        require(costs.among(target.classes) == costs, "the costs are about other classes")
    if certificate is not None:
        require(certificate.model_hash == model_hash(model), "the certificate is another model's")
    return model


def _optional_part(
    part: type[_SomePart],
    record: dict[str, Any],
    arrays: dict[str, Array],
    columns: int,
    classes: int,
) -> _SomePart | None:
    """A part that a model may lack, kept under the name of its kind."""
    if record.get(part.kind) is None:
        return None
    restored = _restore_part(record[part.kind], arrays)
    require_part(restored, part, columns, classes)
    return cast(_SomePart, restored)


def _restore_encoder(record: dict[str, Any]) -> Encoder:
    features = tuple(Feature(**tupled(column)) for column in record["columns"])
    offered = tuple(record["offered_columns"])
    require(features and _all_of(str, offered), "the columns have no names")
    require({feature.name for feature in features} <= set(offered), "the columns differ")
    for feature in features:
        require(feature.kind in get_args(Kind), "a column has an unknown type")
        cycles = [None, *PERIODS] if feature.kind == "date" else [None]
        require(feature.cycle in cycles, "a column has an unknown cycle")
        require(_all_of(str, feature.categories), "a category is not text")
        require(isinstance(feature.categories, tuple), "the categories are not a list")
        if feature.limits is not None:
            low, high = feature.limits
            is_range = _all_of(float, feature.limits) and low < high
            require(is_range and feature.kind == "number", "a column's limits make no sense")
    readings = {name: restore_reading(each) for name, each in record["readings"].items()}
    kinds = {each.name: each.kind for each in features}
    require(
        all(kinds.get(name) == each.kind for name, each in readings.items()), "a reading is amiss"
    )
    texts = dict(record["texts"])
    coded = {each.name for each in features if each.kind in ("category", "text")}
    require(coded >= set(texts), "a text is not among the columns")
    require(
        all(type(n) is int and 2 <= n <= MOST_WIDTH for n in texts.values()), "a text has no width"
    )
    return Encoder(features, offered, bool(record["named_columns"]), readings, texts)


def _restore_target(record: dict[str, Any]) -> Target:
    reading, floor = record["target_reading"], record["floor"]
    reading = None if reading is None else restore_reading(reading)
    target = Target(record["target"], tuple(record["classes"]), reading, floor)
    require(_all_of(str, [target.name]), "the target's name is not text")
    require(_all_of(str | int | float, target.classes), "a class is not a plain value")
    require(len(target.classes) != 1, "there is a single class")
    require(floor is None or isinstance(floor, float), "the floor is not a number")
    return target


def _restore_part(record: dict[str, Any], arrays: dict[str, Array]) -> Part:
    if record["kind"] not in _PARTS:
        raise RiskPathError("it holds a kind of model from a newer riskpath. Upgrade riskpath")
    part = _PARTS[record["kind"]]
    values = {}
    for field in fields(part):
        value = record[field.name]
        if isinstance(value, dict):
            value = arrays[value["array"]] if "array" in value else _restore_part(value, arrays)
        elif isinstance(value, list):
            value = tuple(_restore_part(inner, arrays) for inner in value)
        values[field.name] = value
    return part(**values)


def _all_of(kind: Any, values: Any) -> bool:
    return all(isinstance(value, kind) for value in values)
