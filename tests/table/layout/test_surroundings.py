"""Preambles, legends and second tables around a table; and files of one text column."""

import pytest

from riskpath import RiskPathError
from riskpath._table.settings import Expectations
from tests.table.helpers import as_text, as_workbook, contents, read

NAMES = ["Day", "Site", "Heat", "Wind"]
ROWS = [[at + 1, ["north", "south"][at % 3 > 0], at % 17 / 2, at % 7 / 4] for at in range(60)]
CLEAN = contents(read(as_text([NAMES, *ROWS])))
SAVES = {
    "commas": as_text,
    "semicolons": lambda rows: as_text(rows, delimiter=";"),
    "padded": lambda rows: as_text([[*row, *[""] * (9 - len(row))] for row in rows]),
    "sheet": lambda rows: as_workbook(Sheet=rows),
}
ABOVE = {
    "wide record": [
        ["Provider", "Code", "Town", "Lat", "Lon", "Height", "Version"],
        ["Survey", 5120, 7, 48.2, 11.6, 520, "v2"],
    ],
    "wide words": [[*"abcdefg"], [*"hijklmn"]],
    "one wide line": [[7231, "Greensboro", -5, 36.1, -79.95, 273]],
    "record set off": [["Code", "Town", "Lat", "Lon"], [5120, "Ulm", 48.2, 11.6], []],
    "comments": [[f"# Setting {at}: as delivered"] for at in range(500)],
    "many comments": [[f"# Setting {at}: {'as delivered ' * 7}"] for at in range(3000)],
    "prose": [[f"Setting {at} is as delivered"] for at in range(500)],
    "details": [[f"Setting {at}", at] for at in range(150)],
    "details with units": [[f"Setting {at}", "is", at] for at in range(20)],
}
BELOW = {
    "legend": [[], ["Heat: of the air"], ["Wind: 0 = north", " 180 = south"], [], ["By us", 2020]],
    "long legend": [[], *([f"C{at}", f"means {at}"] for at in range(100))],
    "legend as wide": [[], ["Column", "Meaning", "Unit", "Source"], ["Heat", "air", "C", "mast"]],
    "codes": [[], ["Codes"], [1, "sunny"], [2, "rainy"]],
    "many notes": [[f"Note {at}: see above"] for at in range(120)],
    "no gap": [["Heat: of the air"], ["Wind: from", " or to"], ["Compiled by us", " 2010-2020"]],
}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("name", [*ABOVE, *BELOW])
def test_the_table_is_found(name, save):
    rows = [*ABOVE.get(name, []), NAMES, *ROWS, *BELOW.get(name, [])]
    assert contents(read(SAVES[save](rows))) == CLEAN


def test_two_plausible_tables_are_refused_until_a_flag_chooses():
    other = [["Code", "Town", "Lat", "Lon"], *[[5120, "Ulm", 48.2, 11.6]] * 4]
    with pytest.raises(RiskPathError, match="Pass --header 6"):
        read(above := as_text([*other, NAMES, *ROWS]))
    assert contents(read(above, header=6)) == contents(read(above, data_rows=(7, None))) == CLEAN
    with pytest.raises(RiskPathError, match=r"second table seems to begin in row 63.*--data-rows"):
        read(below := as_text([NAMES, *ROWS, [], *other]))
    assert contents(read(below, data_rows=(2, 61))) == CLEAN


@pytest.mark.parametrize(
    "odd", [["x", "north", "y", "z"], ["unknown", "", "unknown", "tbd"], ["off", "", "off", "off"]]
)
@pytest.mark.parametrize("place", [5, 60])
def test_a_row_of_words_among_the_data_loses_no_row(odd, place):
    assert read(as_text([NAMES, *ROWS[:place], odd, *ROWS[place:]])).table.rows == 61


@pytest.mark.parametrize(
    ("top", "last"),
    [
        ("Town,2010,,2015,\n,Number,Share,Number,Share\n", "2015: Share"),
        ("Town,2010,2010,2015,2015\nTown,Number,Share,Number,Share\n", "2015: Share"),
        ("Town,Number,,Share,\n,2010,2015,2010,2015\n", "Share: 2015"),
        ("Town,10,10,20,20\n,mean,sd,mean,sd\n", "20: sd"),
        ("Census\n" * 9 + "Town,2010,,2015,\n,Number,Share,Number,Share\n", "2015: Share"),
        ("Town,2020,2015,2011,1990\n", "1990"),
    ],
)
def test_numbers_in_a_header(top, last):
    table = read(top + as_text([f"T{at}", at, at / 8, 3 * at, at / 5] for at in range(40))).table
    assert (table.names[0], table.names[-1], table.rows) == ("Town", last, 40)


@pytest.mark.parametrize("name", ["review", "the review"])
@pytest.mark.parametrize(
    "texts",
    [
        ["this item works very well", "this item broke too quickly"],
        ["Sorry, it broke very quickly"],
        ["waste of money; sorry", "it broke quickly; sadly"],
        ["order 12 came far too late", "order 7 was not so good"],
        ["good | really", "bad | really"],
    ],
    ids=lambda texts: texts[0],
)
def test_one_column_of_text_is_not_split(name, texts):
    content = as_text([[name], *zip(texts)])
    model = Expectations((name,), True, {name: "text"}, {}, "y", ())
    for expected in (None, model):
        assert contents(read(content, expected=expected)) == {name: ("category", texts)}


def test_a_first_row_that_happens_to_hold_years_is_data():
    rows = [["a", "b"], [1990, 1995], *([3000 + at, 4000 + at] for at in range(200))]
    assert read(as_text(rows)).table.rows == 201
