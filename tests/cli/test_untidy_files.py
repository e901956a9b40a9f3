"""A file to predict on may be saved differently from the training file."""

import pytest

from tests.command import run
from tests.table.helpers import NAMES, as_text, as_workbook, clean_rows, days

ROWS = [
    [day, city, age, income, "yes" if city == "Paris" or income > 60_000 else "no"]
    for day, city, age, income, _ in clean_rows(150)
]
FEATURES = [row[:-1] for row in ROWS]
QUICK = ("--family", "linear", "--jobs", 1, "--no-certify")


def trained(folder, rows, target, *flags):
    """A function from a file's content to the outcome of predicting on it."""
    (folder / "train.csv").write_text(as_text(rows), encoding="utf-8")
    outcome = run(
        "select", "train.csv", "--target", target, "--out", "run", *QUICK, *flags, folder=folder
    )
    assert outcome.status == 0, outcome.err

    def predict(content, *flags):
        (folder / "new").write_bytes(content.encode() if isinstance(content, str) else content)
        return run("predict", "run/model.riskpath", "new", *flags, folder=folder)

    return predict


def labels(outcome):
    assert outcome.status == 0, outcome.err
    return outcome.out.splitlines()[1:]


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("named"), [NAMES, *ROWS], "member")


@pytest.fixture(scope="module")
def answers(predict):
    answers = labels(predict(as_text([NAMES, *ROWS])))
    assert sum(answer == row[-1] for answer, row in zip(answers, ROWS, strict=True)) > 135
    return answers


SAVINGS = {
    "german": as_text([NAMES, *ROWS], delimiter=";").replace(".", ",").encode("cp1252"),
    "upper case": as_text([NAMES, *ROWS]).upper(),
    "reordered": as_text([[*row[-2::-1], "03/04/2025"] for row in [NAMES, *ROWS]]),
    "workbook": as_workbook(Sheet=[["New members"], NAMES, *ROWS]),
    "day numbers": as_text([NAMES, *([days(row[0]) + 25_569, *row[1:]] for row in ROWS)]),
    "no header": as_text(FEATURES),
    "no header, with target": as_text(ROWS),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_the_same_rows_get_the_same_predictions(predict, answers, name):
    outcome = predict(SAVINGS[name])
    assert labels(outcome) == answers
    assert "never saw" not in outcome.err


@pytest.mark.parametrize("at", [0, 1, 7])
@pytest.mark.parametrize("header", [[], [NAMES[:-1]]])
def test_a_single_row(predict, answers, at, header):
    assert labels(predict(as_text([*header, FEATURES[at]]))) == [answers[at]]


def test_one_prediction_for_each_row(predict, answers):
    first, second, empty = FEATURES[0], FEATURES[1], [""] * 4
    (unknown,) = labels(predict(as_text([NAMES[:-1], empty])))
    for rows, expected in [
        ([empty, first, empty, second], [unknown, answers[0], unknown, answers[1]]),
        ([["?"] * 4, first, empty], [unknown, answers[0], unknown]),
        ([first, [], second, []], answers[:2]),
        ([first, second, empty, empty, empty], answers[:2]),
    ]:
        outcome = predict(as_text([NAMES[:-1], *rows]))
        assert labels(outcome) == expected
        assert "empty" in outcome.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("day,city,age\n2024-01-01,Paris,30\n", "'income'"),
        ("day,city,age,income\n03/04/2024,Paris,30,5\n", "--date-order"),
        ("2024-01-01,Paris,30\n", "no names to match them by"),
    ],
)
def test_what_cannot_be_predicted_is_refused_with_the_cause(predict, text, cause):
    outcome = predict(text)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize("place", [0, 2, 4])
def test_headerless_files_with_or_without_the_target(tmp_path, answers, place):
    def placed(target):
        return [[*row[:place], target(row), *row[place:-1]] for row in ROWS]

    predict = trained(tmp_path, placed(lambda row: row[-1]), place + 1)
    for rows in (placed(lambda row: row[-1]), placed(lambda row: "?"), FEATURES):
        assert labels(predict(as_text(rows))) == answers
    assert labels(predict(as_text(FEATURES[:1]))) == answers[:1]


def test_a_dropped_column_of_a_headerless_file_keeps_its_place(tmp_path, answers):
    rows = [[at % 7, *row] for at, row in enumerate(ROWS)]
    predict = trained(tmp_path, rows, 6, "--drop", 1)
    for table in (rows, [row[:-1] for row in rows], FEATURES):
        assert labels(predict(as_text(table))) == answers


@pytest.mark.parametrize(
    "classes",
    [("007", "012"), ("NA", "EU"), ("None", "Mild"), ("-", "+"), ("1e3", "2e3"), ("0", "1")],
)
def test_classes_come_back_as_written(tmp_path, classes):
    rows = [[at % 10, classes[at % 10 > 4]] for at in range(60)]
    predict = trained(tmp_path, [["x", "y"], *rows], "y")
    assert labels(predict("x\n0\n9\n")) == list(classes)


def test_the_models_labels_explain_a_new_file(tmp_path):
    codes = ["007", "NA", "EU", "Yes"]
    rows = [[code, f"is {code}"] for code in codes * 15]
    predict = trained(tmp_path, [["code", "y"], *rows], "y", "--verbatim", "code")
    for written, code in zip(["7", "NA", "eu", " YES"], codes, strict=True):
        assert labels(predict(f"Code\n{written}\n")) == [f"is {code}"]


@pytest.mark.parametrize(
    "written", ["1.234567890123456e-7", "1.234567890123456e15", "1234567890123456789.0"]
)
def test_a_class_may_be_a_number_of_many_digits(tmp_path, written):
    rows = [["x", "y"], *([str(x), written if x >= 20 else "0"] for x in range(40))]
    predict = trained(tmp_path, rows, "y", "--task", "classification")
    assert list(map(float, labels(predict("x\n1\n39\n")))) == [0, float(written)]
