import numpy as np
import pytest

from riskpath.bounds._watch import Watch, advance
from tests.bounds.misses import DELTAS, short_and_long, too_many


def errors(rng, rates):
    return 1.0 * (rng.random(len(rates)) < rates)


def factors_of(losses):
    return 1 + np.geomspace(0.2 / 16, 0.8, 16)[:, None] * (losses - 0.2) / 0.2


def test_it_matches_a_separate_bet_from_every_batch():
    losses, ends = np.random.default_rng(0).beta(2, 7, 300), np.array([0, 1, 40, 41, 200, 300])
    capitals, watch = -np.diff(1 / (1 + ends / 2000)) / 16, Watch(0.2, 0.001)
    for batch in np.split(losses, ends[1:-1]):
        watch, _ = advance(watch, batch)
    bets = (c * factors_of(losses[i:]).prod(1) for c, i in zip(capitals, ends, strict=False))
    assert watch.wealth == pytest.approx(sum(bets))


def test_the_row_matches_a_separate_bet_from_every_row():
    losses = np.random.default_rng(0).beta(2, 5, 300)
    factors, unspent = factors_of(losses), 1 / (1 + np.arange(301) / 2000)

    def wealth(t):
        return sum((unspent[i] - unspent[i + 1]) / 16 * factors[:, i:t].prod(1) for i in range(t))

    alarm = next(t for t in range(1, 301) if wealth(t).sum() + unspent[t] >= 20)
    assert advance(Watch(0.2, 0.05), losses)[1] == alarm
    assert rows_to_alarm(Watch(0.2, 0.05), losses, 1) == alarm


def rows_to_alarm(watch, losses, size):
    """To the end of the batch that raises it."""
    for start in range(0, len(losses), size):
        watch, _ = advance(watch, losses[start : start + size])
        if watch.has_alarm:
            return start + size
    return np.inf


def false_alarms(limit, runs, by_row=False):
    """Every batch is sorted, worst first."""
    rng, alarms = np.random.default_rng(2), []
    for _ in range(runs):
        watch = Watch(limit, 0.1)
        for size in (30, 300, 300, 1000, 1000, 3000):
            watch, row = advance(watch, np.sort(errors(rng, np.full(size, limit)))[::-1])
        alarms.append(row is not None if by_row else watch.has_alarm)
    return alarms


@short_and_long(400)
@pytest.mark.parametrize("limit", [0.001, 0.1, 0.6])
def test_false_alarms_are_rare_at_the_limit(limit, runs):
    assert not too_many(false_alarms(limit, runs), 0.1)


def test_an_alarm_from_the_rows_in_their_order_is_caught():
    assert too_many(false_alarms(0.6, 400, by_row=True), 0.1)


@pytest.mark.parametrize(
    ("limit", "rate", "quiet", "most"),
    [
        (0.1, 0.3, 0, 70),
        (0.1, 0.15, 0, 720),
        (0.001, 0.01, 0, 700),
        (0.6, 0.7, 0, 400),
        (0.1, 0.3, 10**9, 300),
        (0.1, 0.3, 10**15, 550),
    ],
)
def test_a_rise_is_noticed_soon(limit, rate, quiet, most):
    rng, rates = np.random.default_rng(3), np.repeat([limit / 2, rate], [2000, 4000])
    rows = [advance(Watch(limit, 0.05, rows=quiet), errors(rng, rates))[1] for _ in range(300)]
    assert 0 < np.median([row or np.inf for row in rows]) - 2000 <= most


@pytest.mark.parametrize(("rate", "most"), [(0.3, 100), (0.2, 250), (0.15, 850)])
def test_whole_batches_notice_it_about_as_soon(rate, most):
    rng, rates = np.random.default_rng(3), np.repeat([0.05, rate], [2000, 4000])
    rows = [rows_to_alarm(Watch(0.1, 0.05), errors(rng, rates), 50) for _ in range(40)]
    assert 0 < np.median(rows) - 2000 <= most


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize("limit", [5e-324, 0.5])
def test_the_edges(limit, delta):
    fresh = Watch(limit, delta)
    assert advance(fresh, np.empty(0)) == (fresh, None)
    watch, _ = advance(fresh, np.zeros(5000))
    assert not watch.has_alarm
    watch, _ = advance(watch, np.ones(5000))
    assert watch.has_alarm == (delta > 1e-300)
    assert np.isfinite(watch.wealth).all()


def test_what_would_deafen_it_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        advance(Watch(0.1, 0.05), np.array([np.nan]))
    with pytest.raises(ValueError, match="wealth"):
        Watch(0.1, 0.05, wealth=(np.nan,) * 16)
    with pytest.raises(ValueError, match="limit"):
        Watch(1.0, 0.05)
