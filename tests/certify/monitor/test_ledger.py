"""The ledger of waiting answers, against a slow list of events."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from riskpath._certify.tracking import ledger as module
from riskpath._certify.tracking.ledger import Ledger


def keys(*values):
    return np.array(values, np.uint64) << np.uint64(8)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.sets(st.integers(0, 15), min_size=1)), max_size=14))
def test_the_backlog_is_the_most_counted_rows_that_waited_together(events):
    ledger, waiting, spells = Ledger.empty(1), {}, {}
    for now, (is_label, rows) in enumerate(events):
        if is_label:
            rows = np.array([row for row in rows if row in waiting], np.uint64)
            places = ledger.places(keys(*rows))
            assert ledger.answers[places, 0].tolist() == [waiting[row] for row in rows]
            ledger = ledger.labelled(places, rows % 3 > 0).knowing(keys(*rows))
            spells |= {row: (waiting.pop(row), now) for row in rows.tolist()}
        else:
            ledger = ledger.answered(keys(*rows), np.full((len(rows), 1), now), twins=0.0)
            waiting |= {row: now for row in rows if row not in spells}
        counted = [spell for row, spell in spells.items() if row % 3]
        assert ledger.backlog == max(sum(a <= at < b for a, b in counted) for at in range(now + 1))
        assert sorted(ledger.keys.tolist()) == keys(*sorted(waiting)).tolist()


def test_a_twin_is_a_new_row_but_a_whole_batch_again_is_not():
    first, second = keys(*range(20)), keys(19, *range(20, 39))
    ledger = Ledger.empty(1).answered(first, np.zeros((20, 1)), twins=0.05)
    ledger = ledger.answered(second, np.ones((20, 1)), twins=0.05)
    assert ledger.answers[ledger.places(keys(19, 19)), 0].tolist() == [0, 1]
    assert len(ledger.answered(first, np.ones((20, 1)), twins=0.05).keys) == 40


def test_an_id_keeps_only_its_latest_answer():
    ledger = Ledger.empty(1).answered(keys(1, 2), np.zeros((2, 1)), twins=None)
    ledger = ledger.answered(keys(1, 3, 3), np.array([[1], [2], [3]]), twins=None)
    assert ledger.answers[:, 0].tolist() == [0, 1, 3]


def test_the_oldest_answers_are_forgotten(monkeypatch):
    monkeypatch.setattr(module, "MOST_WAITING", 3)
    ledger = Ledger.empty(1).answered(keys(5, 4, 3, 2, 1), np.zeros((5, 1)), twins=0.0)
    assert ledger.places(keys(1, 2, 3, 4)).tolist() == [2, 1, 0, -1]
