import gzip
import json

import pytest

from riskpath import RiskPathError
from tests.table.helpers import NAMES, clean_rows, codes, contents, expected_contents, read


@pytest.mark.parametrize("save", [str, lambda text: gzip.compress(text.encode("utf-8-sig"))])
def test_a_clean_file(save):
    records = (dict(zip(NAMES, row, strict=True)) for row in clean_rows())
    reading = read(save("".join(json.dumps(each, default=str) + "\r\n" for each in records)))
    assert (contents(reading), reading.notes) == (expected_contents(clean_rows()), [])


def test_absent_keys_inner_objects_lists_and_long_integers():
    first = {"id": 2**60, "at": {"x": 1.5}, "tags": [1], "ok": True}
    reading = read(f"{json.dumps(first)}\n\n{json.dumps({'late': 'a', 'id': 2**60 + 1})}")
    assert contents(reading) == {
        "id": ("category", [2**60, 2**60 + 1]),
        "at.x": ("number", [1.5, None]),
        "tags": ("number", [None, None]),
        "ok": ("category", [True, None]),
        "late": ("category", [None, "a"]),
    }
    assert codes(reading) == ["nested-column"]


@pytest.mark.parametrize("line", ['{"a": ', "[1]", "7", '{"a":' * 9999])
def test_a_broken_line_is_named(line):
    with pytest.raises(RiskPathError, match="Line 2 is not one whole JSON object"):
        read('{"a": 1}\n' + line)


@pytest.mark.parametrize("document", [{"a": {"0": 1, "1": 2}}, {"count": 1, "rows": [{"a": 1}]}])
def test_one_object_that_holds_a_table_is_no_row(document):
    with pytest.raises(RiskPathError, match="one JSON document"):
        read(json.dumps(document))
