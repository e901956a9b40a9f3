"""The examples in the public docstrings. Each runs in an empty folder, with `rp` and `np`."""

import doctest
import inspect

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


WITH_EXAMPLES = {
    where: value.__doc__
    for where, value in public_objects().items()
    if ">>>" in (value.__doc__ or "")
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
