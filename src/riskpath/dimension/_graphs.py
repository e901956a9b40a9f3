"""A graph's neighbourhoods as a set system, from edges in memory or in a file."""

import itertools
import os
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from riskpath._core.errors import RiskPathError
from riskpath._core.text import counted, listed, quoted
from riskpath.dimension._files import SPREADSHEET_ERROR, problem, read_bytes, records
from riskpath.dimension._systems import SetSystem

_NUMBER = re.compile(r"[+-]?\d{1,40}(\.\d{0,40})?([eE]\+\d\d)?")
_MISSING = re.compile(rf"nan?|n/a|null|none|[+-]?inf|\?|-|{SPREADSHEET_ERROR}", re.IGNORECASE)
_ZERO_PADDED = re.compile(r"0\d+")
_HEADING = re.compile(
    r"(from|to|source|target|src|dst|dest|destination|head|tail|start|end)"
    r"[ _]?(node|vertex)?[ _]?(id)?"
    r"|(node|vertex|id)[ _]?(id)?[ _]?[12ab]",
    re.IGNORECASE,
)
_MOST_OPENING_LINES = 5

_Lines = list[tuple[int, list[str]]]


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
    content = read_bytes(path)
    lines = list(records(path, content))
    notes, (left, right) = [], (0, 1)
    if content.startswith(b"%%MatrixMarket"):
        del lines[:1]  # the matrix's size
    elif opening := _opening_lines(lines):
        notes.append(f"Line {lines[opening - 1][0]} was taken for a header.")
        left, right = _vertex_columns(lines[opening - 1][1])
        del lines[:opening]
    if not lines:
        raise problem(path, "has no edges.")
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
            raise problem(path, f"must have two vertices on each line; line {number} has {text}.")
        # NetworkX writes an edge's attributes as a dictionary, of any length.
        if len(fields) != width and not (len(fields) > 2 and fields[2].startswith("{")):
            raise problem(
                path,
                f"is not an edge list: line {number} has {len(fields)} entries, and line "
                f"{first_number} has {width}. Write one edge on each line.",
            )
    if width > 2 and all({"0", "1"}.issuperset(fields) for _, fields in lines):
        raise problem(path, "is a 0/1 matrix, not an edge list. Leave out --graph.")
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
        raise problem(path, f"has {listed(words)} in place of a vertex.")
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
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number == int(number) else None
