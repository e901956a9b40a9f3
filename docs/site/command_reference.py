"""Expands `<!-- commands -->` into a section for each command, with the text of its `--help`."""

import html
import inspect

import typer

from riskpath._cli.app import application

MARKER = "<!-- commands -->"


def on_page_markdown(markdown, **_):
    if MARKER not in markdown:
        return markdown
    commands = typer.main.get_command(application()).commands
    return markdown.replace(MARKER, "\n".join(_section(*each) for each in commands.items()))


def _section(name, command):
    context = typer.Context(command, info_name=name)
    usage = " ".join(["riskpath", name, *command.collect_usage_pieces(context)])
    records = filter(None, (each.get_help_record(context) for each in command.params))
    rows = [f"| <code>{_cell(spelling)}</code> | {_cell(text)} |" for spelling, text in records]
    table = ["| Argument or option | Meaning |", "|---|---|", *rows] if rows else []
    description = html.escape(inspect.cleandoc(command.help), quote=False)
    return "\n".join([f"## {name}\n", f"```text\n{usage}\n```\n", description, "", *table, ""])


def _cell(text):
    escaped = html.escape(" ".join(text.split()), quote=False)
    return escaped.translate({ord(mark): f"&#{ord(mark)};" for mark in "|[]*_"})
