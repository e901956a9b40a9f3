"""The lines of a text file as people save them, cut into fields.

Bytes become text as they do for tables. The table reader's splitting does not serve: it needs
cells in columns, and these files have `%` comments, rows such as 0110, and edges followed by
dictionaries of any length.
"""

import csv
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from riskpath._core.errors import RiskPathError
from riskpath._core.text import printable
from riskpath._table.formats.source import as_utf8, decompressed, stored_bytes
from riskpath._table.log import Log

SPREADSHEET_ERROR = r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"
_COMMENT = re.compile(rf'"?(?!{SPREADSHEET_ERROR})#|%|//|```')
_TRAILING_COMMENT = re.compile(r"\s#(\s.*)?$")
_SAMPLED_LINES = 50


def problem(path: Path, message: str) -> RiskPathError:
    return RiskPathError(f"'{printable(path)}' {message}")


def read_bytes(path: Path) -> bytes:
    stored = stored_bytes(path)
    try:
        return decompressed(stored, Log())
    except RiskPathError as error:
        raise problem(path, f"cannot be read. {error}") from None


def records(path: Path, content: bytes) -> Iterator[tuple[int, list[str]]]:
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
        raise problem(path, "is not a text file. Save it as CSV or plain text in UTF-8.") from None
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
        raise problem(path, f"cannot be read at line {number}: {error}.") from None
    return [field.strip() for field in fields]
