"""A family and its settings from text such as "svm(gamma=[0.1, 1])". Nothing is evaluated."""

import re
from dataclasses import fields
from typing import Any

from riskpath._core.errors import RiskPathError, unknown_name
from riskpath._core.family import Family
from riskpath._core.text import quoted
from riskpath.families._catalogue import FAMILIES

_TOKEN = re.compile(r"""[\w.+-]+|"[^"]*"|'[^']*'|\S""")
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_WHOLE = re.compile(r"[+-]?[0-9]{1,18}")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_CONSTANTS = {"true": True, "false": False, "none": None}
_END = ""


def spelled_family(text: str) -> Family:
    name, bracket, rest = text.partition("(")
    if (kind := FAMILIES.get(name.strip())) is None:
        raise unknown_name("family", name.strip(), FAMILIES)
    settings = _Reader(text, rest).settings() if bracket else {}
    types = {field.name: field.type for field in fields(kind) if field.init}
    for setting, value in settings.items():
        if setting not in types:
            raise unknown_name(f"{kind.name} setting", setting, types)
        is_switch = types[setting] in (bool, bool | None)
        if isinstance(value, bool) != is_switch and (value is not None or types[setting] is bool):
            must = "must" if is_switch else "cannot"
            raise RiskPathError(f"In {quoted(text)}, {setting} {must} be true or false.")
    return kind(**settings)


class _Reader:
    """Reads what follows the opening bracket."""

    def __init__(self, text: str, rest: str) -> None:
        self.text, self.tokens = text, [_END, *reversed(_TOKEN.findall(rest))]

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        while not self._took(")"):
            if not _WORD.fullmatch(self.tokens[-1]):
                raise self._lacks("a setting's name or ')'")
            name = self.tokens.pop().replace("-", "_")
            if name in settings:
                raise RiskPathError(f"In {quoted(self.text)}, {name} is given twice.")
            if not self._took("="):
                raise self._lacks("'='")
            settings[name] = self._list() if self._took("[") else self._single()
            self._comma_unless(")")
        if self.tokens != [_END]:
            raise self._lacks("nothing more")
        return settings

    def _list(self) -> list[Any]:
        values = []
        while not self._took("]"):
            values.append(self._single())
            self._comma_unless("]")
        return values

    def _single(self) -> Any:
        token = self.tokens[-1]
        if _NUMBER.fullmatch(token):
            return (int if _WHOLE.fullmatch(token) else float)(self.tokens.pop())
        if _WORD.fullmatch(token):
            return _CONSTANTS.get(self.tokens.pop().lower(), token)
        if len(token) > 1 and token[0] in "'\"":
            return self.tokens.pop()[1:-1]
        raise self._lacks("a number or a word")

    def _comma_unless(self, closing: str) -> None:
        if self.tokens[-1] != closing and not self._took(","):
            raise self._lacks(f"',' or '{closing}'")

    def _took(self, token: str) -> bool:
        is_next = self.tokens[-1] == token
        if is_next:
            self.tokens.pop()
        return is_next

    def _lacks(self, wanted: str) -> RiskPathError:
        found = "the end" if self.tokens == [_END] else quoted(self.tokens[-1])
        return RiskPathError(
            f"Cannot read the family {quoted(self.text)}: expected {wanted}, but found {found}. "
            'Write its settings as in "svm(kernel=laplace, gamma=[0.1, 1])".'
        )
