"""The n-grams of texts, known by their hashes.

A text's *terms* are its words and its pairs of neighbouring words. A word's *pieces* are its runs
of two to five characters, with a space at either end. Pieces are listed once for each distinct
word, which makes the matrices several times smaller. Saved models rest on all of these rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl

from riskpath._core.arrays import Array, Ints
from riskpath._model.encoding.fingerprints import mixed

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Sparse: TypeAlias = "csr_array[Any]"

# Chinese has no spaces, so each character is a word. So is each symbol and punctuation mark.
_WORD = r"[\w--\p{Han}]+(?:'[a-z]+)?|\S"
_LONGEST_PIECE = 5


@dataclass(frozen=True, eq=False)
class Counts:
    matrix: Sparse
    """1 + ln(count), with a column for each hash."""
    hashes: Ints
    """Rising, so that a row's sums run in one order whatever rows it comes with."""

    @classmethod
    def of(cls, owners: Ints, hashes: Ints, rows: int) -> "Counts":
        from scipy.sparse import csr_array

        distinct, columns = np.unique(hashes, return_inverse=True)
        places = owners.astype(np.int32), columns.astype(np.int32)
        matrix = csr_array((np.ones(len(hashes), np.float32), places), (rows, len(distinct)))
        matrix.data = (1 + np.log(matrix.data, dtype=np.float64)).astype(np.float32)
        return cls(matrix, distinct)


@dataclass(frozen=True, eq=False)
class Ngrams:
    terms: Counts
    """Of each text."""
    words: Sparse
    """Of each text, with a column for each row of `pieces`."""
    pieces: Counts
    """Of each distinct word."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Ngrams":
        found = pl.Series(texts, dtype=pl.String).str.extract_all(_WORD)
        owners = np.repeat(np.arange(len(texts)), found.list.len().to_numpy())
        uses = found.filter(found.list.len() > 0).explode()
        distinct = uses.unique().sort()
        places = uses.cast(pl.Enum(distinct)).to_physical().to_numpy()
        word_hashes, pieces = _spelled(distinct)

        hashes, is_pair = word_hashes[places], owners[1:] == owners[:-1]
        pairs = mixed(mixed(hashes[:-1]) + hashes[1:])[is_pair]
        terms = Counts.of(
            np.append(owners, owners[1:][is_pair]), np.append(hashes, pairs), len(texts)
        )
        return cls(terms, terms.matrix[:, np.searchsorted(terms.hashes, word_hashes)], pieces)

    def take(self, rows: Ints) -> "Ngrams":
        terms = Counts(self.terms.matrix[rows], self.terms.hashes)
        return Ngrams(terms, self.words[rows], self.pieces)


def _spelled(words: pl.Series) -> tuple[Ints, Counts]:
    """Each word's hash, and its pieces."""
    sizes = words.str.len_chars().to_numpy().astype(np.int64) + 2
    line = "".join(f" {word} " for word in words.to_list())
    letters: Array = np.frombuffer(line.encode("utf-32-le"), "<u4").astype(np.uint64)
    starts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(words)), sizes)
    places = (np.arange(len(letters)) - starts[owners]).astype(np.uint64)
    whole = mixed(np.add.reduceat(mixed(letters + (places << np.uint64(32))), starts))

    running, found = mixed(letters), []
    for extra in range(1, _LONGEST_PIECE):
        running = mixed(running[:-1] + letters[extra:])
        is_inside = owners[extra:] == owners[:-extra]
        found.append((owners[extra:][is_inside], running[is_inside]))
    within, hashes = map(np.concatenate, zip(*found, strict=True))
    return whole, Counts.of(within, hashes, len(words))
