"""Set systems from files: a 0/1 matrix, or the neighbourhoods of a graph's edge list.

Bytes become text as they do for tables. The table reader's splitting does not serve: it needs
cells in columns, and these files have `%` comments, rows such as 0110, and edges followed by
dictionaries of any length.
"""

import csv
import io
import itertools
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.errors import RiskPathError
from riskpath._core.text import counted, listed, printable, quoted
from riskpath._table.formats.source import as_utf8, decompressed, stored_bytes
from riskpath._table.log import Log
from riskpath.dimension._systems import SetSystem, as_system

_SPREADSHEET_ERROR = r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"
_WORDS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_DECIMAL = re.compile(r"\+?([01])(?:[.,]0*)?(?:e[+-]?0+)?")
_NUMBER = re.compile(
    rf"[+-]?[\d.,]+(e[+-]?\d+)?|nan?|n/a|null|\?|{_SPREADSHEET_ERROR}|", re.IGNORECASE
)

_Lines = list[tuple[int, list[str]]]

_VERTEX_NUMBER = re.compile(r"[+-]?\d{1,40}(\.\d{0,40})?([eE]\+\d\d)?")
_MISSING = re.compile(rf"nan?|n/a|null|none|[+-]?inf|\?|-|{_SPREADSHEET_ERROR}", re.IGNORECASE)
_ZERO_PADDED = re.compile(r"0\d+")
_HEADING = re.compile(
    r"(from|to|source|target|src|dst|dest|destination|head|tail|start|end)"
    r"[ _]?(node|vertex)?[ _]?(id)?"
    r"|(node|vertex|id)[ _]?(id)?[ _]?[12ab]",
    re.IGNORECASE,
)
_MOST_OPENING_LINES = 5

_COMMENT = re.compile(rf'"?(?!{_SPREADSHEET_ERROR})#|%|//|```')
_TRAILING_COMMENT = re.compile(r"\s#(\s.*)?$")
_SAMPLED_LINES = 50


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
    content = _read_bytes(path)
    if content.startswith((b"\x93NUMPY", b"PK\x03\x04", b"%%MatrixMarket")):
        matrix = as_system(_load(path, content), f"'{printable(path)}'")
        return SetSystem(matrix, _numbered(matrix.shape[1]), _numbered(matrix.shape[0]))
    lines = list(_records(path, content))
    if not lines or (len(lines) == 1 and all(map(_is_text, lines[0][1]))):
        raise _problem(path, "has no rows.")
    return _from_text(path, lines)


def _load(path: Path, content: bytes) -> Any:
    from scipy.io import mmread

    source = io.BytesIO(content)
    try:
        if content.startswith(b"PK"):
            return sparse.load_npz(source)
        return mmread(source, spmatrix=False) if content.startswith(b"%") else np.load(source)
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile, zlib.error):
        raise _problem(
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
            raise _problem(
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
            raise _problem(path, f"has {len(header)} names in its header, for {width} columns.")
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
            raise _problem(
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


def neighbourhoods(edges: Iterable[Sequence[Hashable]], *, closed: bool = True) -> SetSystem:
    """The set system of an undirected graph's neighbourhoods.

    Args:
        edges: Pairs of vertices. Repeated edges count once, and a loop only names its vertex.
        closed: Whether a vertex is its own neighbour.

    Returns:
        A system with a row and a column for each vertex.

    Example:
        >>> rp.dimension.neighbourhoods([("a", "b"), ("b", "c")]).matrix.sum(axis=1)
        array([2, 3, 2])
    """
    positions: dict[Hashable, int] = {}
    pairs = edges.tolist() if isinstance(edges, np.ndarray) else edges
    try:
        ends = [positions.setdefault(end, len(positions)) for u, v in pairs for end in (u, v)]
    except (TypeError, ValueError):
        raise RiskPathError("edges must be pairs of vertices, such as [(0, 1), (1, 2)].") from None
    if not ends:
        raise RiskPathError("edges must hold at least one pair of vertices.")
    first, second = np.reshape(ends, (-1, 2)).T
    first, second = first[first != second], second[first != second]
    selves = np.arange(len(positions) if closed else 0)
    entries = np.concatenate([first, second, selves]), np.concatenate([second, first, selves])
    matrix = sparse.csr_array((np.ones(len(entries[0]), bool), entries), (len(positions),) * 2)
    return SetSystem(matrix, tuple(positions), tuple(positions))


def read_graph(path: str | os.PathLike[str], *, closed: bool = True) -> SetSystem:
    """Read an edge list: two vertices a line, and perhaps weights after them.

    Args:
        path: A text file, which may be compressed and may have comments and a header.
        closed: Whether a vertex is its own neighbour.

    Returns:
        The graph's `neighbourhoods`. If every vertex is a whole number, the names are integers.

    Example:
        >>> np.savetxt("edges.txt", [[1, 2], [2, 3]], fmt="%d")
        >>> rp.dimension.read_graph("edges.txt").points
        (1, 2, 3)
    """
    path = Path(path)
    content = _read_bytes(path)
    lines = list(_records(path, content))
    notes, (left, right) = [], (0, 1)
    if content.startswith(b"%%MatrixMarket"):
        del lines[:1]  # the matrix's size
    elif opening := _opening_lines(lines):
        notes.append(f"Line {lines[opening - 1][0]} was taken for a header.")
        left, right = _vertex_columns(lines[opening - 1][1])
        del lines[:opening]
    if not lines:
        raise _problem(path, "has no edges.")
    if _check_widths(path, lines, left, right) > 2:
        notes.append(f"Only columns {left + 1} and {right + 1} were read.")

    texts = [(fields[left], fields[right]) for _, fields in lines]
    names, doubts = _names(path, list(dict.fromkeys(itertools.chain.from_iterable(texts))))
    edges = [(names[first], names[second]) for first, second in texts]
    if not closed and (loops := sum(first == second for first, second in edges)):
        notes.append(f"Ignored {counted(loops, 'loop')}: no vertex is its own open neighbour.")
    return replace(neighbourhoods(edges, closed=closed), notes=(*notes, *doubts))


def _opening_lines(lines: _Lines) -> int:
    """How many lines are a title or a header: words above numbers, or the usual column names."""

    def numeric(fields: list[str]) -> list[bool]:
        return [_whole(field) is not None for field in fields[:2]]

    opening = 0
    for count, (_, fields) in enumerate(lines[:_MOST_OPENING_LINES], start=1):
        if any(numeric(fields)):
            only_numbers = count > 1 and all(all(numeric(rest)) for _, rest in lines[count - 1 :])
            return opening or (count - 1 if only_numbers else 0)
        if not opening and sum(bool(_HEADING.fullmatch(field)) for field in fields) >= 2:
            opening = count
    return opening


def _vertex_columns(header: list[str]) -> tuple[int, int]:
    named = [column for column, name in enumerate(header) if _HEADING.fullmatch(name)]
    if len(named) >= 2:
        return named[0], named[1]
    return (0, 1) if header[0] else (1, 2)  # a data frame's index has no name


def _check_widths(path: Path, lines: _Lines, left: int, right: int) -> int:
    first_number, width = lines[0][0], len(lines[0][1])
    for number, fields in lines:
        if len(fields) <= right or not fields[left] or not fields[right]:
            text = quoted(" ".join(fields).strip())
            raise _problem(path, f"must have two vertices on each line; line {number} has {text}.")
        # NetworkX writes an edge's attributes as a dictionary, of any length.
        if len(fields) != width and not (len(fields) > 2 and fields[2].startswith("{")):
            raise _problem(
                path,
                f"is not an edge list: line {number} has {len(fields)} entries, and line "
                f"{first_number} has {width}. Write one edge on each line.",
            )
    if width > 2 and all({"0", "1"}.issuperset(fields) for _, fields in lines):
        raise _problem(path, "is a 0/1 matrix, not an edge list. Leave out --graph.")
    return width


def _names(path: Path, texts: list[str]) -> tuple[dict[str, Any], list[str]]:
    """Each vertex's name, and notes on those that look like slips.

    Names are integers if all are whole numbers; a leading zero marks a code, which stays as it is.
    """
    numbers = {text: _whole(text) for text in texts}
    words = [text for text, number in numbers.items() if number is None]
    if not words and not any(map(_ZERO_PADDED.fullmatch, texts)):
        return numbers, []
    doubts = []
    if words and all(map(_MISSING.fullmatch, words)):
        raise _problem(path, f"has {listed(words)} in place of a vertex.")
    if 0 < 4 * len(words) < len(texts):
        doubts.append(f"Most vertices are numbers, but not {listed(words)}.")
    spellings: dict[str, list[str]] = {}
    for word in words:
        plain = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
        spellings.setdefault(plain, []).append(word)
    if alike := next((group for group in spellings.values() if len(group) > 1), None):
        doubts.append(f"Names such as {listed(alike)} were read as different vertices.")
    return {text: text for text in texts}, doubts


def _whole(text: str) -> int | None:
    if not _VERTEX_NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number == int(number) else None


def _problem(path: Path, message: str) -> RiskPathError:
    return RiskPathError(f"'{printable(path)}' {message}")


def _read_bytes(path: Path) -> bytes:
    stored = stored_bytes(path)
    try:
        return decompressed(stored, Log())
    except RiskPathError as error:
        raise _problem(path, f"cannot be read. {error}") from None


def _records(path: Path, content: bytes) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and fields, without comments, empty lines and empty fields at the end."""
    lines = [
        (number, line)
        for number, line in enumerate(_lines(path, content), start=1)
        if (bare := line.strip()) and not _COMMENT.match(bare)
    ]
    if lines and lines[0][1].lower().startswith("sep="):  # Excel's hint
        del lines[0]
    separator = _separator([line for _, line in lines[-_SAMPLED_LINES:]])
    for number, line in lines:
        if "#" in line and '"' not in line:
            line = _TRAILING_COMMENT.sub("", line)
        if '"' in line:
            fields = _quoted_fields(path, number, line, separator)
        elif separator is None:
            fields = line.split()
        else:
            fields = [field.strip() for field in line.split(separator)]
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            yield number, fields


def _lines(path: Path, content: bytes) -> list[str]:
    try:
        text = as_utf8(content, None, Log()).decode()
    except RiskPathError:  # its advice names flags and formats that only tables have
        raise _problem(path, "is not a text file. Save it as CSV or plain text in UTF-8.") from None
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").split("\n")


def _separator(sample: list[str]) -> str | None:
    """The mark that most lines share, or None for runs of white space."""
    bare = [re.sub(r'"[^"]*"|\{.*\}|\s#\s.*', "0", line) for line in sample]
    for mark in "\t;|,":
        if 2 * sum(mark in line for line in bare) >= len(bare):
            # Tabs among plain numbers are white space like any other.
            padded = mark == "\t" and all(re.fullmatch(r"[\d\s.+-]*", line) for line in bare)
            return None if padded else mark
    return None


def _quoted_fields(path: Path, number: int, line: str, separator: str | None) -> list[str]:
    if separator is None:
        line = line.replace("\t", " ").strip()
    try:
        fields = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error as error:
        raise _problem(path, f"cannot be read at line {number}: {error}.") from None
    return [field.strip() for field in fields]
