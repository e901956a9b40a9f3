"""`riskpath compare`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riskpath._cli import audit_folder, terminal
from riskpath._cli.options import (
    AuditFolder,
    By,
    Cap,
    Confidence,
    Cost,
    Group,
    Independent,
    Positive,
    Seed,
    TableFile,
    Truth,
    Weight,
    stated_costs,
)
from riskpath._cli.reading import TableReader, reads_table
from riskpath._core.errors import RiskPathError
from riskpath._core.text import quoted
from riskpath._metrics.catalogue import COMPARABLE

if TYPE_CHECKING:
    from riskpath._model.trained import Trained


@reads_table
def compare(
    context: typer.Context,
    file: TableFile,
    target: Truth,
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A model that has never seen these rows."),
    ] = None,
    predicted: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column of any model's predictions.")
    ] = None,
    score: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column of any model's scores.")
    ] = None,
    lower_is_positive: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL", help="A --score in which lower means the positive class. Repeatable."
        ),
    ] = None,
    loss: Annotated[
        str, typer.Option(metavar="NAME", help="What to compare; as for select.")
    ] = "auto",
    cost: Cost = None,
    cap: Cap = None,
    positive: Positive = None,
    weight: Weight = None,
    by: By = None,
    group: Group = None,
    confidence: Confidence = 0.95,
    independent: Independent = False,
    seed: Seed = 0,
    out: AuditFolder = None,
    json: terminal.JsonFlag = False,
    *,
    read: TableReader,
) -> None:
    """Prove which of two models is better. Name them by two of --model, --predicted and --score."""
    from dataclasses import replace

    from riskpath._certify.given.answers import by_outputs, outputs_of
    from riskpath._certify.given.comparing import compare_given
    from riskpath._certify.given.outputs import Outputs
    from riskpath._certify.given.request import Request
    from riskpath._cli.scored_file import ScoredFile
    from riskpath._model.file.loading import read_model
    from riskpath._report.terminal import comparison_summary
    from riskpath._table.log import Log

    flags = {"model": model, "predicted": predicted, "score": score}
    # The context lists the flags in the order in which they were typed.
    named = [(flag, str(each)) for flag in context.params for each in flags.get(flag) or ()]
    if len(named) != 2:
        raise RiskPathError(
            "Name two models, by two of --model FILE, --predicted COL and --score COL."
        )
    if not set(turned := lower_is_positive or ()) <= set(score or ()):
        raise RiskPathError("--lower-is-positive takes a column that is also named with --score.")
    audit_folder.require_usable(out, [file, *(model or ())])
    models = {name: read_model(Path(name)) for flag, name in named if flag == "model"}
    request = Request.checked(
        loss=loss,
        costs=stated_costs(cost),
        cap=cap,
        positive=positive,
        confidence=confidence,
        independent=independent,
        random_state=seed,
        offered=COMPARABLE,
    )
    expected = next((each.expectations for each in models.values()), None)
    rows = ScoredFile(read(file, log := Log(), expected), log, target, group, weight, by)

    def outputs(flag: str, name: str) -> Outputs:
        if flag == "model":
            return outputs_of(own[name], rows.table.rows)
        cells = rows.said(f"--{flag}", name)
        if flag == "predicted":
            return Outputs(cells)
        return Outputs(scores=(cells,), is_turned=name in turned)

    with terminal.announcing_compilation():
        own = {name: rows.rows_for(each) for name, each in models.items()}
        said = [outputs(*each) for each in named]
        capped = request.loss.name if request.loss else "absolute"
        if caps := [each.caps.get(capped, each.cap) for each in models.values() if each.cap]:
            request = replace(request, cap=request.cap or max(caps))
        if request.positive is None and len(kept := _positive_classes(models.values())) == 1:
            request = replace(request, positive=kept[0])
        first, second = by_outputs(rows.truth, said, request, log, rows.table)
        log.require_well_read()
        names = quoted(named[0][1]), quoted(named[1][1])
        beside = rows.sides(said, list(own.values()))
        found = compare_given(first, second, beside, request, names, log)
    terminal.show_notes(log.notes)
    print(terminal.to_json(found.to_dict()) if json else comparison_summary(found))
    audit_folder.save(out, found, target, file, model or (), log)


def _positive_classes(models: Iterable["Trained"]) -> list[str]:
    """The different positive classes that the models were saved with."""
    named = (
        str(each.target.classes[each.positive]) for each in models if each.positive is not None
    )
    return list({name.casefold(): name for name in named}.values())
