"""What a column's name and layout suggest that it is: a key, a group, a time or an event."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from riskpath._checks.ranks import middle_ranks
from riskpath._core.arrays import Array, Bools, Floats, Ints
from riskpath._core.randomness import stream
from riskpath._core.table import Column

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_KEYS = {"id", "uuid", "guid", "key", "identifier"}
_ROW_NUMBERS = {"index", "idx", "row", "rowid", "rownum", "rownames", "unnamed", "no", "nr"}
_NUMBERINGS = _KEYS | {"no", "nr", "num", "number", "code", "name"}
_ENTITIES = {
    *("patient", "subject", "participant", "person", "student", "employee", "member", "donor"),
    *("customer", "client", "user", "account", "household", "family", "speaker", "author"),
    *("device", "machine", "session", "animal", "player", "driver", "group", "cluster", "batch"),
    *("site", "hospital", "clinic", "school"),
}
_TIMES = {
    *("date", "datetime", "timestamp", "time", "year", "quarter", "month", "week", "day", "period")
}
# Under these names, numbers are times even in a shuffled file.
_DATES = {"date", "datetime", "timestamp", "year", "period"}
_AGES = {"age", "birth", "birthday", "birthdate", "born", "dob"}
_DURATIONS = {
    *("time", "t", "duration", "tenure", "survival", "surv", "lifetime", "futime", "rfstime"),
    *("followup", "os", "pfs", "tte", "hours", "days", "week", "weeks", "months", "years"),
}
_CENSORING = {"censor", "censored", "censoring", "cens", "cnsr"}
_EVENTS = {
    *("death", "dead", "died", "deceased", "fustat", "relapse", "recurrence", "arrest"),
    *("failed", "failure", "churn", "churned", "attrition", "defaulted"),
}
# These name the event only alone or with the target's own words: 'marital_status' does not.
_STATES = {"event", "status", "observed", "delta", "e"}
_FLAGS = {"is", "has", "had", "vital", "flag", "indicator", "occurred"}
# Where quarters, weekdays, months, hours, days of the month, weeks, minutes, days of the year
# and clock times such as 2330 end.
_CYCLE_ENDS = {4, 6, 7, 11, 12, 23, 24, 52, 53, 59}.union(
    range(28, 32), range(360, 367), range(2300, 2401)
)
_SECONDS_SINCE_1970 = 1e8
_FEWEST_NAMED, _FEWEST_UNNAMED, _FEWEST_EVEN = 8, 15, 30
_MOST_ROWS_EACH = 100
_MOST_PAIRS, _FEWEST_PAIRS = 500, 15
_MOST_COLUMNS, _MOST_TRIALS, _MOST_KEYS = 30, 50, 5


def names_a_key(name: str) -> bool:
    words = _words(name)
    is_row_number = bool(words) and set(words) <= _ROW_NUMBERS | {"number"}
    return is_row_number or bool(_KEYS & {*words[:1], *words[-1:]}) or _names_an_entity(name)


def names_a_time(name: str) -> bool:
    return bool(_TIMES.intersection(_words(name))) and not _KEYS.intersection(_words(name))


def names_any_time(column: Column) -> bool:
    """By its name, or as a counter of the rows."""
    return names_a_time(column.name) or _is_counter(column)


def likely_groups(
    columns: Sequence[Column], outcomes: Sequence[Column]
) -> Iterator[tuple[Column, bool]]:
    """Each with whether that is evident, or only suggested by the groups' sizes and places."""
    trials, others = 0, [*columns[:_MOST_COLUMNS], *outcomes[:1]]
    for column in sorted(columns, key=lambda each: not _names_an_entity(each.name)):
        if column.kind in ("date", "text") or not _is_whole(column.values[:50]):
            continue
        values, rows = column.present(), len(column.values)
        counts = np.unique(values, return_counts=True)[1]
        if len(counts) < _FEWEST_NAMED or counts[counts > 1].sum() < 0.2 * rows:
            continue
        if counts.max() > rows / 4 or (names_a_time(column.name) and not column.is_coded):
            continue
        is_key = names_a_key(column.name) and len(counts) >= max(_FEWEST_UNNAMED, rows / 20)
        are_many = len(counts) >= max(_FEWEST_UNNAMED, rows / _MOST_ROWS_EACH)
        is_tried = are_many and (trials := trials + 1) <= _MOST_TRIALS
        if _names_an_entity(column.name) or is_key or (is_tried and _binds(column, others)):
            yield column, True
        elif _come_in_runs(column, len(counts)) or (are_many and _are_dealt(column, outcomes[0])):
            yield column, False


def likely_times(columns: Sequence[Column]) -> Iterator[tuple[Column, bool]]:
    """Each with whether the rows are in its order."""
    for column in sorted(columns, key=lambda each: each.kind != "date"):
        if column.is_coded or not (column.kind == "date" or names_a_time(column.name)):
            continue
        words, times = _words(column.name), column.present()
        if _AGES.intersection(words) or not len(times) or times.min() == times.max():
            continue
        is_date = column.kind == "date" or times.min() >= _SECONDS_SINCE_1970
        is_in_order = _runs_one_way(times) and (is_date or not _is_calendar_cycle(times))
        if is_date or is_in_order or set(words) <= _DATES:
            yield column, is_in_order


def calendar_cycle(columns: Sequence[Column]) -> Column | None:
    """A part of the date, such as the hour, that the rows run through again and again."""
    for column in (each for each in columns if each.kind == "number" and names_a_time(each.name)):
        if _runs_one_way(times := column.present()) and _is_calendar_cycle(times):
            return column
    return None


def order_counter(columns: Sequence[Column]) -> Column | None:
    """A column that counts along the rows, by preference one that several rows share."""
    counters = filter(_is_counter, columns)
    return min(counters, key=lambda each: len(np.unique(each.values)), default=None)


def sorted_runs(columns: Sequence[Column], outcomes: Sequence[Column]) -> Ints:
    """Where the runs of rows begin that agree in all that the file is sorted by, times aside."""
    keys = [*outcomes, *(c for c in columns if c.kind != "date" and not names_any_time(c))]
    is_inside = np.ones(len(outcomes[0].values) - 1, bool)
    for _ in range(_MOST_KEYS):
        key = next((each for each in keys if _is_sorted(each, is_inside, each in outcomes)), None)
        if key is None:
            break
        is_inside &= ~(np.abs(np.diff(key.values)) > 0)
    return np.flatnonzero(np.append(True, ~is_inside))


def rows_by_value(column: Column) -> Ints:
    """Those that have one. Ties are shuffled, since the file may be sorted by anything."""
    rows = stream(0, "ties").permutation(np.flatnonzero(~column.missing()))
    return rows[np.argsort(column.values[rows], kind="stable")]


def likely_event(target: Column, columns: Sequence[Column]) -> Column | None:
    """A column that says whether the event came, if the target is the time until it."""
    own = set(_words(target.name))
    if target.kind != "number" or (target.present() < 0).any():
        return None
    for column in columns:
        words = set(_words(column.name))
        is_event = bool(words & _EVENTS or (words & _STATES and words <= _STATES | _FLAGS | own))
        is_named = bool(words & _CENSORING) or (is_event and bool(own & _DURATIONS))
        if is_named and 2 <= len(np.unique(column.present())) <= 3:  # a third for a rival event
            return column
    return None


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _names_an_entity(name: str) -> bool:
    """Such as patient, CustomerID or user_no, but not account_length."""
    words = _words(name)
    if len(words) == 1:
        return words[0].removesuffix("id") in _ENTITIES
    return len(words) > 1 and words[-2] in _ENTITIES and words[-1] in _NUMBERINGS


def _is_whole(values: Array) -> bool:
    return not (values != np.rint(values))[values == values].any()


def _is_monotone(values: Array) -> bool:
    steps = np.diff(values)
    return not (steps > 0).any() or not (steps < 0).any()


def _runs_one_way(times: Floats) -> bool:
    """Throughout, or nearly so, as when each shop's rows start again in January."""
    steps = np.diff(times)
    changes = np.count_nonzero(steps)
    one_way = max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    return bool(changes >= 2 if one_way == changes else changes >= 30 and one_way >= 0.8 * changes)


def _is_calendar_cycle(times: Floats) -> bool:
    """Such as the day of the month, by which 1 July would come before 2 June."""
    return not _is_monotone(times) and int(times.max()) in _CYCLE_ENDS


def _is_counter(column: Column) -> bool:
    """Sorted whole numbers that fill their range evenly, as hardly any measurement does."""
    if column.is_coded or not _is_monotone(column.values[:50]):
        return False
    values = column.present()
    if not len(values) or not _is_monotone(values) or _AGES.intersection(_words(column.name)):
        return False
    if values.min() >= _SECONDS_SINCE_1970:
        return True
    if not _is_whole(values) or np.count_nonzero(np.diff(values)) < 4:
        return False
    halves = np.quantile(values, [0.25, 0.75]) - values.min()
    return bool(np.abs(halves / np.ptp(values) - [0.25, 0.75]).max() < 0.13)


def _is_sorted(column: Column, is_inside: Bools, is_outcome: bool) -> bool:
    """Within the runs so far. An outcome may start again, as when two sorted files are joined."""
    steps, restarts = np.diff(column.values)[is_inside], 2 * is_outcome
    ups, downs = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if not column.is_coded:
        return bool(min(ups, downs) <= restarts * (max(ups, downs) > 4) and ups + downs)
    runs = np.cumsum(np.append(0, ~is_inside))
    needed = len(np.unique(runs * (int(np.ptp(column.values)) + 1) + column.values)) - runs[-1] - 1
    return bool(0 < ups + downs <= min(needed + restarts * (needed + 1), len(steps) / 4))


def _come_in_runs(column: Column, distinct: int) -> bool:
    """Each value's rows are together, and not because they are sorted by a number."""
    values = column.present()
    is_together = np.count_nonzero(np.diff(values)) < 1.1 * distinct
    return bool(is_together and (column.is_coded or not _is_monotone(values)))


def _are_dealt(column: Column, target: Column) -> bool:
    """Labels, or numbers that are mere labels, with more even counts than draws would have."""
    is_known = ~column.missing()
    _, places, counts = np.unique(column.values[is_known], return_inverse=True, return_counts=True)
    if len(counts) < _FEWEST_EVEN or counts.mean() < 2.5 or counts.var() > 0.5 * counts.mean():
        return False
    means = np.bincount(places, middle_ranks(target.values[is_known, None])[:, 0]) / counts
    return bool(column.is_coded or np.mean(np.diff(means) ** 2) > means.var())


def _binds(column: Column, others: Sequence[Column]) -> bool:
    """Whether rows with one value are far more alike than rows with the next value.

    Comparing with the next value, not with any, clears a measurement that others merely follow.
    """
    order = rows_by_value(column)
    is_same = np.diff(column.values[order]) == 0
    same, next_ = _spaced(is_same), _spaced(~is_same)
    if min(len(same), len(next_)) < _FEWEST_PAIRS:
        return False
    at = np.concatenate([same, next_])
    pairs = np.concatenate([order[at], order[at + 1]])
    others = [each for each in others if each is not column]
    first, second = np.split(middle_ranks(np.column_stack([c.values[pairs] for c in others])), 2)
    gaps = np.where([each.is_coded for each in others], first != second, np.abs(first - second))
    within, between = gaps[: len(same)].mean(axis=0), gaps[len(same) :].mean(axis=0)
    varies = between > 0.1
    bound = np.count_nonzero(varies & (within < 0.4 * between))
    return bool(bound >= max(3, np.count_nonzero(varies) / 2))


def _spaced(is_wanted: Bools) -> Ints:
    wanted = np.flatnonzero(is_wanted)
    return wanted[:: 1 + len(wanted) // _MOST_PAIRS]
