"""The scripts in examples/ that a page of the manual points to."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import riskpath as rp
from tests.samples import mixed_frame

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_the_lasso_wins_where_few_columns_matter(capsys):
    with pytest.warns(UserWarning, match="cannot be saved"):
        runpy.run_path(str(EXAMPLES / "own_family.py"), run_name="__main__")
    summary = capsys.readouterr().out
    assert summary.startswith("Model        lasso (level = ") and "linear" in summary


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_the_reasons_for_a_row_add_up_and_blame_the_right_column(task, tmp_path, capsys):
    pytest.importorskip("shap")
    example = runpy.run_path(str(EXAMPLES / "row_reasons.py"))
    X, y = mixed_frame(task)
    model = rp.select(X, y, families="linear").model
    rows = X[:3].assign(size=[-3.0, 3.0, np.nan], age=50)
    moves, mean = example["reasons"](model, X[:20], rows)
    predicted = model.predict_proba(rows)[:, 1] if model.classes else model.predict(rows)
    np.testing.assert_allclose(moves.sum(axis=1) + mean, predicted, atol=1e-6)
    assert list(moves[:2].abs().idxmax(axis=1)) == ["size", "size"]

    model.save(tmp_path / "model")
    X.to_csv(tmp_path / "usual.csv", index=False)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    example["main"](*(tmp_path / name for name in ("model", "usual.csv", "rows.csv")))
    assert "mostly from size -" in capsys.readouterr().out
