"""The flags that say how a table file is written; and `riskpath inspect`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from riskpath._cli import terminal
from riskpath._cli.options import TableFile
from riskpath._core.errors import RiskPathError

if TYPE_CHECKING:
    from riskpath._table.cell_table import CellTable
    from riskpath._table.examples import Examples
    from riskpath._table.log import Log
    from riskpath._table.settings import Expectations, Overrides


def _flag(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


@dataclass(frozen=True)
class TableReader:
    """Reads a file as the flags say. Each field is a flag."""

    sheet: Annotated[str | None, _flag("NAME", "The workbook's sheet, by name or number.")] = None
    encoding: Annotated[str | None, _flag("NAME", "Such as utf-8, cp1252 or shift-jis.")] = None
    separator: Annotated[
        str | None, _flag("CHAR", "comma, semicolon, tab, space, pipe or any one character.")
    ] = None
    quote: Annotated[str | None, _flag("NAME", "Quotes around cells: double, single or none.")] = (
        None
    )
    header: Annotated[str | None, _flag("ROW", "The row of column names, or none.")] = None
    data_rows: Annotated[
        str | None, _flag("FIRST-LAST", "The rows that hold data, such as 3-120 or 3-.")
    ] = None
    decimal: Annotated[str | None, _flag("MARK", "The decimal mark: point or comma.")] = None
    percent: Annotated[
        str | None, _flag("NAME", "Read 45% as 45 (points, the default) or 0.45 (fraction).")
    ] = None
    date_order: Annotated[str | None, _flag("ORDER", "dmy, mdy or ymd.")] = None
    types: Annotated[
        list[str] | None,
        _flag("COL=TYPE", "Read a column as number, category, date or text. Repeatable.", "--type"),
    ] = None
    missing: Annotated[
        list[str] | None, _flag("[COL=]TEXT", "Take this for a missing value too. Repeatable.")
    ] = None
    verbatim: Annotated[
        list[str] | None,
        _flag("COL", "Keep this column's labels as written, NA and letter case too. Repeatable."),
    ] = None

    @property
    def overrides(self) -> "Overrides":
        from riskpath._table.settings import checked_overrides

        return checked_overrides(**vars(self))

    def __call__(
        self, file: Path, log: "Log", expected: "Expectations | None" = None
    ) -> "CellTable":
        from riskpath._table.files import file_cells

        return file_cells(file, self.overrides, log, expected=expected)

    def examples(
        self, file: Path, target: str, *, drop: list[str] | None, **roles: str | None
    ) -> "Examples":
        """`roles` names the column, if any, for other fields of Examples. Two still predict."""
        from riskpath._table.examples import Examples
        from riskpath._table.log import Log

        table = self(file, log := Log())
        sides = {role: table.column(name) for role, name in roles.items() if name is not None}
        if table.column(target) in sides.values():
            raise RiskPathError(
                "The target cannot also be the --group, --time, --weight or --by column."
            )
        apart = [name for role, name in roles.items() if role not in ("by", "times")]
        features = table.without([target, *apart, *(drop or [])])
        dropped = tuple(map(table.column, drop or []))
        return Examples(features, table.column(target), dropped=dropped, log=log, **sides)


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags, in place of its keyword-only parameter `read: TableReader`."""
    own = [p for p in signature(command).parameters.values() if p.name != "read"]
    flags = [
        Parameter(f.name, Parameter.KEYWORD_ONLY, default=None, annotation=f.type)
        for f in fields(TableReader)
    ]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        read = TableReader(**{flag.name: arguments.pop(flag.name, None) for flag in flags})
        command(**arguments, read=read)

    with_flags.__signature__ = Signature([*own, *flags])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in (*own, *flags)}
    return with_flags


@reads_table
def inspect(file: TableFile, json: terminal.JsonFlag = False, *, read: TableReader) -> None:
    """Show how a table file is read, without fitting anything."""
    from riskpath._table.description import reading_record, record_text
    from riskpath._table.log import Log
    from riskpath._table.readings.learning import read_alone

    log = Log()
    record = reading_record(read_alone(read(file, log), log), log)
    terminal.show_notes(log.notes)
    print(terminal.to_json(record) if json else record_text(record))
