import json
from contextlib import suppress
from dataclasses import fields

import pytest

import riskpath as rp
from riskpath.families import SVM, KernelRidge, Linear, Tree
from riskpath.families._catalogue import FAMILIES
from riskpath.families._spelling import spelled_family
from tests.command import run
from tests.samples import mixed_frame


@pytest.mark.parametrize(
    ("text", "family"),
    [
        ("boosting(symmetric=false)", rp.families.Boosting(symmetric=False)),
        ("tree", Tree()),
        (" tree ( ) ", Tree()),
        ("linear(constrained=true)", Linear(constrained=True)),
        ("linear(constrained=False, levels=None,)", Linear()),
        ("tree(min-leaf=5, levels=[4, 2])", Tree(min_leaf=5, levels=[2, 4])),
        ("svm(kernel=laplace, gamma=[.5, 1e-2])", SVM(kernel="laplace", gamma=[0.01, 0.5])),
        ("kernel-ridge(kernel='linear')", KernelRidge(kernel="linear")),
    ],
)
def test_settings_are_read(text, family):
    assert spelled_family(text) == family


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("liner(constrained=true)", "no family 'liner'. Did you mean 'linear'"),
        ("linear(constraned=true)", "no linear setting 'constraned'. Did you mean 'constrained'"),
        ("linear(constrained=no)", "must be true or false"),
        ("svm(epsilon=true)", "cannot be true or false"),
        ("linear(constrained)", "expected '=', but found '\\)'"),
        ("linear(constrained=true", "but found the end"),
        ("linear() tree", "expected nothing more"),
        ("tree(min_leaf=1, min_leaf=2)", "given twice"),
        ("tree(min_leaf=2*3)", "but found '\\*'"),
        ("tree(min_leaf=int(2))", "but found '\\('"),
        ("tree(levels=[[1]])", "expected a number or a word"),
        ("svm(_adaptation=1)", "a setting's name"),
        ("svm(kernel='linear)", "expected a number or a word"),
        ("tree(min_leaf=0)", "min_leaf must be a whole number"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(rp.RiskPathError, match=message):
        spelled_family(text)


@pytest.mark.parametrize("value", ["x", "''", "none", "-1", "1e999", "9" * 5000, "[]", "[x, 1]"])
def test_no_value_of_any_setting_raises_another_kind_of_error(value):
    for name, kind in FAMILIES.items():
        for field in fields(kind):
            with suppress(rp.RiskPathError):
                spelled_family(f"{name}({field.name}={value})")


def test_select_and_the_command_take_them(tmp_path):
    (X, y), text = mixed_frame("binary"), "linear(constrained=true, levels=[1, 2])"
    assert rp.select(X, y, families=text).paths["linear"].params[1] == {"norm": 2}
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    command = ["select", "rows.csv", "--target", "y", "--json", "--family"]
    outcome = run(*command, text, folder=tmp_path)
    assert json.loads(outcome.out)["paths"]["linear"]["levels"] == [1, 2]
    for name in ("select", "forecast"):
        outcome = run(name, *command[1:], "linear(norm=1)", folder=tmp_path)
        assert outcome.status == 2 and "no linear setting 'norm'" in outcome.err
