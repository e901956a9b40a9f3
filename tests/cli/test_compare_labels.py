"""Labels that are written one way among the truths and another among the predictions."""

import pandas as pd

from tests.command import run


def compared(folder, truth, *flags):
    guesses = ["stayed", "left"] * 20
    frame = pd.DataFrame({"y": truth, "a": guesses, "b": guesses[::-1], "s": range(40)})
    frame.to_csv(folder / "scored.csv", index=False)
    return run("compare", "scored.csv", "--target", "y", *flags, folder=folder)


def test_a_class_that_is_often_predicted_and_never_true_is_pointed_out(tmp_path):
    flags = "--predicted", "a", "--predicted", "b"
    done = compared(tmp_path, ["retained", "left"] * 20, *flags)
    assert done.status == 0
    assert "In 20 rows, 'a' predicts a class that no row has: 'stayed'" in done.err
    assert not compared(tmp_path, ["stayed", "left"] * 20, *flags).err


def test_a_misspelt_class_is_named_where_one_column_of_scores_cannot_serve(tmp_path):
    done = compared(tmp_path, ["stayd", "left"] + ["stayed", "left"] * 19, *["--score", "s"] * 2)
    assert done.status == 2
    assert "3 classes ('left', 'stayd', 'stayed')" in done.err
