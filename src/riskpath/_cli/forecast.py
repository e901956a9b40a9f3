"""`riskpath forecast`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riskpath._cli import terminal
from riskpath._cli.options import (
    CacheFolder,
    Cost,
    Drop,
    Group,
    Jobs,
    Keep,
    Positive,
    Scheduler,
    Seed,
    Task,
    Weight,
    stated_costs,
    working,
)
from riskpath._cli.reading import TableReader, reads_table
from riskpath._core.errors import RiskPathError
from riskpath._core.text import quoted

if TYPE_CHECKING:
    from riskpath._forecast.result import Forecast

_ROWS = re.compile(r"(\d{1,3}(?:[,_ ]\d{3})+|\d+(?:\.\d+)?(?:e\+?\d\d?)?)\s*([km]?)")


@reads_table
def forecast(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A table; or, without --target, a measured curve: rows, error and perhaps sd.",
        ),
    ],
    target: Annotated[
        str | None, typer.Option(metavar="COL", help="The column to predict.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="ROWS", help="Forecast at this many training rows. Repeatable."),
    ] = None,
    goal: Annotated[
        str | None,
        typer.Option(metavar="ERROR", help="Count the rows for this error, such as 0.05 or 5%."),
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="curve; or spectrum, which fits ridge or kernel ridge just once."
        ),
    ] = "curve",
    task: Task = "auto",
    family: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Try only this family. Repeatable.")
    ] = None,
    loss: Annotated[str, typer.Option(metavar="NAME", help="As for select.")] = "auto",
    cost: Cost = None,
    positive: Positive = None,
    weight: Weight = None,
    group: Group = None,
    time: Annotated[
        str | None, typer.Option(metavar="COL", help="Score on the rows latest in this column.")
    ] = None,
    drop: Drop = None,
    keep: Keep = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    cache: CacheFolder = None,
    json: terminal.JsonFlag = False,
    *,
    read: TableReader,
) -> None:
    """Estimate what more rows would buy."""
    from riskpath._forecast.result import checked_goal, checked_size

    sizes = [checked_size(_rows(text)) for text in at] if at else None
    wanted = None if goal is None else checked_goal(_error(goal), is_rate=False)
    result: Forecast
    if target is None:
        from riskpath._api.extrapolate import forecast_from_table
        from riskpath._table.log import Log

        named = (method, task, loss) != ("curve", "auto", "auto")
        if named or any((family, cost, positive, weight, group, time, keep)):
            raise RiskPathError("Those options are for a table. Name its target with --target.")
        cells = replace(read, percent=read.percent or "fraction")(file, log := Log())
        result = forecast_from_table(cells.without(drop or []), log)
    else:
        from riskpath._api.forecast import forecast_options, run_forecast

        options = forecast_options(
            method,
            task=task,
            families=family or "auto",
            loss=loss,
            costs=stated_costs(cost),
            positive=positive,
            keep=keep or (),
            random_state=seed,
            n_jobs=jobs,
        )
        with working(scheduler, cache):
            examples = read.examples(
                file, target, drop=drop, groups=group, times=time, weights=weight
            )
            with terminal.progress_bar("Fitting") as progress, terminal.announcing_compilation():
                result = run_forecast(examples, options, method, progress)
    terminal.show_notes(result.notes)
    try:
        if goal is not None and "%" in goal and not result._record.is_rate:
            raise RiskPathError(f"The {result._record.measure} is no rate: give --goal without %.")
        result.to_dict(goal=wanted)
    except RiskPathError:
        if not json:  # the forecast is worth having even so
            print(result.summary(at=sizes), flush=True)
        raise
    asked = result.to_dict(at=sizes, goal=wanted)
    print(terminal.to_json(asked) if json else result.summary(at=sizes, goal=wanted))


def _rows(text: str) -> float:
    if not (typed := _ROWS.fullmatch(text.strip().lower())) or re.fullmatch(r"\d+\.\d+", typed[0]):
        raise RiskPathError(
            f"--at takes a number of rows such as 20000 or 20k, not {quoted(text)}."
        )
    return float(re.sub("[,_ ]", "", typed[1])) * {"": 1, "k": 1e3, "m": 1e6}[typed[2]]


def _error(text: str) -> float:
    number = text.strip().removesuffix("%")
    # A comma before three digits could be either mark, unless a zero leads.
    if re.fullmatch(r"0,\d+|\d+,\d\d?", number.strip()):
        number = number.replace(",", ".")
    try:
        return float(number) / (100 if "%" in text else 1)
    except ValueError:
        raise RiskPathError(
            f"--goal takes an error such as 0.05 or 5%, not {quoted(text)}."
        ) from None
