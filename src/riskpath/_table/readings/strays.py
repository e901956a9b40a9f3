"""Telling the user about cells that a reading cannot take, or takes with a doubt."""

import numpy as np

from riskpath._core.arrays import Bools
from riskpath._core.text import counted, quoted
from riskpath._table.cell_table import Cells
from riskpath._table.log import Log, row_list

_SHOWN = 3
_FEWEST_TELLING = 5


def shown_cells(cells: Cells, chosen: Bools) -> str:
    """Such as "'n/k' in row 4, 'x' in row 9"."""
    places = np.flatnonzero(chosen)
    first = cells.take(places[:_SHOWN])
    pairs = zip(first.texts, first.rows, strict=True)
    shown = ", ".join(f"{quoted((text or '').strip())} in row {row}" for text, row in pairs)
    more = f", and more in {row_list(cells.rows[places[_SHOWN:]])}" if len(places) > _SHOWN else ""
    return shown + more


def note_strays(cells: Cells, strays: Bools, noun: str, log: Log) -> None:
    if not strays.any():
        return
    name = cells.name
    advice = (
        "" if cells.told.kind else f" To keep labels, pass --type {quoted(name + '=category')}."
    )
    log.note(
        "stray-text",
        f"Column {quoted(name)} holds {noun}s, but has {shown_cells(cells, strays)}; "
        f"{counted(int(strays.sum()), 'cell')} taken as missing.{advice}",
        name,
    )


def prevails(contrary: Bools, conforming: Bools) -> bool:
    """Whether the cells that contradict a reading are the rule here, rather than slips."""
    return bool(contrary.sum() >= max(_FEWEST_TELLING, conforming.sum() + 1))
