"""Linear models of free text, by their penalty."""

from dataclasses import dataclass

import numpy as np

from riskpath._core.arrays import Array
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import Family, Fit
from riskpath._core.path import Path
from riskpath._model.encoding.packed_text import unpack
from riskpath._model.predictors.ngrams import Ngrams
from riskpath.families._levels import given_or, store_levels
from riskpath.families._limits import too_many_cells
from riskpath.families._text.path import TextPath


@dataclass(frozen=True, kw_only=True)
class Text(Family):
    """Ridge or logistic regression on the word and character n-grams of free text, weighted by
    TF-IDF, and on the other columns. A level is the penalty per row, as for `Linear`.
    """

    name = "text"
    _level_name = "penalty"
    _reads_text = True

    def __post_init__(self) -> None:
        store_levels(self, whole=False, falling=True)

    def _plan(self, shape: Shape) -> Array:
        totals = np.logspace(1, -2, 7) if shape.classes else np.logspace(2, -1, 7)
        return given_or(self, totals / shape.rows)

    def _obstacle(self, shape: Shape) -> str | None:
        if not shape.texts:
            return "no column holds free text (--type COLUMN=text marks one)"
        return too_many_cells(shape)

    def _is_richest(self, level: float, shape: Shape) -> bool:
        """With more n-grams than rows, the fits hardly change below this."""
        return level * shape.rows <= (0.011 if shape.classes else 0.11)

    def _prepare(self, data: Dataset) -> list[Ngrams]:
        return [Ngrams.of(unpack(data.features[:, span.start : span.stop])) for span in data.texts]

    def _fit(self, fit: Fit) -> Path:
        rows = fit.rows
        ngrams = fit.prepared if rows is None else [each.take(rows) for each in fit.prepared]
        others = fit.data.without_texts.take(rows).reweighted()
        return TextPath(others, list(zip(fit.data.texts, ngrams, strict=True)), fit.levels)


def with_text(usual: tuple[Family, ...], shape: Shape) -> tuple[Family, ...]:
    """The default families for a table that may hold texts."""
    if not shape.texts:
        return usual
    lengths = sum(not shape.categories[span.column] for span in shape.texts)
    # Lengths alone are not worth more than the first and simplest family.
    return *(usual[:1] if lengths == shape.columns else usual), Text()
