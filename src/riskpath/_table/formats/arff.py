"""The columns of an ARFF file, Weka's and OpenML's format."""

import re
from dataclasses import dataclass

import numpy as np

from riskpath._core.errors import RiskPathError
from riskpath._core.table import Kind
from riskpath._core.text import counted, quoted
from riskpath._table import limits
from riskpath._table.cell_table import Cells, CellTable, ColumnHints, distinct_names
from riskpath._table.cells import Grid, require_short
from riskpath._table.log import Log, row_list

_START = re.compile(rb"(?:\s*+%[^\n]*+\n)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,]*+)\s*+(?:,|$)")
# A quote opens only at the start of a value, so the one in O'Neil hides nothing.
_QUOTED_VALUE = rf"(?<![^\s,{{])(?:{_QUOTED})"
# Weka would end the line there, but people write 50% and 10%-20% without quotes.
_PERCENT_SIGN = r"""(?<=[^\s,}'"])%(?=[^\s\w%])|(?<=\d)%$"""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED_VALUE}|[^%]|{_PERCENT_SIGN})*+")
_LABELS = re.compile(rf"\{{((?:{_QUOTED_VALUE}|[^}}])*+)")
_WEIGHT = re.compile(r"(?<=[\s,}])\{\s*+((?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?)\s*+\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: Kind | None
    omitted: str = "0"
    """What a sparse row means by leaving it out."""
    date_order: str | None = None


def is_arff(content: bytes) -> bool:
    return _START.match(content) is not None


def arff_table(content: bytes, log: Log) -> CellTable:
    limits.require_shape(content.count(b"\n"), 1)
    stripped = enumerate(map(str.strip, content.decode().split("\n")), start=1)
    lines = [(number, line) for number, line in stripped if line and line[0] != "%"]
    start = next((at for at, (_, line) in enumerate(lines) if line[:5].lower() == "@data"), None)
    if start is None:
        raise RiskPathError("The ARFF file has no @data line.")
    declarations = [each for each in lines[:start] if each[1].lower().startswith("@attribute")]
    data = lines[start + 1 :]
    limits.require_shape(len(data), len(declarations))
    if not declarations or not data:
        raise RiskPathError(
            f"The ARFF file has no {'rows' if declarations else '@attribute line'}."
        )
    attributes = [_attribute(*declaration) for declaration in declarations]
    rows = np.array([number for number, _ in data])
    texts, weights = zip(*(_weighed(_uncommented(line)) for _, line in data), strict=True)
    grid = Grid.of([_row(*row, attributes) for row in zip(rows.tolist(), texts, strict=True)])
    if len(weighted := rows[np.array(weights) != 1]):
        log.note(
            "instance-weights",
            f"The weights in braces, in {row_list(weighted)}, are not used: each row counts once.",
        )
    names = distinct_names([attribute.name for attribute in attributes], log)
    columns = []
    for name, attribute, cells in zip(names, attributes, grid.cells, strict=True):
        require_short(cells, rows)
        told = ColumnHints(decimal=".", date_order=attribute.date_order)
        columns.append(Cells(name, cells, rows, declared=attribute.kind, told=told))
    return CellTable(tuple(columns), rows, separator=None, is_file=True)


def _uncommented(text: str) -> str:
    found = _BEFORE_COMMENT.match(text) if "%" in text else None
    return found[0].rstrip() if found else text


def _weighed(line: str) -> tuple[str, float]:
    """A row without the {2} that may end it, and that weight."""
    if found := line.endswith("}") and _WEIGHT.search(line, max(0, line.rfind("{"))):
        return line[: found.start()].rstrip().removesuffix(",").rstrip(), float(found[1])
    return line, 1.0


def _attribute(number: int, line: str) -> _Attribute:
    found = _ATTRIBUTE.fullmatch(line)
    name, kind = (_unquoted(found[1]), _uncommented(found[2])) if found else ("", "")
    if labels := _LABELS.match(kind):
        return _Attribute(name, "category", _unquoted(_cells(labels[1])[0]))
    if kind.lower().startswith(("numeric", "real", "integer")):
        return _Attribute(name, "number")
    if kind.lower().startswith("string"):
        return _Attribute(name, None, "")
    if kind.lower().startswith("date"):
        order = "".join(dict.fromkeys(re.findall("[dMy]", kind[4:]))).lower()
        return _Attribute(name, "date", "", order if order in ("dmy", "mdy") else "ymd")
    raise RiskPathError(
        f"Line {number} must declare a numeric, nominal, string or date attribute, "
        f"but it is {quoted(line)}."
    )


def _cells(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return [cell.strip() for cell in line.split(",")]
    cells = [cell.strip() for cell in _CELL.findall(line)]
    return cells if line.endswith(",") else cells[:-1]


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return "" if cell == "?" else cell
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])


def _row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    if line.startswith("{") and line.endswith("}"):
        return _sparse_row(number, line, attributes)
    cells = _cells(line)
    if len(cells) == 1 < len(attributes):
        cells = re.findall(rf"{_QUOTED}|\S+", line)
    if len(cells) == len(attributes) + 1 and not cells[-1]:
        cells.pop()
    if len(cells) != len(attributes):
        raise RiskPathError(
            f"Line {number} has {counted(len(cells), 'value')}, but the file declares "
            f"{counted(len(attributes), 'attribute')}."
        )
    return [_unquoted(cell) for cell in cells]


def _sparse_row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    row = [attribute.omitted for attribute in attributes]
    for entry in filter(None, _cells(line[1:-1])):
        found = re.fullmatch(r"([0-9]{1,9})\s+(.+)", entry)
        if not found or int(found[1]) >= len(row):
            raise RiskPathError(
                f"Line {number} has {quoted(entry)} where an attribute's index and a value belong."
            )
        row[int(found[1])] = _unquoted(found[2])
    return row
