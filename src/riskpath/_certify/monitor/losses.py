"""The losses that a monitor is fed: a user's own, or those that a model's certificate is about."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from riskpath._certify.monitor.state import Fed, Rows, Source, State, feed
from riskpath._checks.values import unlearnt_class_notes
from riskpath._core.arrays import Array
from riskpath._core.errors import RiskPathError
from riskpath._core.metric import Metric
from riskpath._core.notes import Note
from riskpath._core.table import Label
from riskpath._core.text import listed, quoted
from riskpath._metrics.catalogue import metric_named
from riskpath._model.encoding.fingerprints import UNCHECKED, Fingerprints, row_hashes
from riskpath._model.encoding.target import Target
from riskpath._model.encoding.task import MOST_CLASSES, missing_target_notes
from riskpath._model.file.saving import model_hash
from riskpath._model.trained import Trained
from riskpath._table.cell_table import Cells, CellTable
from riskpath._table.log import Log

_INSTEAD = "In Python, rp.Monitor(limit=...) takes a limit and losses of your own."
_SORTED_BY_CHANCE = 1e-6


def given_losses(losses: Any) -> Rows:
    try:
        values = np.asarray(losses)
        if values.dtype.kind not in "biufO":
            raise TypeError
        values = np.atleast_1d(values.astype(float))
    except (TypeError, ValueError, OverflowError):
        raise RiskPathError("Losses must be numbers, one for each row.") from None
    if values.shape[1:] not in ((), (1,)):
        raise RiskPathError(f"Losses must be one number a row, not of shape {values.shape}.")
    values = values.ravel()
    if len(unusable := np.flatnonzero(~(values >= 0))):
        raise RiskPathError(
            f"Losses must be numbers from 0 up, but row {unusable[0] + 1:,} of this batch has "
            f"{values[unusable[0]]:g}. None of the batch was counted."
        )
    return Rows(values, row_hashes(np.empty((len(values), 0)), values))


def state_for(model: Trained, confidence: Any) -> State:
    """A new monitor of the model's certified bound, if a row-by-row loss can test that."""
    if (certificate := model.certificate) is None:
        raise RiskPathError(f"This model has no certificate to take a limit from. {_INSTEAD}")
    metric = metric_named(certificate.loss)
    if obstacle := certificate._unwatchable():
        raise RiskPathError(
            f"This model cannot be monitored: {obstacle}. To test it on new rows, use "
            f"riskpath certify --model. {_INSTEAD}"
        )
    cap = _metric(model, model.target.classes).ceiling
    if certificate.upper >= cap:
        raise RiskPathError(
            f"This model's bound on its {metric.measure} is as high as that can be, so no rows "
            "could exceed it. Certify it on more rows."
        )
    source = Source(model_hash(model), certificate.loss, certificate.delta)
    return State.start(certificate.upper, cap, confidence, source)


def unwatched_notes(model: Trained) -> list[Note]:
    """Silence about a required recall must not pass for its being watched."""
    certificate = model.certificate
    assert certificate is not None
    metrics = dict.fromkeys(each.metric for each in certificate.claims)
    others = [name for name in metrics if name != certificate.loss]
    about = [listed(others)] * bool(others) + ["subgroups"] * (certificate.by is not None)
    message = (
        f"The monitor watches only the {metric_named(certificate.loss).measure}, not the "
        f"certificate's claims on {' or on '.join(about)}."
    )
    return [Note("unwatched-claims", message)] if about else []


def require_own_state(state: State, model: Trained, name: str) -> None:
    if state.source is None:
        raise RiskPathError(f"The monitor {name} has a limit of its own, and belongs to no model.")
    own = state_for(model, state.confidence)
    if (own.source, own.limit, own.cap) != (state.source, state.limit, state.cap):
        raise RiskPathError(
            f"The monitor {name} belongs to another model or certificate. Give each its own state."
        )


def observe(
    state: State, model: Trained, parts: Iterable[tuple[CellTable, Cells]], log: Log
) -> Fed:
    """Feed one batch, whose parts are rows and their true answers."""
    fed = feed(state, _scored(model, parts, log), _coincidence(model.fingerprints))
    log.notes += fed.notes if model.fingerprints else [*fed.notes, UNCHECKED]
    return fed


def _scored(model: Trained, parts: Iterable[tuple[CellTable, Cells]], log: Log) -> Iterator[Rows]:
    unlabelled, name = 0, model.target.name
    for table, truth in parts:
        if not len(table.rows):
            continue
        features, column = model.features(table, log), model.target.read(truth, log)
        labelled = np.flatnonzero(~column.missing())
        unlabelled, name = unlabelled + len(features) - len(labelled), truth.name
        if not len(labelled):
            continue
        features, column = features[labelled], column.take(labelled)
        hashes = row_hashes(features, model.target.encode(column))
        if model.fingerprints and model.fingerprints.recognises(hashes, features):
            raise RiskPathError(
                "The model was trained on some of these rows, so they would flatter it. "
                "Feed the monitor only rows that the model has never seen."
            )
        target = model.target.covering(column)
        codes = target.encode(column)
        _check_classes(name, model, target, codes, log)
        answers = model.answers(features, codes, len(target.classes))
        if _is_sorted(answers.truth):
            message = (
                f"These rows are sorted by {quoted(name)}, which can raise a false alarm. Feed "
                "rows in the order in which they arose, or shuffled."
            )
            log.note("sorted-batch", message, name)
        metric = _metric(model, target.classes)
        losses = metric.losses(metric.said_in(answers), answers.truth)
        yield Rows(np.fmin(losses, metric.ceiling), hashes)  # a failed prediction costs the most
    log.notes += missing_target_notes(name, unlabelled)


def _metric(model: Trained, classes: tuple[Label, ...]) -> Metric:
    assert model.certificate is not None
    terms = replace(model.terms(classes), cap=model.certificate.cap)
    return metric_named(model.certificate.loss).on(terms)


def _check_classes(name: str, model: Trained, target: Target, truth: Array, log: Log) -> None:
    """An alarm cannot be taken back, so what looks like the wrong column must not raise one."""
    known = model.target.classes
    if not (new := target.classes[len(known) :]):
        return
    if len(new) > MOST_CLASSES or (len(new) > 1 and len(truth) >= 10 and truth.min() >= len(known)):
        raise RiskPathError(
            f"The target {quoted(name)} holds {listed(new, most=3)}, but the model's classes are "
            f"{listed(known, most=3)}. Check the column, and write the classes in the same way."
        )
    for note in unlearnt_class_notes(name, new):
        log.note(note.code, note.message, note.column)


def _is_sorted(truth: Array) -> bool:
    """Whether the rows come value by value, or class by class, beyond any luck."""
    counts, steps = np.unique(truth, return_counts=True)[1], np.diff(truth)
    if truth.dtype.kind == "f":
        is_in_order, ways = (steps >= 0).all() or (steps <= 0).all(), math.log(2)
    else:
        is_in_order, ways = np.count_nonzero(steps) < len(counts), math.lgamma(len(counts) + 1)
    if not is_in_order:
        return False
    orders = math.lgamma(len(truth) + 1) - sum(map(math.lgamma, (counts + 1).tolist()))
    return ways - orders < math.log(_SORTED_BY_CHANCE)


def _coincidence(fingerprints: Fingerprints | None) -> float:
    """A generous estimate of the chance that two rows are equal, from the training rows."""
    if fingerprints is None:
        return 1.0
    counts = fingerprints.counts.astype(float)
    equal_pairs, rows = float(counts @ (counts - 1)) / 2, float(counts.sum())
    return min(1.0, (equal_pairs + 3 * math.sqrt(equal_pairs) + 3) / (rows * rows / 2))
