"""Small pieces of HTML for notebooks. They set no colours, and so suit any theme."""

from collections.abc import Mapping, Sequence
from html import escape


def card(headline: str, facts: Mapping[str, str] | None = None) -> str:
    rows = (f"<tr>{_cell('th', k)}{_cell('td', v)}</tr>" for k, v in (facts or {}).items())
    return f"<p><b>{escape(headline)}</b></p>" + (_table("".join(rows)) if facts else "")


def grid(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    tagged = [("th", heading), *(("td", row) for row in rows)]
    return _table("".join(f"<tr>{''.join(_cell(t, c) for c in row)}</tr>" for t, row in tagged))


def _table(rows: str) -> str:
    return f'<table style="margin-left:0">{rows}</table>'


def _cell(tag: str, text: str) -> str:
    return f'<{tag} style="text-align:left">{escape(text)}</{tag}>'
