"""What every rule would pick, as rows of text for the detailed summary and the report."""

from riskpath._core.text import confidence_percent
from riskpath._report.sentences.selection import loss_text
from riskpath._report.standings import standings
from riskpath._results.selection import SelectionRecord


def bounds_footnote(record: SelectionRecord) -> str:
    """Empty if no rule gives a bound."""
    if not any(pick.kind == "bound" for pick in record.picks.values()):
        return ""
    loose = ", so it is far looser than one from sealed rows" if record.sealed_rows else ""
    capped = f" It is a bound{record.cap_clause}." if record.cap_clause else ""
    return f"A rule's bound is about its own pick, and uses training rows alone{loose}.{capped}"


def family_table(record: SelectionRecord) -> list[list[str]]:
    """Each family's best path: its estimate, and the level that each rule picks on it."""
    rules = list(record.picks)
    rows = [["Family", _heading(record, "Estimate"), "Level", *rules]]
    for each in standings(record):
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
        return f"at most {loss_text(record, score, up=True)} ({level} bound)"
    if kind == "oracle":
        return f"{loss_text(record, score)} (estimate; knows the teacher)"
    if kind == "estimate" or score is None:
        return f"{loss_text(record, score)} (estimate)"
    return f"{score:,.0f} {kind} (estimate)"
