"""Which columns a model reads, and which of them as text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskpath._checks.columns import usable_columns, word_use
from riskpath._core.arrays import Bools, Ints
from riskpath._core.notes import Note
from riskpath._core.table import Column, Table
from riskpath._core.text import quoted
from riskpath._model.encoding.encoder import Encoder
from riskpath._select.options import Options
from riskpath._table.cell_table import CellTable
from riskpath._table.log import Log
from riskpath._table.readings.label_reading import LabelReading
from riskpath._table.readings.learning import Reading


def fit_encoder(
    given: CellTable, table: Table, readings: Sequence[Reading], rows: Ints, options: Options
) -> tuple[Encoder, Table, list[Note]]:
    """`table` is `given` by these readings. It comes back as the encoder would read it."""
    needed = [*options.keep, *filter(None, [options.constraints.exposure])]
    kept, in_order = {given.column(name).name for name in needed}, table.in_order(rows)
    uses = {
        cells.name: word_use(column.take(in_order), cells.told.kind, is_kept=cells.name in kept)
        for cells, column in zip(given.columns, table.columns, strict=True)
        if column.is_coded
    }
    texts, unread = {name for name, use in uses.items() if use == "instead"}, _unread(options)
    names, notes = usable_columns(table, in_order, kept, texts, unread)

    used, columns = set(names), list(table.columns)
    chosen: dict[str, Reading] = {}
    for at, (cells, reading) in enumerate(zip(given.columns, readings, strict=True)):
        if cells.name not in used:
            continue
        if isinstance(reading, LabelReading) and cells.name in texts and not unread:
            reading = reading.as_text()
            columns[at] = reading.read(cells, Log())
        elif isinstance(reading, LabelReading) and reading.kind == "text":
            reading = replace(reading, kind="category")
            columns[at] = replace(columns[at], kind="category")
        if isinstance(reading, LabelReading) and (once := _rare(reading, columns[at], rows)).any():
            reading = replace(reading, labels=reading.labels.filter(~once))
            columns[at] = reading.read(cells, Log())
        chosen[cells.name] = reading
    table = replace(table, columns=tuple(columns))
    worded = [] if unread else [name for name in names if uses.get(name)]
    notes += [_read_as_text(name) for name in worded if given.column(name).told.kind != "text"]
    # A bound on the training rows covers the predictor only as it stands, on unlimited inputs.
    limited = not options.rule._is_bound
    return Encoder.fit(table, rows, chosen, worded, limited=limited), table, notes


def _rare(reading: LabelReading, column: Column, rows: Ints) -> Bools:
    """Which of the reading's labels occur in fewer than two rows. A model does not keep those."""
    codes, labels = column.values[rows][~column.missing()[rows]], len(reading.labels)
    return np.bincount(codes, minlength=labels)[:labels] < 2


def _read_as_text(name: str) -> Note:
    message = (
        f"Column {quoted(name)} is taken for free text, and its words are read. "
        "If it only names the rows, leave it out with --drop."
    )
    return Note("free-text", message, name)


def _unread(options: Options) -> str | None:
    """Why no family could read a text. No capacity is known for a learned vocabulary."""
    if not options.rule._holds_out:
        return f"the {options.rule.name} rule cannot score"
    if options.families and not any(family._reads_text for family in options.families):
        return "only the text family reads, and that is not among those named"
    return None
