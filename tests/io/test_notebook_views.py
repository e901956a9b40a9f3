import pytest

from riskpath import bounds, dimension, kernels, statmech
from riskpath._core.cards import card, grid


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: bounds.kearns(3), "a heuristic"),
        (lambda: bounds.blumer(3), "blumer: a bound"),
        (lambda: dimension.shatter(dimension.Intervals(), [1, 2, 3]), "(1, 0, 1)"),
        (lambda: dimension.growth_function(dimension.Thresholds(), 9), "Exactly 10 labellings"),
        (lambda: dimension.vc_dimension([[0], [1]]), "VC dimension: 1 (exact)"),
        (lambda: dimension.littlestone_dimension([[0], [1]]), "Littlestone dimension: 1"),
        (lambda: dimension.known_dimension("sine"), "∞ (exact)"),
        (lambda: dimension.known_dimension("finite", hypotheses=8), "3 (an upper bound)"),
        (lambda: kernels.check_mercer(kernels.Linear(), [[1.0], [2.0]]), "holds"),
        (lambda: statmech.perceptron_profile(25).shell_bound(50), "95% bound"),
    ],
)
def test_a_result_says_what_it_is(make, words):
    assert words in make()._repr_html_()


def test_text_is_never_markup():
    assert "<i>" not in card("<i>", {"<i>": "<i>"}) + grid(["<i>"], [["<i>"]])


def test_a_figure_shows_itself_without_pyplot():
    assert bounds.holdout().plot()._repr_png_().startswith(b"\x89PNG")
