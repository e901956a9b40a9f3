"""Reading a 0/1 matrix from text, or from NumPy's and SciPy's own formats."""

import io
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.text import counted, printable, quoted
from riskpath.dimension._files import SPREADSHEET_ERROR, problem, read_bytes, records
from riskpath.dimension._systems import SetSystem, as_system

_WORDS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_DECIMAL = re.compile(r"\+?([01])(?:[.,]0*)?(?:e[+-]?0+)?")
_NUMBER = re.compile(
    rf"[+-]?[\d.,]+(e[+-]?\d+)?|nan?|n/a|null|\?|{SPREADSHEET_ERROR}|", re.IGNORECASE
)

_Lines = list[tuple[int, list[str]]]


def read_matrix(path: str | os.PathLike[str]) -> SetSystem:
    """Read a 0/1 matrix, with a row for each hypothesis and a column for each point.

    Args:
        path: Text, `.npy`, SciPy's sparse `.npz` or Matrix Market. Text may be compressed, and may
            have comments, a header and a first column of row names.

    Returns:
        The set system. Rows and columns without names are called 1, 2, and so on.

    Example:
        >>> np.savetxt("sets.csv", [[0, 1, 1], [1, 0, 1]], fmt="%d", delimiter=",")
        >>> rp.dimension.read_matrix("sets.csv").points
        ('1', '2', '3')
    """
    path = Path(path)
    content = read_bytes(path)
    if content.startswith((b"\x93NUMPY", b"PK\x03\x04", b"%%MatrixMarket")):
        matrix = as_system(_load(path, content), f"'{printable(path)}'")
        return SetSystem(matrix, _numbered(matrix.shape[1]), _numbered(matrix.shape[0]))
    lines = list(records(path, content))
    if not lines or (len(lines) == 1 and all(map(_is_text, lines[0][1]))):
        raise problem(path, "has no rows.")
    return _from_text(path, lines)


def _load(path: Path, content: bytes) -> Any:
    from scipy.io import mmread

    source = io.BytesIO(content)
    try:
        if content.startswith(b"PK"):
            return sparse.load_npz(source)
        return mmread(source, spmatrix=False) if content.startswith(b"%") else np.load(source)
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile, zlib.error):
        raise problem(
            path,
            "cannot be read as a matrix. Save it as CSV, or with numpy.save or "
            "scipy.sparse.save_npz.",
        ) from None


def _from_text(path: Path, lines: _Lines) -> SetSystem:
    notes = []
    if all(len(fields) == 1 and not fields[0].strip("01") for _, fields in lines):
        lines = [(number, list(fields[0])) for number, fields in lines]  # rows such as 0110
    while len(lines) > 1 and len(lines[0][1]) == 1 < len(lines[-1][1]) and _is_text(lines[0][1][0]):
        notes.append(f"Line {lines.pop(0)[0]} was taken for a title.")
    header = lines.pop(0)[1] if len(lines) > 1 and _is_header(lines[0][1]) else None

    width = len(lines[0][1])
    for number, fields in lines:
        if len(fields) != width:
            raise problem(
                path,
                f"is ragged: line {number} has {counted(len(fields), 'entry', 'entries')}, "
                f"and line {lines[0][0]} has {width}.",
            )
    firsts = [fields[0] for _, fields in lines]
    unnamed_corner = header is not None and (not header[0] or len(header) == width - 1)
    named = width > 1 and (
        unnamed_corner or all(map(_is_text, firsts)) or _counts_rows(firsts, header)
    )
    values = _values(path, lines, skip=int(named))

    points = _numbered(values.shape[1])
    if header is not None:
        if len(header) not in (width, values.shape[1]):
            raise problem(path, f"has {len(header)} names in its header, for {width} columns.")
        points = tuple(header[-values.shape[1] :])
        if len(set(points)) < len(points):
            notes.append("Names repeat in the header, so the columns are numbered instead.")
            points = _numbered(len(points))
    hypotheses = tuple(firsts) if named else _numbered(len(lines))
    return SetSystem(sparse.csr_array(values), points, hypotheses, tuple(notes))


def _values(path: Path, lines: _Lines, *, skip: int) -> Any:
    meanings: dict[str, int | None] = {}
    values = np.empty((len(lines), len(lines[0][1]) - skip), bool)
    for row, (number, fields) in enumerate(lines):
        meanings.update({field: _bit(field) for field in set(fields[skip:]).difference(meanings)})
        bits = [meanings[field] for field in fields[skip:]]
        if None in bits:
            column = skip + bits.index(None)
            advice = " If it is an edge list, add --graph." if len(fields) <= 3 else ""
            raise problem(
                path,
                f"must hold only 0 and 1, but line {number}, column {column + 1} "
                f"has {quoted(fields[column]) if fields[column] else 'nothing'}.{advice}",
            )
        values[row] = bits
    return values


def _bit(field: str) -> int | None:
    plain = field.lower().strip("'")
    decimal = _DECIMAL.fullmatch(plain)
    return int(decimal[1]) if decimal else _WORDS.get(plain)


def _is_text(field: str) -> bool:
    return _bit(field) is None and not _NUMBER.fullmatch(field)


def _is_header(fields: list[str]) -> bool:
    """Names, or the numbers that a data frame gives its columns; not a row with one slip."""
    rest = fields[1:] or fields
    corner_is_empty = not fields[0] and _is_run(rest)
    return 2 * sum(map(_is_text, rest)) > len(rest) or _is_run(fields) or corner_is_empty


def _counts_rows(firsts: list[str], header: list[str] | None) -> bool:
    return header is not None and _is_text(header[0]) and _is_run(firsts)


def _is_run(fields: list[str]) -> bool:
    """Whether the fields count up from 0 or 1, far enough to be no row of labels."""
    counts = [[str(start + step) for step in range(len(fields))] for start in (0, 1)]
    return len(fields) > 2 and fields in counts


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))
