"""A forecast in words."""

import math
from collections.abc import Callable

from riskpath._core.text import amount, confidence_percent, percent
from riskpath._curves.extrapolation import CANNOT_TELL, HELPS, WILL_NOT_HELP
from riskpath._report.names import in_a_row
from riskpath._results.forecast import Certifying, ForecastRecord, Goal
from riskpath._results.selection import SelectionRecord


def verdict_sentence(forecast: ForecastRecord) -> str:
    show, now, ahead = _formatter(forecast), forecast.now, forecast.ahead
    rows = f"with {ahead.rows:,} training rows instead of {now.rows:,}"
    rows += " from the same period" if forecast.timing else ""
    measure = forecast.measure if forecast.measure[0].isdigit() else f"the {forecast.measure}"
    if forecast.timing == "series":
        return (
            "We cannot tell whether more data will help: the rows are one series in time, so more "
            f"would have to come from other times. With these {now.rows:,}, we estimate {measure} "
            f"at {show(now.mid)}. A backtest (select --time) shows what fresh rows are worth."
        )
    span = f"90% interval {show(ahead.low)} to {show(ahead.high)}"
    change = f"from {show(now.mid)} to {show(ahead.mid)}"
    if forecast.verdict == HELPS:
        return f"More data will help: {rows}, we estimate that {measure} falls {change} ({span})."
    if forecast.verdict == WILL_NOT_HELP:
        return (
            f"More data will not help much: {rows}, we estimate that {measure} stays near "
            f"{show(ahead.mid)} ({span})."
        )
    doubt = "but the gain is too unsure to count on"
    if forecast.reached is not None:
        doubt = f"but the chosen model is estimated at {show(forecast.reached)} already"
    return (
        f"We cannot tell yet whether more data will help: {rows}, we estimate that {measure} goes "
        f"{change} ({span}), {doubt}."
    )


def fewer_rows_sentence(forecast: ForecastRecord, record: SelectionRecord) -> str:
    """Why `forecast` may settle what a selection's own forecast leaves open."""
    if forecast.verdict != CANNOT_TELL or not record.sealed_rows:
        return ""
    return "The forecast command also reads the sealed rows, so it may be able to tell."


def method_sentence(forecast: ForecastRecord) -> str:
    sizes, families = forecast.curve.rows, in_a_row(forecast.families)
    span = f"{len(sizes):,} sizes from {sizes[0]:,.0f} to {sizes[-1]:,.0f} rows"
    span = span if len(sizes) > 1 else f"{sizes[0]:,.0f} rows"
    how = {
        "extrapolation": f"Extrapolated from your measurements at {span}.",
        "curve": f"Cross-validated at {span}, with the complexity of {families} chosen again at "
        "each, then extrapolated.",
        "spectrum": f"From the spectrum of one {families} fit on {sizes[-1]:,.0f} rows, by "
        "statistical mechanics, with no refits.",
    }
    return f"{how[forecast.method]} It is an estimate, not a guarantee."


def forecast_table(forecast: ForecastRecord) -> list[list[str]]:
    show = _formatter(forecast)
    return [
        ["Training rows", f"Estimated {forecast.measure}", "90% interval"],
        *(
            [f"{at.rows:,}", show(at.mid), f"{show(at.low)} to {show(at.high)}"]
            for at in forecast.at
        ),
    ]


def goal_entries(forecast: ForecastRecord, goal: Goal) -> list[tuple[str, str]]:
    target = (percent if forecast.is_rate else amount)(goal.error)
    entries = [("Goal", f"To reach {target}: {_rows_needed(forecast, goal)}")]
    if goal.certify:
        entries.append(("To certify", _certifying(goal.certify, target, forecast.is_doubtful)))
    else:
        entries.append(("To certify", "The rows for that are worked out for error rates only."))
    if (worst := goal.worst_case) and worst.rows:
        text = (
            f"Whatever the data, VC theory bounds the error of {worst.model} by {target} "
            f"once it makes no error on {worst.rows:,} independent training rows (a 95% bound)."
        )
        entries.append(("Worst case", text))
    return entries


def _rows_needed(forecast: ForecastRecord, goal: Goal) -> str:
    low, mid, high = goal.rows.low, goal.rows.mid, goal.rows.high
    searched = f"{_rough(goal.searched_rows)} rows"
    if low is None:
        return f"not even {searched} are likely to do (an estimate). Try better columns."
    if forecast.is_doubtful:
        most = "possibly without end" if high is None else f"to {_rough(high)}"
        return f"too unsure for one number: from {_rough(low)} training rows, {most} (an estimate)."
    if mid is None:
        return (
            f"at least {_rough(low)} training rows, and more likely not even {searched} "
            "(an estimate)."
        )
    span = (
        f"at least {_rough(low)}, with no upper limit"
        if high is None
        else f"{_rough(low)} to {_rough(high)}"
    )
    already = ", which you have already" if mid <= forecast.rows else ""
    return f"about {_rough(mid)} training rows{already} (an estimate; {span})."


def _certifying(certify: Certifying, target: str, is_doubtful: bool) -> str:
    claim = f"{target} at {confidence_percent(certify.confidence)} confidence"
    if plan := certify.plan:
        total = plan.training_rows + plan.test_rows
        return (
            f"About {_rough(total)} rows (an estimate): {_rough(plan.training_rows)} to train "
            f"a model to {percent(plan.error)}, and {_rough(plan.test_rows)} sealed, for a "
            f"{certify.chance:.0%} chance to certify {claim}."
        )
    fewest = certify.fewest_test_rows
    reason = (
        "The curve is too unsure to plan on."
        if is_doubtful
        else "Out of reach on the expected curve."
    )
    return reason + (
        f" Even a model with no errors needs {fewest:,} sealed rows to certify {claim}."
        if fewest
        else ""
    )


def _formatter(forecast: ForecastRecord) -> Callable[[float], str]:
    if forecast.is_rate:
        return lambda rate: percent(rate if rate >= 1e-6 else 0)
    # As many decimals for every value as give the present one three digits.
    now = forecast.now.mid
    if not 1e-4 <= now < 1e12:
        return amount
    decimals = 2 - math.floor(math.log10(now))
    return lambda loss: f"{round(loss, decimals):,.{max(decimals, 0)}f}"


def _rough(rows: float) -> str:
    return amount(float(f"{rows:.2g}"))
