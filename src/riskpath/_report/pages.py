"""The HTML report, and the cards that notebooks show. Templates escape all that they are given."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import jinja2
from markupsafe import Markup

from riskpath._core import text
from riskpath._core.notes import WARNINGS, Note
from riskpath._report import backtest as backtest_words
from riskpath._report import certificate as certificate_words
from riskpath._report import checks as check_words
from riskpath._report import claims as claim_words
from riskpath._report import comparison as comparison_words
from riskpath._report import forecast as forecast_words
from riskpath._report import ladder as ladder_words
from riskpath._report import leaderboard, names
from riskpath._report import selection as selection_words
from riskpath._report import tracking as tracking_words
from riskpath._report.charts.backtest import draw_ageing, draw_history
from riskpath._report.charts.curves import ROW_POINTS, draw_forecast, draw_path
from riskpath._report.charts.diagnostics import (
    draw_calibration,
    draw_calibration_band,
    draw_effect,
    draw_miss_histogram,
    draw_misses_by_prediction,
    draw_roc,
    shared_limits,
)
from riskpath._report.charts.ladder import draw_ladder
from riskpath._report.charts.style import chart
from riskpath._report.charts.terms import term_panels
from riskpath._report.practice import flagging_threshold, practice_sentence
from riskpath._report.terms import terms_text
from riskpath._report.totals import totals_sentence
from riskpath._results.certificate import CertificateRecord
from riskpath._results.diagnostics import Effect
from riskpath._results.forecast import ForecastRecord
from riskpath._results.selection import Origin, Report, SelectionRecord
from riskpath._results.terms import TermSum

_SERIOUS = (*WARNINGS, *selection_words.CAVEATS)
_PICK_ROWS, _SUBGROUPS_ON_A_CARD = 4, 6
_FULL_BIN = 20
_MOST_TERM_CHARTS = 21
_SQUARE = 3.9, 3.4


def report_page(report: Report) -> str:
    record, certificate, forecast = report.selection, report.certificate, report.forecast
    threshold = flagging_threshold(certificate)
    return _render(
        "report.html",
        **_selection_context(record, certificate, report.has_refit),
        claims=claim_words.claims_by_metric(certificate),
        threshold=threshold,
        roc_chart=_roc_chart(certificate, threshold),
        report=report,
        forecast=forecast,
        path_charts={path.family: _path_chart(record, path.family) for path in record.best_paths},
        curve_chart=forecast and _curve_chart(forecast),
        band_chart=_band_chart(certificate) if _has_telling_band(certificate) else None,
        calibration_chart=_calibration_chart(record),
        backtest_charts=_backtest_charts(record),
        residual_charts=_residual_charts(record),
        effect_charts=[] if report.terms else _effect_charts(record, report.effects),
        term_charts=_term_charts(report.terms) if report.terms else [],
        term_lines=terms_text(report.terms).split("\n") if report.terms else [],
        ladder_chart=_ladder_chart(record),
    )


def audit_page(
    found: CertificateRecord | comparison_words.Comparison,
    target: str,
    origin: Origin,
    versions: dict[str, str],
    notes: Sequence[Note],
) -> str:
    certificate = found if isinstance(found, CertificateRecord) else None
    return _render(
        "audit.html",
        found=found,
        certificate=certificate,
        claims=claim_words.claims_by_metric(certificate),
        band_chart=_band_chart(certificate),
        target=target,
        origin=origin,
        versions=versions,
        warnings=[note for note in notes if note.code in WARNINGS],
        notes=[note for note in notes if note.code not in WARNINGS],
    )


def selection_card(
    record: SelectionRecord, certificate: CertificateRecord | None, *, has_refit: bool
) -> str:
    return _render(
        "selection_card.html",
        **_selection_context(record, certificate, has_refit),
        claims=claim_words.claims_by_metric(certificate, _SUBGROUPS_ON_A_CARD),
        path_chart=_path_chart(record, record.best_single.family, legend=True),
    )


def forecast_card(forecast: ForecastRecord) -> str:
    return _render("forecast_card.html", forecast=forecast, curve_chart=_curve_chart(forecast))


def _selection_context(
    record: SelectionRecord, certificate: CertificateRecord | None, has_refit: bool
) -> dict[str, Any]:
    warned = (*selection_words.warnings_besides(certificate), *selection_words.CAVEATS)
    warned += ("copies",) if record.withheld else ()
    ranked = leaderboard.leaderboard(record)
    tied = [each for each in ranked if each.tied]
    return {
        "record": record,
        "certificate": certificate,
        "has_refit": has_refit,
        # With a rare class, the warning about the loss says it better.
        "is_weak": selection_words.is_weak(record, certificate)
        and not selection_words.notes_coded(record, ("ranks-only",)),
        "practice": practice_sentence(record, certificate),
        "next_step": selection_words.next_step(record, certificate),
        "warnings": selection_words.notes_coded(record, warned),
        "notes": [note for note in record.notes if note.code not in _SERIOUS],
        "leaderboard": ranked,
        "tied": tied,
        "simplest": leaderboard.simplest(tied) if tied else None,
        "loss": partial(selection_words.loss_text, record),
    }


def _path_chart(record: SelectionRecord, key: str, *, legend: bool = False) -> Markup:
    def draw(ax: Any) -> None:
        extra_rows = max(draw_path(ax, record, key) - _PICK_ROWS, 0)
        left, bottom, width, height = ax.get_position().bounds
        lowered = extra_rows * ROW_POINTS / 72 / ax.figure.get_figheight()
        ax.set_position((left, bottom, width, height - lowered))
        if legend:
            ax.legend(fontsize="x-small", framealpha=0.8, edgecolor="none")

    description = f"The {record.estimate_measure} of the {key} family, from simple to complex"
    return chart(draw, f"path-{key}", description, (3.7, 3.0), (_PICK_ROWS * ROW_POINTS - 4) / 72)


def _curve_chart(forecast: ForecastRecord) -> Markup:
    description = f"The {forecast.measure} against the number of training rows"
    return chart(partial(draw_forecast, forecast=forecast), "curve", description, (4.1, 3.0))


def _backtest_charts(record: SelectionRecord) -> list[Markup]:
    if not record.backtest:
        return []
    history, ageing = (partial(draw, record=record) for draw in (draw_history, draw_ageing))
    charts = [chart(history, "history", "Predictions and the truth against time", (7.6, 2.7))]
    if record.ageing:
        charts.append(chart(ageing, "ageing", "The rise in the loss as a model ages"))
    return charts


def _calibration_chart(record: SelectionRecord) -> Markup | None:
    if (found := record.diagnostics.calibration) is None:
        return None
    about = (
        "the likeliest class"
        if found.of is None
        else f"'{names.short_name(record.classes[found.of])}'"
    )
    draw = partial(draw_calibration, reliability=found, about=about)
    return chart(draw, "calibration", "Stated probabilities against what came true", _SQUARE)


def _has_telling_band(certificate: CertificateRecord | None) -> bool:
    """Where the sealed rows fill few bins, the training rows' finer groups say more."""
    if certificate is None or certificate.calibration_band is None:
        return False
    is_claimed = any(claim.metric == "calibration" for claim in certificate.claims)
    return is_claimed or sum(rows >= _FULL_BIN for rows in certificate.calibration_band.rows) >= 5


def _band_chart(certificate: CertificateRecord | None) -> Markup | None:
    if certificate is None or not (band := certificate.calibration_band) or not any(band.rows):
        return None
    positive = certificate.positive
    about = "the likeliest class" if positive is None else f"'{names.short_name(positive)}'"
    draw = partial(draw_calibration_band, band=band, about=about)
    return chart(draw, "calibration", "Stated probabilities against what came true", _SQUARE)


def _roc_chart(certificate: CertificateRecord | None, threshold: float | None) -> Markup | None:
    if certificate is None or certificate.roc is None:
        return None
    draw = partial(draw_roc, roc=certificate.roc, threshold=threshold)
    return chart(draw, "roc", "Recall against false alarms, at every threshold", _SQUARE)


def _effect_charts(record: SelectionRecord, effects: Sequence[Effect]) -> list[Markup]:
    title = "probability" if record.classes else f"predicted {names.short_name(record.target)}"
    if record.positive is not None:
        title += f" of '{names.short_name(record.positive, 16)}'"
    return [
        chart(
            partial(
                draw_effect,
                effect=effect,
                classes=record.classes,
                title=title,
                limits=shared_limits(effects),
            ),
            f"effect-{place}",
            f"The mean prediction at each value of {text.printable(effect.name)}",
        )
        for place, effect in enumerate(effects)
    ]


def _term_charts(model: TermSum) -> list[tuple[str, Markup]]:
    """The largest terms, each with its title."""
    return [
        (title, chart(draw, f"term-{place}", f"The term for {title}", (3.7, 3.1), fitted=True))
        for place, (title, draw) in enumerate(term_panels(model)[:_MOST_TERM_CHARTS])
    ]


def _ladder_chart(record: SelectionRecord) -> Markup:
    description = f"The {record.estimate_measure} against the size of the model"
    return chart(partial(draw_ladder, record=record), "ladder", description, (6.4, 3.2))


def _residual_charts(record: SelectionRecord) -> list[Markup]:
    residuals, intervals = record.diagnostics.residuals, record.diagnostics.intervals
    if residuals is None:
        return []
    misses = partial(
        draw_misses_by_prediction, residuals=residuals, intervals=intervals, target=record.target
    )
    histogram = partial(draw_miss_histogram, residuals=residuals, target=record.target)
    return [
        chart(misses, "misses", "The misses at each predicted value"),
        chart(histogram, "histogram", "How often misses of each size occur"),
    ]


def _render(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("riskpath._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.globals.update(
        text=text,
        names=names,
        rule_tables=leaderboard,
        check_words=check_words,
        backtest_words=backtest_words,
        claim_words=claim_words,
        comparison_words=comparison_words,
        selection_words=selection_words,
        totals_sentence=totals_sentence,
        tracking_words=tracking_words,
        certificate_words=certificate_words,
        forecast_words=forecast_words,
        ladder_words=ladder_words,
    )
    environment.filters.update(thousands="{:,}".format, share="{:.1%}".format)
    return environment


def _visible(value: object) -> object:
    """Control characters in users' text are spelled out, since some reorder what follows."""
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return text.printable(value) if is_plain_text else value
