"""Surveys and other tables whose header takes two rows."""

import random

import numpy as np
import pytest

from riskpath._table.cells import Grid
from riskpath._table.layout.header import find_header
from riskpath._table.layout.rows import Pattern
from tests.table.helpers import as_text, as_workbook, codes, contents, read

QUESTIONS = ["Respondent", "Do you cycle?", "Which do you own?", "", "Rank these", "", "Gender"]
OPTIONS = ["", "Response", "Road bike", "City bike", "Price", "Weight", "Response"]
JOINED = [
    *("Respondent", "Do you cycle?", "Which do you own?: Road bike"),
    *("Which do you own?: City bike", "Rank these: Price", "Rank these: Weight", "Gender"),
]


def answers(count):
    draw = random.Random(0)
    return [
        [
            900_100 + 7 * at,
            draw.choice(["Yes", "No"]),
            *(draw.choice([name, ""]) for name in OPTIONS[2:4]),
            *draw.sample([1, 2], 2),
            draw.choice(["Female", "Male"]),
        ]
        for at in range(count)
    ]


def kept(rows, columns):
    return [[row[at] for at in columns] for row in rows]


@pytest.mark.parametrize("count", [8, 120, 3000])
@pytest.mark.parametrize(
    "columns",
    [range(7), [1, 2, 3, 6], [0, 2, 3, 6], [0, 1, 2, 3]],
    ids=["all", "no numbers", "one filler", "options last"],
)
@pytest.mark.parametrize(
    "save", [as_text, lambda rows: as_workbook(Sheet=rows)], ids=["text", "Excel"]
)
def test_questions_are_joined_with_their_options(count, columns, save):
    reading = read(save(kept([QUESTIONS, OPTIONS, *answers(count)], columns)))
    assert contents(reading) == contents(read(as_text(kept([JOINED, *answers(count)], columns))))
    assert codes(reading) == ["two-header-rows"]


def test_a_survey_in_another_language_below_a_title():
    options = [option.replace("Response", "Antwort") for option in OPTIONS]
    rows = kept([QUESTIONS, options, *answers(60)], [1, 2, 3, 6])
    reading = read("Umfrage\n" + as_text(rows))
    assert (reading.table.names, reading.table.rows) == (kept([JOINED], [1, 2, 3, 6])[0], 60)
    assert codes(reading) == ["two-header-rows", "title-rows"]


@pytest.mark.parametrize("groups", ["left,,right,", "left,left,right,right"])
def test_groups_tell_repeated_names_apart(groups):
    found = read(f"{groups}\nx,y,x,y\n1,2,3,4\n5,6,7,8\n").table
    assert (found.names, found.rows) == (["left: x", "left: y", "right: x", "right: y"], 2)


@pytest.mark.parametrize("columns", [[0, 1, 4, 6], [1, 6]], ids=["with numbers", "labels alone"])
@pytest.mark.parametrize(
    "below",
    [
        [["", "Response", "", "", "Response", "", "Response"]],
        [["Q0", "Do you cycle?", "", "", "Rank the price", "", "What is your gender?"]],
        [QUESTIONS, [f'{{"ImportId":"QID{at}"}}' for at in range(7)]],
    ],
    ids=["fillers", "questions", "questions and codes"],
)
def test_rows_that_explain_complete_names_are_skipped(columns, below):
    names = [f"Q{at}" for at in range(7)]
    reading = read(as_text(kept([names, *below, *answers(60)], columns)))
    assert contents(reading) == contents(read(as_text(kept([names, *answers(60)], columns))))
    assert codes(reading) == ["units-rows"]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Report,,,Draft\n,a,b,c\n", ["1", "a", "b", "c"]),
        ("a,,c,d\n", ["a", "2", "c", "d"]),
        ("a,a,c,d\n", ["a", "a_2", "c", "d"]),
        ("Groups,,More,\na,b,c,d\n", ["a", "b", "c", "d"]),
    ],
)
def test_one_row_of_names_is_not_joined_with_a_title_or_with_data(top, names):
    found = read(top + "0,red,1.5,7\n1,blue,2.5,9\n" * 10).table
    assert (found.names, found.rows) == (names, 20)


def test_a_first_row_of_rare_labels_is_data():
    assert read("country,code\nChad,TD\n" + "Peru,PE\nSpain,ES\n" * 50).table.rows == 101


@pytest.mark.parametrize("names", [["left: x", "right: y"], ["x", "y", "x_2", "y_2"]])
def test_new_rows_get_the_names_that_the_model_knows(names):
    grid = Grid.of([["left", "", "right", ""], [*"xyxy"], [*"1234"], [*"5678"]])
    header = find_header(grid, Pattern(grid, np.arange(4)), names, None)
    assert bool(header.joined) == (": " in names[0])


def test_flags_override_the_joining():
    text = as_text([QUESTIONS, OPTIONS, *answers(30)])
    upper = read(text, header=1).table
    assert (upper.names[2:4], upper.rows) == (["Which do you own?", "4"], 30)
    assert read(text, header=2).table.names[2:4] == ["Road bike", "City bike"]
    assert read(text, data_rows=(5, None)).table.names == JOINED
