"""The summary of a selection."""

import textwrap
from typing import Any

from riskpath._core.text import aligned, amount, printable, quoted
from riskpath._report.rule_tables import bounds_footnote, family_table, rule_table
from riskpath._report.sentences.names import level_text
from riskpath._report.sentences.next_step import next_step
from riskpath._report.sentences.selection import (
    CAVEATS,
    REFIT,
    blend_doubt,
    estimate_doubt,
    estimate_phrase,
    known_text,
    notes_coded,
    size_sentence,
    warnings_besides,
)
from riskpath._report.standings import standings
from riskpath._report.terminal.certificate import (
    certificate_entries,
    claim_table,
    recall_table,
    requirement_entries,
)
from riskpath._report.terminal.layout import LINE_WIDTH, joined, paragraphs
from riskpath._results.certificate import Certificate
from riskpath._results.selection import SelectionRecord

_MOST_WARNINGS = 3


def selection_summary(
    record: SelectionRecord,
    certificate: Certificate | None,
    *,
    has_refit: bool,
    details: bool = False,
) -> str:
    """The decision, and then what it rests on. A rule that the user chose brings the details."""
    details = details or record.rule != "cv"
    claim, *baseline = (
        certificate_entries(certificate) if certificate else [_no_certificate(record)]
    )
    size = size_sentence(record) if certificate and certificate.required else ""
    decision = [
        *requirement_entries(certificate),
        *([("Sets" if record.classes else "Intervals", size)] if size else []),
        *_note_entries(record, "WARNING", warnings_besides(certificate)),
        ("Model", _chosen(record, details)),
        claim,
        *_note_entries(record, "Caution", CAVEATS),
        *baseline,
        ("Next", next_step(record, certificate)),
    ]
    grounds = [
        ("Task", _task(record)),
        *_positive_entries(record, certificate),
        ("Rows", _rows(record, certificate)),
        ("Estimate", _estimate(record, certificate)),
        *([("Best single", _best_single(record, details))] if record.blend else []),
        *([] if details else [("Compared", _comparison(record))]),
        *([("Refit", REFIT)] if has_refit else []),
    ]
    return joined(
        paragraphs(decision),
        claim_table(certificate),
        recall_table(certificate),
        paragraphs(grounds),
        *(_rule_tables(record) if details else []),
    )


def _note_entries(
    record: SelectionRecord, label: str, codes: tuple[str, ...]
) -> list[tuple[str, str]]:
    return [
        (label, printable(note.message)) for note in notes_coded(record, codes)[:_MOST_WARNINGS]
    ]


def _no_certificate(record: SelectionRecord) -> tuple[str, str]:
    if record.sealed_rows:
        return "Certificate", "none yet: the sealed rows were not opened"
    return (
        "Certificate",
        "none, as the rows are in time order" if record.forward_in_time else "none",
    )


def _task(record: SelectionRecord) -> str:
    classes = f", {len(record.classes):,} classes" if record.classes else ""
    inferred = " (inferred)" if record.task_inferred else ""
    return f"{record.task}{inferred} of {quoted(record.target)}{classes}"


def _positive_entries(
    record: SelectionRecord, certificate: Certificate | None
) -> list[tuple[str, str]]:
    """Only where some figure depends on it."""
    claims = certificate.claims if certificate else ()
    metrics = [record.metric, *(claim._metric for claim in claims)]
    matters = record.positive is not None and any(metric.uses_positive for metric in metrics)
    return [("Positive", f"the class {quoted(record.positive)}")] if matters else []


def _rows(record: SelectionRecord, certificate: Certificate | None) -> str:
    sealed = f", {record.sealed_rows:,} sealed" if record.sealed_rows else ""
    refit = "; then refitted on all" if certificate and certificate.disagreement else ""
    weighted = ", weighted" if record.weighted else ""
    return f"{record.rows:,}{weighted}: {record.training_rows:,} to choose and fit{sealed}{refit}"


def _chosen(record: SelectionRecord, details: bool) -> str:
    if record.blend is None:
        return f"{_model(record, details)}, chosen by {record.rule}"
    parts = ", ".join(f"{family} {share:.0%}" for family, share in record.blend.shares().items())
    return f"a blend of {record.level} models: {parts}"


def _estimate(record: SelectionRecord, certificate: Certificate | None) -> str:
    estimate = f"{estimate_phrase(record, certificate)}; not a guarantee"
    return ". ".join(filter(None, [estimate, estimate_doubt(record, certificate)]))


def _best_single(record: SelectionRecord, details: bool) -> str:
    estimate = f"{record.metric.measure} {known_text(record, record.best_single.estimate)}"
    single = f"{_model(record, details)}, estimated at {estimate}"
    return ". ".join(filter(None, [single, blend_doubt(record)]))


def _comparison(record: SelectionRecord) -> str:
    ranked = standings(record)
    estimates = ", ".join(f"{each.family} {known_text(record, each.estimate)}" for each in ranked)
    return f"{estimates} (estimated {record.metric.measure}); --details shows each rule's pick"


def _model(record: SelectionRecord, details: bool) -> str:
    """The best single one."""
    model = record.best_single
    if not details and "estimator" not in model.params:
        level = level_text(record.paths[model.path].level_name, model.level)
        return printable(f"{model.family} ({level})")
    standing = model.params.get("standing", {})
    settings = (
        _setting(name, value) + (" (heuristic)" if standing.get(name) == "heuristic" else "")
        for name, value in model.params.items()
        if name != "standing" and value is not None
    )
    return f"{model.family} ({', '.join(settings)})"


def _setting(name: str, value: Any) -> str:
    shown = (
        f"{value:,}"
        if isinstance(value, int)
        else amount(value)
        if isinstance(value, float)
        else value
    )
    return printable(f"{name.replace('_', ' ')} = {shown}")


def _rule_tables(record: SelectionRecord) -> list[list[str]]:
    footer = textwrap.wrap(bounds_footnote(record), LINE_WIDTH)
    return [aligned(family_table(record)), [*aligned(rule_table(record)), *footer]]
