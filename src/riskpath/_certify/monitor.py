"""What a monitor watches, and what a batch of rows does to its state."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from riskpath._certify.repeats import Memory, fresh_rows, row_keys
from riskpath._checks.values import unlearnt_class_notes
from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.errors import RiskPathError, require_positive
from riskpath._core.metric import Answers, Metric
from riskpath._core.table import Label, label_key
from riskpath._core.text import counted, listed, quoted
from riskpath._metrics.catalogue import metric_named
from riskpath._metrics.shares import Share
from riskpath._model.encoding.fingerprints import UNCHECKED, Fingerprints, mixed, row_hashes
from riskpath._model.encoding.target import Target
from riskpath._model.encoding.task import MOST_CLASSES, missing_target_notes
from riskpath._model.file.saving import model_hash
from riskpath._model.trained import Trained
from riskpath._table.cell_table import Cells, CellTable
from riskpath._table.log import Log
from riskpath.bounds._watch import Watch, advance

_INSTEAD = "In Python, rp.Monitor(limit=...) takes a limit and losses of your own."


@dataclass(frozen=True)
class Watched:
    """One statistic, as a mean loss over the rows that it is about, and the test of its limit."""

    metric: str | None
    """None for a user's own losses."""
    limit: float
    cap: float
    watch: Watch
    """On the losses divided by the cap."""
    total: float = 0.0
    """The sum of the losses divided by the cap."""
    alarm_row: int | None = None

    @classmethod
    def start(cls, metric: str | None, limit: float, cap: float, delta: float) -> "Watched":
        limit, cap = require_positive("limit", limit), require_positive("cap", cap)
        share = math.nextafter(limit / cap, math.inf)
        if share >= 1:
            raise RiskPathError(
                f"The limit ({limit:g}) must be below the cap ({cap:g}), which is the most that "
                "one row counts for. Otherwise no losses could exceed it."
            )
        return cls(metric, limit, cap, Watch(share, min(delta, math.nextafter(1, 0))))

    def mean(self, since: "Watched | None" = None) -> float | None:
        rows, total = (since.watch.rows, since.total) if since else (0, 0.0)
        new = self.watch.rows - rows
        return self.cap * ((self.total - total) / new) if new else None


@dataclass(frozen=True)
class Source:
    """The certificate that the limits were taken from."""

    model_hash: str
    loss: str
    delta: float


@dataclass(frozen=True)
class State:
    """Everything that a monitor saves."""

    confidence: float
    source: Source | None
    watched: tuple[Watched, ...]
    rows: int = 0
    memory: Memory = field(default_factory=Memory)

    @property
    def alarm_row(self) -> int | None:
        return min((each.alarm_row for each in self.watched if each.alarm_row), default=None)


@dataclass(frozen=True, eq=False)
class Batch:
    """Labelled rows, reduced to what a monitor needs. The last axis of each array is the rows."""

    losses: Floats
    """(statistics, rows); NaN where a statistic is not about the row."""
    hashes: Ints
    keys: Ints
    coincidence: float = 1.0
    """An estimate of the chance that two fresh rows have the same features."""

    @classmethod
    def of_losses(cls, losses: Floats) -> "Batch":
        hashes = row_hashes(np.empty((len(losses), 0)), losses)
        keys = np.zeros((2, len(losses)), np.uint64)
        if len(np.unique(hashes)) >= max(10, 0.9 * len(losses)):
            keys[0] = hashes
        return cls(losses[None], hashes, keys)


def feed(state: State, batch: Batch, log: Log) -> tuple[State, int]:
    """The state after this batch, and the number of its rows that were fed before."""
    if not len(batch.hashes):
        return state, 0
    is_fresh, memory = fresh_rows(state.memory, batch.hashes, batch.keys, batch.coincidence)
    if repeated := int(np.count_nonzero(~is_fresh)):
        message = f"Left out {repeated:,} of {counted(len(is_fresh), 'row')} that were fed before."
        log.note("repeated-batch", message)
    losses, watched = batch.losses[:, is_fresh], list(state.watched)
    for at, own in enumerate(losses):
        watched[at] = _tested(watched[at], own, state.rows, log)
    rows = state.rows + losses.shape[1]
    return replace(state, watched=tuple(watched), rows=rows, memory=memory), repeated


def _tested(before: Watched, losses: Floats, earlier_rows: int, log: Log) -> Watched:
    rows = np.flatnonzero(~np.isnan(losses))
    shares = np.minimum(losses[rows], before.cap) / before.cap
    watch, taken = advance(before.watch, shares)
    after = replace(before, watch=watch, total=before.total + float(shares.sum()))
    if watch.has_alarm and not before.alarm_row:
        return replace(after, alarm_row=earlier_rows + int(rows[(taken or 0) - 1]) + 1)
    if taken:
        message = (
            "High losses lie close together in this batch. That raises no alarm, as sorting "
            "would do the same. If the rows are in time order, feed them in smaller batches."
        )
        log.note("sorted-batch", message)
    return after


@dataclass(frozen=True, eq=False)
class Scorer:
    """Turns a model's labelled rows into batches, and says which of its claims are watched."""

    model: Trained

    def start(self, confidence: float, log: Log) -> State:
        """A new state, whose statistics share the chance of a false alarm equally."""
        if (certificate := self.model.certificate) is None:
            raise RiskPathError(f"This model has no certificate to take a limit from. {_INSTEAD}")
        if obstacle := certificate._unwatchable():
            raise RiskPathError(
                f"This model cannot be monitored: {obstacle}. To test it on new rows, use "
                f"riskpath certify --model. {_INSTEAD}"
            )
        if not (limits := self._limits):
            raise RiskPathError(
                f"This model's bound on its {metric_named(certificate.loss).measure} is as high "
                "as that can be, so no rows could exceed it. Certify it on more rows."
            )
        claimed = [certificate.loss, *(each.metric for each in certificate.claims)]
        others = [name for name in dict.fromkeys(claimed) if name not in limits]
        if about := [listed(others)] * bool(others) + ["subgroups"] * (certificate.by is not None):
            measures = " and the ".join(metric_named(name).measure for name in limits)
            message = f"not the certificate's claims on {' or on '.join(about)}."
            log.note("unwatched-claims", f"The monitor watches only the {measures}, {message}")
        delta = (1 - confidence) / len(limits)
        watched = tuple(Watched.start(name, *terms, delta) for name, terms in limits.items())
        source = Source(model_hash(self.model), certificate.loss, certificate.delta)
        return State(confidence, source, watched)

    def resume(self, state: State, name: str) -> State:
        """A saved state of this model, with any of the model's statistics that it lacks."""
        if state.source is None:
            raise RiskPathError(f"The monitor {name} has a limit of its own, and no model.")
        own, had = self.start(state.confidence, Log()), len(state.watched)
        saved, wanted = ([(w.metric, w.limit, w.cap) for w in s.watched] for s in (state, own))
        if own.source != state.source or saved != wanted[:had]:
            raise RiskPathError(
                f"The monitor {name} belongs to another model or certificate. Give each its own "
                "state."
            )
        # New tests may share only in what the old ones have not yet spent: see the proof.
        unspent = sum(each.watch.delta * each.watch.unspent for each in state.watched)
        deltas = [each.watch.delta * (had / len(wanted)) for each in state.watched]
        deltas += [unspent / len(wanted)] * (len(wanted) - had)
        watched = zip(state.watched + own.watched[had:], deltas, strict=True)
        shared = tuple(replace(w, watch=replace(w.watch, delta=delta)) for w, delta in watched)
        return replace(state, watched=shared)

    def batch(self, parts: Iterable[tuple[CellTable, Cells]], log: Log) -> Batch:
        """From the parts of one table, each with its true answers."""
        model, scored, unlabelled, name = self.model, [], 0, self.model.target.name
        for table, truth in (each for each in parts if len(each[0].rows)):
            features, column = model.features(table, log), model.target.read(truth, log)
            rows = np.flatnonzero(~column.missing())
            unlabelled, name = unlabelled + len(features) - len(rows), truth.name
            if not len(rows):
                continue
            features, column = features[rows], column.take(rows)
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
            losses = [_losses(self._metric(each, target.classes), answers) for each in self._limits]
            by_features = row_keys(row_hashes(features, np.zeros(len(rows))), hashes, self._secret)
            coincidence = _coincidence(features, model.fingerprints)
            names = self._identifiers(table, truth) if coincidence > 1e-15 else None
            by_name = 0 * hashes if names is None else row_keys(names[rows], hashes, self._secret)
            keys = np.array([by_features, by_name])
            scored.append(Batch(np.array(losses), hashes, keys, coincidence))
        log.notes += missing_target_notes(name, unlabelled) + [UNCHECKED] * (not model.fingerprints)
        if not scored:
            return Batch.of_losses(np.empty(0))
        arrays = zip(*((each.losses, each.hashes, each.keys) for each in scored), strict=True)
        all_losses, hashes, keys = (np.concatenate(each, axis=-1) for each in arrays)
        return Batch(all_losses, hashes, keys, scored[0].coincidence)

    @cached_property
    def _limits(self) -> dict[str, tuple[float, float]]:
        """The limit and the cap on each watched metric's loss."""
        certificate, limits = self.model.certificate, {}
        assert certificate is not None
        loss = self._metric(certificate.loss, self.model.target.classes)
        if loss.is_mean_of_rows and certificate.upper < loss.ceiling:
            limits[loss.name] = certificate.upper, loss.ceiling
        if (required := certificate.required) and certificate.met:
            limits[required.metric] = metric_named(required.metric).known(required.level), 1.0
        return limits

    @cached_property
    def _secret(self) -> Ints:
        """A second hash of the model. No state holds it, so no row can be tried against one."""
        renamed = replace(self.model, target=replace(self.model.target, name="\0secret"))
        return np.frombuffer(bytes.fromhex(model_hash(renamed)), "<u8")

    def _metric(self, name: str, classes: tuple[Label, ...]) -> Metric:
        certificate = self.model.certificate
        cap = certificate.cap if certificate and name == certificate.loss else None
        return metric_named(name).on(replace(self.model.terms(classes), cap=cap))

    def _identifiers(self, table: CellTable, truth: Cells) -> Ints | None:
        """Hashes of the unread column that best tells rows apart, such as an ID or the target."""
        read = {feature.name for feature in self.model.encoder.columns} | {truth.name}
        others = sorted((c for c in table.columns if c.name not in read), key=lambda c: c.name)
        best = max([*reversed(others), truth], key=lambda cells: cells.texts.n_unique())
        return _cell_hashes(best) if best.texts.n_unique() >= 10 else None


def _cell_hashes(cells: Cells) -> Ints:
    return mixed(np.array([zlib.crc32(label_key(t).encode()) for t in cells.texts], np.uint64))


def _losses(metric: Metric, answers: Answers) -> Floats:
    said = answers.outputs(metric.reads)
    if isinstance(metric, Share):
        among, missed = metric.counted(said, answers.truth)
        return np.where(among, missed, np.nan)
    return np.fmin(metric.losses(said, answers.truth), metric.ceiling)  # a failure costs the most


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


def _coincidence(features: Floats, trained: Fingerprints | None) -> float:
    """The chance that two rows are equal, from their columns or from the training rows."""
    sample, chance = features[:1000], 1.0
    for column in sample.T:
        counts = np.unique(column, return_counts=True)[1]
        chance *= int(counts @ counts) / len(sample) ** 2
    if trained is not None:
        pairs, rows = float(trained.counts @ (trained.counts - 1)) / 2, float(trained.counts.sum())
        chance = min(chance, (pairs + 3 * math.sqrt(pairs) + 3) / (rows * rows / 2))
    return max(chance, 1e-300)
