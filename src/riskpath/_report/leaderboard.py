"""The families side by side, and what every rule would pick."""

import math
from dataclasses import dataclass

from riskpath._core.text import confidence_percent
from riskpath._report.names import MODEL_NAMES, level_text
from riskpath._report.selection import loss_text
from riskpath._results.selection import SelectionRecord

_READABLE_LEAVES = 8


@dataclass(frozen=True)
class Entry:
    family: str
    setting: str
    level: float
    estimate: float | None
    noise: float | None
    """The estimate's standard error."""
    tied: bool


def leaderboard(record: SelectionRecord) -> list[Entry]:
    """Each family at the level that the deciding rule picks, the best estimate first."""
    found = []
    for path in record.best_paths:
        at, scores = path.picked_by(record.rule), path.scores[record.estimate_rule]
        level, noise = (
            path.levels[at],
            scores.standard_errors[at] if scores.standard_errors else None,
        )
        found.append(
            (path.family, level_text(path.level_name, level), level, scores.values[at], noise)
        )
    found.sort(key=lambda entry: math.inf if entry[3] is None else entry[3])
    *_, best, best_noise = found[0]
    return [Entry(*entry, _is_tied(*entry[3:], best, best_noise)) for entry in found]


def _is_tied(
    estimate: float | None, noise: float | None, best: float | None, best_noise: float | None
) -> bool:
    if estimate is None or best is None:
        return False
    # A wildly noisy estimate is no evidence of being as good as the best.
    own = min(noise or 0, 2 * (best_noise or 0))
    return estimate - best <= own + (best_noise or 0)


def simplest(tied: list[Entry]) -> Entry:
    order = list(MODEL_NAMES)

    def rank(entry: Entry) -> int:
        if entry.family == "tree" and entry.level <= _READABLE_LEAVES:
            return -1
        return order.index(entry.family) if entry.family in order else len(order)

    return min(tied, key=rank)


def bounds_footnote(record: SelectionRecord) -> str:
    """Empty if no rule gives a bound."""
    if not any(pick.kind == "bound" for pick in record.picks.values()):
        return ""
    loose = ", so it is far looser than one from sealed rows" if record.sealed_rows else ""
    return (
        f"A rule's bound{rule_bound_limits(record)} is about its own pick, and uses training rows "
        f"alone{loose}."
    )


def rule_bound_limits(record: SelectionRecord) -> str:
    """What must follow the word "bound" beside a rule's score."""
    cap = record.scoring_cap
    return "" if cap is None else f" on the mean miss capped at {cap:,.12g}"


def family_table(record: SelectionRecord) -> list[list[str]]:
    """Each family's best path: its estimate, and the level that each rule picks on it."""
    rules = list(record.picks)
    rows = [["Family", _heading(record, "Estimate"), "Level", *rules]]
    for each in leaderboard(record):
        path = record.paths[each.family]
        picks = [_level(path.scores[rule].pick) if rule in path.scores else "-" for rule in rules]
        rows.append([each.family, loss_text(record, each.estimate), path.level_name, *picks])
    return rows


def _heading(record: SelectionRecord, title: str) -> str:
    """Sentences give the metric itself, so a column of losses says that it differs."""
    return f"{title} ({record.estimate_measure})" if record.metric.more_is_better else title


def _level(level: float) -> str:
    return f"{level:,}" if isinstance(level, int) else f"{float(f'{level:.2g}'):g}"


def rule_table(record: SelectionRecord) -> list[list[str]]:
    rows = [["Rule", "Would pick", _heading(record, "Its score")]]
    for rule, pick in record.picks.items():
        level_name = record.paths[pick.path].level_name
        choice = f"{pick.path}, {level_name} = {_level(pick.level)}"
        rows.append([rule, choice, _score(record, pick.score, pick.kind)])
    return rows


def _score(record: SelectionRecord, score: float | None, kind: str) -> str:
    if kind == "bound":
        level = confidence_percent(record.confidence)
        limits = "" if record.scoring_cap is None else f", cap {record.scoring_cap:,.12g}"
        return f"at most {loss_text(record, score, up=True)} ({level} bound{limits})"
    if kind == "oracle":
        return f"{loss_text(record, score)} (estimate; knows the teacher)"
    if kind == "estimate" or score is None:
        return f"{loss_text(record, score)} (estimate)"
    return f"{score:,.0f} {kind} (estimate)"
