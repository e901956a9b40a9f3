import itertools

import numpy as np
import pytest
from scipy import special

from riskpath import RiskPathError, statmech
from riskpath.statmech._committees import PackedExamples, all_signs, random_signs, signs_of, vote
from riskpath.statmech._walks import metropolis

TEACHER = [[1, 1, 1, 1, 1], [1, 1, -1, -1, 1], [1, -1, 1, -1, -1]]


def counts(profile, points):
    histogram = np.zeros(points + 1, int)
    histogram[np.rint(profile.errors * points).astype(int)] = np.rint(np.exp(profile.log_counts))
    return histogram.tolist()


def test_counts_match_the_reference():
    sizes = [statmech.committee_count(*each) for each in [(7, 3), (9, 3), (11, 3), (7, 5)]]
    assert sizes == [357760, 22500864, 1433753600, 309319296]
    one, three = (statmech.committee_profile(TEACHER, members) for members in (1, 3))
    assert counts(one, 16) == [0, 0, 0, 2, 0, 6, 0, 8, 0, 8, 0, 6, 0, 2, 0, 0, 0]
    half = [2, 0, 66, 94, 448, 282, 1022, 376]
    assert counts(three, 16) == [*half, 1404, *half[::-1]]
    assert one.exact
    assert three.exact


def test_five_members_match_plain_enumeration():
    points, teacher = all_signs(3), np.array([[1, -1, 1]])
    every = itertools.combinations_with_replacement(points, 5)
    plain = statmech.finite_profile(
        [vote(np.array(w), points) for w in every], vote(teacher, points)
    )
    assert counts(statmech.committee_profile(teacher, 5), 4) == counts(plain, 4)


@pytest.mark.parametrize(
    ("rows", "inputs", "members"),
    [(1, 1, 1), (63, 3, 9), (64, 7, 1), (65, 15, 3), (300, 17, 7), (700, 257, 5)],
)
def test_the_packed_walk_keeps_exact_count_of_errors(rows, inputs, members):
    rng = np.random.default_rng(rows)
    examples = PackedExamples(random_signs(rng, rows, inputs), random_signs(rng, rows))
    walker, errors = examples.walker(random_signs(rng, members, inputs))
    energies, trace = np.arange(rows + 1.0), np.empty(1, np.int64)
    for seed in np.arange(20, dtype=np.uint64):
        best = walker.masks.copy()
        fewest = metropolis(walker, errors, energies, np.array([0.05]), 50, seed, trace, best)
        errors = trace[0]
        assert errors == examples.errors(signs_of(walker.masks == 0))
        assert fewest == examples.errors(signs_of(best == 0)) <= errors


def test_metropolis_samples_the_gibbs_distribution():
    rng = np.random.default_rng(0)
    examples = PackedExamples(random_signs(rng, 12, 5), random_signs(rng, 12))
    every = examples.every_errors(3)
    numbers = rng.integers(len(every), size=30)
    assert every[numbers].tolist() == list(map(examples.errors, examples.numbered(3, numbers)))

    walker, errors = examples.walker(random_signs(rng, 3, 5))
    betas, trace = np.full(40_000, 0.8), np.empty(40_000, np.int64)
    metropolis(walker, errors, np.arange(13.0), betas, 20, np.uint64(1), trace, walker.masks.copy())
    exact = np.bincount(every, special.softmax(-0.8 * every), minlength=13)
    assert np.bincount(trace, minlength=13) / len(trace) == pytest.approx(exact, abs=0.012)


@pytest.mark.parametrize("teacher_members", [3, 5])
def test_wang_landau_matches_enumeration(teacher_members):
    teacher = random_signs(np.random.default_rng(1), teacher_members, 9)
    exact = statmech.committee_profile(teacher, 3)
    sampled = statmech.committee_profile(teacher, 3, method="wang-landau", steps=1_000_000)
    assert not sampled.exact
    assert not sampled.shell_bound(100).rigorous
    assert sampled.best_error == exact.best_error
    for edge in np.arange(5, 16) / 32:
        below = [special.logsumexp(p.log_counts[p.errors <= edge]) for p in (exact, sampled)]
        assert below[1] == pytest.approx(below[0], abs=0.4)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"steps": 30_000}, "could not cross"), ({"steps": 500_000, "tolerance": 1e-3}, "differ by")],
)
def test_an_unconverged_profile_is_refused(settings, reason):
    teacher = random_signs(np.random.default_rng(1), 3, 9)
    with pytest.raises(RiskPathError, match=f"did not converge.*{reason}"):
        statmech.committee_profile(teacher, 3, method="wang-landau", **settings)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: statmech.committee_profile(TEACHER, 2), "members must be odd"),
        (lambda: statmech.committee_profile(TEACHER[:2], 3), "rows must be odd"),
        (lambda: statmech.committee_profile([[1, 0.5, 1]], 3), "teacher must be a matrix"),
        (lambda: statmech.committee_profile([[1] * 13], 3, method="enumerate"), "too large"),
        (lambda: statmech.committee_profile(TEACHER, 3, method="guess"), "method"),
        (lambda: statmech.committee_gibbs([[1, 1]], [1], 1, beta=1), "columns must be odd"),
        (lambda: statmech.committee_gibbs([[1]], [1, 1], 1, beta=1), "y has 2"),
    ],
)
def test_nonsense_is_refused_by_name(call, named):
    with pytest.raises(RiskPathError, match=named):
        call()
