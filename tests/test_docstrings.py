"""The public docstrings are complete, and their examples run with only `rp` and `np` imported."""

import doctest
import inspect
import re

import numpy as np
import pytest

import riskpath as rp
from tests.interface.surface import members, offered, result_types

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def public_objects():
    """Every public function and class, every result, and their methods and properties."""
    found = {value: where for where, value in offered(rp)}
    found |= {kind: kind.__name__ for kind in result_types()}
    for kind in [each for each in found if inspect.isclass(each)]:
        for name in members(kind):
            member = inspect.getattr_static(kind, name, None)
            for wrapped in ("__func__", "fget", "func"):
                member = getattr(member, wrapped, member)
            if inspect.isfunction(member):
                found.setdefault(member, f"{found[kind]}.{name}")
    return {where: value for value, where in found.items()}


def arguments(value):
    """A class's are those of its constructor, unless it inherits that from another library."""
    if inspect.isclass(value):
        value = value.__init__
        if not getattr(value, "__module__", "").startswith("riskpath"):
            return []
    names = inspect.signature(value).parameters
    return [name for name in names if name not in ("self", "cls") and name[0] != "_"]


PUBLIC, RESULTS = public_objects(), set(result_types())
WITH_EXAMPLES = {
    where: value.__doc__ for where, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")
}
# Users never construct a result, and a method without arguments says what it is in one line.
CALLED = dict(offered(rp)) | {
    where: value for where, value in PUBLIC.items() if value not in RESULTS and arguments(value)
}


@pytest.mark.parametrize("name", sorted(WITH_EXAMPLES))
def test_the_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"rp": rp, "np": np}
    example = doctest.DocTestParser().get_doctest(WITH_EXAMPLES[name], names, name, None, None)
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(
        example, out=report.append
    )
    assert outcome.attempted
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize("name", sorted(where for where, _ in offered(rp)))
def test_every_public_function_and_class_has_an_example(name):
    assert name in WITH_EXAMPLES


@pytest.mark.parametrize("name", sorted(CALLED))
def test_every_argument_and_the_result_are_described(name):
    value = CALLED[name]
    text = inspect.getdoc(value) or ""
    assert set(arguments(value)) <= set(re.findall(r"^    \**(\w+):", text, re.MULTILINE))
    if inspect.isfunction(value) and value.__annotations__["return"] is not None:
        assert "\nReturns:\n" in text
