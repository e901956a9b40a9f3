"""`riskpath predict`."""

import sys
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from riskpath._cli import terminal
from riskpath._cli.options import ModelFile, TableFile
from riskpath._cli.reading import TableReader, reads_table
from riskpath._core.errors import RiskPathError
from riskpath._core.files import require_writable, write_atomically
from riskpath._core.text import quoted

if TYPE_CHECKING:
    from riskpath._model.encoding.encoder import Encoder
    from riskpath._model.trained import Trained
    from riskpath._table.cell_table import Cells, CellTable
    from riskpath._table.log import Log
    from riskpath._table.streaming import Parts

_FEWEST_TO_CALL_EMPTY = 10


@reads_table
def predict(
    model: ModelFile,
    file: TableFile,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here instead of to standard output.")
    ] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add each class's estimated probability.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add what each term of an additive model adds.")
    ] = False,
    copy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL", help="Copy this column, such as an ID, to the output. Repeatable."
        ),
    ] = None,
    *,
    read: TableReader,
) -> None:
    """Label new rows with a saved model, as CSV."""
    from riskpath._model.file.loading import read_model

    if out is not None:
        require_writable(out, inputs=[model, file])
    trained = read_model(model)
    if probabilities and not trained.target.classes:
        raise RiskPathError("A regression model has no class probabilities.")
    parts = _csv_parts(trained, file, read, probabilities, explain, copy or [])
    with terminal.announcing_compilation(), closing(parts):
        if out is not None:
            write_atomically({out: parts})
            return
        for part in parts:
            sys.stdout.buffer.write(part)
            terminal.require_delivered()


def _csv_parts(
    model: "Trained",
    file: Path,
    read: TableReader,
    probabilities: bool,
    explain: bool,
    copied: list[str],
) -> Generator[bytes, None, None]:
    import numpy as np

    from riskpath._cli.predicted_columns import csv_text, predicted_columns
    from riskpath._model.profile import ShiftCheck
    from riskpath._table.log import Log
    from riskpath._table.streaming import PartsLog, file_parts

    encoder, log, rows = model.encoder, PartsLog(), 0
    is_empty = np.ones(encoder.width, bool)
    shifts = ShiftCheck(model.profile, encoder.columns)
    with file_parts(file, read.overrides, model.expectations, copied) as parts:
        for table, copies in parts(log):
            try:
                features = model.features(table, own := Log())
            except RiskPathError:
                if (encoder := _completed(model.encoder, parts, log)) is model.encoder:
                    raise
                model = replace(model, encoder=encoder)
                features = model.features(table, own := Log())
            if any(note.code == "date-order" for note in own.notes):
                with suppress(RiskPathError):  # the order that one part shows binds the later ones
                    model = replace(model, encoder=model.encoder.completed_by(table, Log()))
            for note in own.notes:
                log.note(note.code, note.message, note.column)
            is_empty &= np.isnan(features).all(axis=0)
            shifts.add(features)
            if not rows:
                layout = encoder.layout_notes(
                    table.without(_extra(table, copies, model)), model.target
                )
            text = csv_text(
                predicted_columns(model, features, copies, probabilities, explain), header=not rows
            )
            rows += len(features)
            yield text.encode(errors="replace")
    for feature, is_absent in zip(encoder.columns, is_empty, strict=False):
        if is_absent and rows >= _FEWEST_TO_CALL_EMPTY:
            message = (
                f"Column {quoted(feature.name)}, which the model reads, is empty in every row."
            )
            log.note("empty-column", message, feature.name)
    terminal.show_notes([*log.notes, *shifts.notes(), *layout])


def _extra(table: "CellTable", copies: "list[Cells]", model: "Trained") -> list[str]:
    """The copied columns that the model was not trained on, which are thus not ignored."""
    names = {each.name for each in copies}.difference(model.encoder.offered)
    return [name for name in table.names if name in names]


def _completed(encoder: "Encoder", parts: "Parts", log: "Log") -> "Encoder":
    """By the first part of the file that shows what the model's training rows left open."""
    from riskpath._table.log import Log

    for table, _ in parts(Log()):
        with suppress(RiskPathError):
            if (completed := encoder.completed_by(table, log)) is not encoder:
                return completed
    return encoder
