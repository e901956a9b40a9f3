"""Expands `<!-- api: MODULE -->` and `<!-- api: results -->` into mkdocstrings' directives.

The names come from the walk that pins the public interface, so the reference lists all of it.
"""

import re
from importlib import import_module
from types import ModuleType

from tests.interface.surface import result_types

MARKER = re.compile(r"^<!-- api: ([\w.]+) -->$", re.MULTILINE)


def on_page_markdown(markdown, **_):
    return MARKER.sub(lambda found: _section(found[1]), markdown)


def _section(name):
    if name == "results":
        kinds = sorted(result_types(), key=lambda kind: kind.__name__)
        # Users never construct a result, so each field is listed in place of a constructor.
        options = {"merge_init_into_class": "false", "show_if_no_docstring": "true"}
        return "\n".join(_entry(kind, **options) for kind in kinds)
    module = import_module(name)
    offered = [getattr(module, each) for each in sorted(module.__all__, key=_functions_first)]
    level = 2 if name == "riskpath" else 3
    return "\n".join(
        _entry(each, heading_level=level) for each in offered if not isinstance(each, ModuleType)
    )


def _functions_first(name):
    return name[0].isupper(), name


def _entry(value, **options):
    settings = "".join(f"      {key}: {setting}\n" for key, setting in options.items())
    return f"::: {value.__module__}.{value.__qualname__}\n    options:\n{settings}"
