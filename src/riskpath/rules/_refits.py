"""Rules that score each level on rows that it was not fitted on."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Ints
from riskpath._core.dataset import Dataset
from riskpath._core.errors import RiskPathError, require_share, require_whole
from riskpath._core.family import GROUP_LEFT_OUT, LEFT_OUT, REPEATABLE
from riskpath._core.folds import dealing_order
from riskpath._core.randomness import stream
from riskpath._core.rule import EACH_ROW_LEFT_OUT, Evidence, Probe, Rule, Scores, first_least
from riskpath._core.tally import Tally

_DEFAULT_FOLDS = 5
_MOST_ROWS_FOR_DEFAULT, _MOST_ROWS_FOR_THREE = 20_000, 1_000_000
_MOST_CELLS_TO_REPEAT = 50_000
_FORWARD_SHARE = 0.5
_GROUP_FOLDS = 3


@dataclass(frozen=True, kw_only=True)
class CrossValidation(Rule):
    """The mean loss on held-out folds: an estimate.

    Folds are stratified by class, and dealt afresh for each of `repeats`. With `folds=None`, each
    family gets the recipe that suits it: every row left out where that has a closed form, else five
    folds (repeated tenfold for small trees, three on large tables, two past a million rows); and
    where class scores are smooth, their Brier score joins the error rate in picking the level.
    With times, the folds are spans of the later half of the rows, each scored by a fit on all
    the rows before it, less those of the groups that are scored.
    """

    name = "cv"

    folds: int | None = None
    repeats: int = 1

    def __post_init__(self) -> None:
        if self.folds is not None:
            require_whole("folds", self.folds, least=2)
        require_whole("repeats", self.repeats, least=1, most=1000)

    def _probes(self, offers: set[str], data: Dataset, seed: int) -> list[Probe]:
        if data.times is not None:
            return _later_probes(data, _FORWARD_SHARE, self.folds or _DEFAULT_FOLDS, seed)
        if self.folds is None and (LEFT_OUT if data.groups is None else GROUP_LEFT_OUT) in offers:
            return [EACH_ROW_LEFT_OUT]
        probes, (wanted, repeats) = [], self._recipe(offers, data)
        for repeat in range(repeats):
            place = dealing_order(data, stream(seed, "folds", str(repeat)))
            folds = min(wanted, int(place.max()) + 1)
            fold_of = place % folds
            probes += [
                _probe(f"fold {fold} of {folds}, repeat {repeat}", fold_of == fold)
                for fold in range(folds)
            ]
        return probes

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        return _held_out_scores(evidence, probes, smooth=self.folds is None)

    def _recipe(self, offers: set[str], data: Dataset) -> tuple[int, int]:
        """Folds and repeats."""
        if self.folds is not None:
            return self.folds, self.repeats
        if REPEATABLE in offers and data.features.size <= _MOST_CELLS_TO_REPEAT:
            return 10, max(self.repeats, 3)
        if data.rows > _MOST_ROWS_FOR_THREE:
            return 2, self.repeats
        return _DEFAULT_FOLDS if data.rows <= _MOST_ROWS_FOR_DEFAULT else 3, self.repeats


@dataclass(frozen=True, kw_only=True)
class OneStandardError(CrossValidation):
    """The simplest level whose cross-validated loss is within one standard error of the least."""

    name = "cv-1se"

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        scores = _held_out_scores(evidence, probes)
        assert scores.standard_errors is not None
        allowed = scores.values[scores.pick] + scores.standard_errors[scores.pick]
        pick = int(np.argmax(scores.values <= allowed))
        return Scores(scores.values, "estimate", pick, scores.standard_errors)


@dataclass(frozen=True, kw_only=True)
class Holdout(Rule):
    """The loss on one held-out `share` of the training rows: an estimate.

    The level that it picks is then fitted on all the training rows. With times, the latest
    rows are held out.
    """

    name = "holdout"

    share: float = 0.2

    def __post_init__(self) -> None:
        require_share("share", self.share)

    def _probes(self, offers: set[str], data: Dataset, seed: int) -> list[Probe]:
        if data.times is not None:
            return _later_probes(data, self.share, 1, seed)
        place = dealing_order(data, stream(seed, "holdout"))
        units = int(place.max()) + 1
        held = min(max(1, round(self.share * units)), units - 1)
        # Evenly spaced along the order, so that every class gives its share.
        is_held = (place + 1) * held // units > place * held // units
        return [_probe(f"holdout of {held}", is_held)]

    def _score(self, evidence: Evidence, probes: list[Probe]) -> Scores:
        return _held_out_scores(evidence, probes)


def _later_probes(data: Dataset, share: float, spans: int, seed: int) -> list[Probe]:
    assert data.times is not None
    probes = _forward_probes(data.times, share, spans)
    if data.groups is None or not data.has_own_groups:
        return probes
    probes = [part for probe in probes for part in _with_groups_apart(probe, data.groups, seed)]
    if not probes:
        raise RiskPathError(
            "No later row can be scored by a fit on earlier rows of other groups. "
            "Leave out the groups or the times."
        )
    return probes


def _with_groups_apart(span: Probe, groups: Ints, seed: int) -> list[Probe]:
    """Groups that last are scored a few at a time, so that most of the past is left to fit on."""
    past, later = span.train, span.test
    assert past is not None
    assert later is not None
    scored = stream(seed, "groups", span.key).permutation(np.unique(groups[later]))
    folds = _GROUP_FOLDS if np.isin(groups[past], scored).mean() > 1 / _GROUP_FOLDS else 1
    probes = []
    for fold in range(folds):
        is_scored = np.isin(groups, scored[fold::folds])
        train, test = past[~is_scored[past]], later[is_scored[later]]
        if len(train) and len(test):
            probes.append(Probe(f"{span.key}, groups {fold} of {folds}", train, test))
    return probes


def _forward_probes(times: Ints, share: float, spans: int) -> list[Probe]:
    """The latest `share` of the rows in spans. Rows of one time are never split."""
    places = len(times) * (1 - share * np.arange(spans, 0, -1) / spans)
    at = np.minimum(places.round().astype(int), len(times) - 1)
    starts = np.unique(np.maximum(np.sort(times)[at], np.min(times[times > times.min()]))).tolist()
    return [
        Probe(
            f"times {start} to {end}",
            np.flatnonzero(times < start),
            np.flatnonzero((times >= start) & (times < end)),
        )
        for start, end in zip(starts, [*starts[1:], int(times.max()) + 1], strict=True)
    ]


def _probe(key: str, is_test: np.ndarray) -> Probe:
    return Probe(key, np.flatnonzero(~is_test), np.flatnonzero(is_test))


def _held_out_scores(evidence: Evidence, probes: list[Probe], *, smooth: bool = False) -> Scores:
    first, *rest = (evidence.probed[probe.key] for probe in probes)
    total: Tally = sum(rest, first)
    # Repeats see the same rows again, so they do not shrink the standard error.
    spread = np.sqrt(total.variance / max(1, min(total.rows, evidence.data.rows) - 1))
    values = evidence.loss.shown(total.mean)
    errors = evidence.loss.shown(total.mean + spread) - values
    guide = total.sums + total.brier if smooth and total.brier is not None else values
    return Scores(values, "estimate", first_least(guide), errors)
