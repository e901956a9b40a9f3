"""Nothing public may go or change, and nothing may become public by accident."""

import inspect

import pytest
from sklearn.model_selection import GridSearchCV

import riskpath as rp
from tests.interface.surface import PINNED, flags, json_keys, params, python_names, shown


def pinned(kinds):
    return {line for line in PINNED.read_text().splitlines() if line.startswith(kinds)}


@pytest.mark.parametrize(
    ("listing", "kinds"), [(python_names, ("name", "result")), (flags, "command")]
)
def test_the_public_interface_is_the_pinned_one(listing, kinds):
    assert set(listing()) == pinned(kinds)


@pytest.mark.parametrize(("listing", "kind"), [(json_keys, "json"), (params, "params")])
def test_every_pinned_key_is_written_and_every_key_in_the_manual_is_pinned(listing, kind):
    written = set(listing())
    assert set(shown(written)) <= pinned(kind) <= written


def test_the_search_takes_what_scikit_learns_takes():
    assert str(inspect.signature(rp.PathSearchCV)) == str(inspect.signature(GridSearchCV))
